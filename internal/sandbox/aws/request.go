package aws

import (
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// maxBody is above any API's limit. Only object uploads exceed it, and their bytes are ignored.
const maxBody = 4 << 20

// request is one call: what was asked and, once it is being served, the state it may touch.
type request struct {
	id, action, regionName        string
	service                       *service
	caller                        identity
	userAgent, sourceIP, endpoint string
	ctx                           context.Context
	method, path                  string
	header                        http.Header
	// params holds the query string, a Query call's form, and a REST call's path labels.
	params    url.Values
	body      []byte
	readsFeed bool
	// inProcess calls are unmetered, and have params in place of a body.
	inProcess bool

	*Server
	region      *region
	time        time.Time
	input       any
	replyHeader http.Header
}

// parseRequest finds the service, region, caller and operation. Even when it fails, the request
// it returns has a service whose protocol can carry the error.
func parseRequest(h *http.Request) (*request, error) {
	r := &request{
		id: newUUID(), service: stsService, ctx: h.Context(), userAgent: h.UserAgent(),
		endpoint: "http://" + h.Host, method: h.Method, path: h.URL.Path, header: h.Header, params: h.URL.Query(),
	}
	if h.TLS != nil {
		r.endpoint = "https://" + h.Host
	}
	r.sourceIP, _, _ = net.SplitHostPort(h.RemoteAddr)

	var err error
	if r.body, err = io.ReadAll(io.LimitReader(h.Body, maxBody)); err == nil {
		_, err = io.Copy(io.Discard, h.Body)
	}
	if err != nil {
		return r, refuse("IncompleteBody", "The request body could not be read: %v", err)
	}

	accessKey, region, serviceName := credentialScope(h.Header.Get("Authorization"))
	if serviceName != "s3" && strings.HasPrefix(h.Header.Get("Content-Type"), "application/x-www-form-urlencoded") {
		form, err := url.ParseQuery(string(r.body))
		if err != nil {
			return r, refuse("MalformedQueryString", "The form could not be parsed: %v", err)
		}
		for name, values := range form {
			r.params[name] = values
		}
	}
	if serviceName == "" {
		user, _, _ := h.BasicAuth()
		accessKey, serviceName = cmp.Or(user, "anonymous"), serviceOfVersion(r.params.Get("Version"))
	}
	if serviceName == "" {
		return r, failWith(http.StatusForbidden, "MissingAuthenticationToken",
			"Sign the request, or give the Action and Version parameters of an EC2, RDS, IAM or STS call.")
	}
	service := services[serviceName]
	if service == nil {
		if !r.params.Has("Action") {
			r.service = sqsService // Most services that are not Query services read JSON errors.
		}
		action := cmp.Or(r.params.Get("Action"), h.Header.Get("X-Amz-Target"), r.method+" "+r.path)
		return r, refuse("InvalidAction", "The sandbox does not serve %s, so it cannot answer %s.", serviceName, action)
	}
	r.address(service, region)
	r.caller = callerIdentity(accessKey, h.Header.Get("X-Amz-Security-Token"))
	r.action = service.protocol.action(r)
	r.readsFeed = isFeedCall(r)
	return r, nil
}

// credentialScope reads "Credential=key/date/region/service/aws4_request". Any key is accepted,
// even one with slashes, so the scope is read from its end.
func credentialScope(authorization string) (accessKey, region, service string) {
	_, credential, _ := strings.Cut(authorization, "Credential=")
	credential, _, _ = strings.Cut(credential, "/aws4_request")
	parts := strings.Split(credential, "/")
	n := len(parts)
	if n < 4 {
		return "", "", ""
	}
	return strings.Join(parts[:n-3], "/"), parts[n-2], parts[n-1]
}

func serviceOfVersion(version string) string {
	for name, service := range services {
		if version != "" && service.version == version {
			return name
		}
	}
	return ""
}

func (r *request) address(service *service, region string) {
	r.service, r.regionName = service, region
	if service.global || region == "" {
		r.regionName = homeRegion
	}
}

func (r *request) operation() operation { return r.service.operations[r.action] }

func (r *request) mutates() bool {
	effect := r.operation().effect
	return !r.readsFeed && !r.isDryRun() && (effect == changesResource || effect == changesData)
}

func (r *request) isDryRun() bool { return r.service.name == "ec2" && r.params.Get("DryRun") == "true" }

func (r *request) run() (any, error) {
	operation := r.operation()
	if operation.handle == nil {
		return nil, refuse("InvalidAction", "The sandbox does not implement the %s operation %q.", r.service.name, r.action)
	}
	r.input, r.replyHeader = operation.newInput(), http.Header{}
	if err := r.decode(r.input); err != nil {
		return nil, err
	}
	if err := r.throttle(); err != nil {
		return nil, err
	}
	if r.isDryRun() {
		return nil, failWith(http.StatusPreconditionFailed, "DryRunOperation", "Request would have succeeded, but DryRun flag is set.")
	}
	r.holdBackTags()
	return operation.handle(r, r.input)
}

func (r *request) decode(input any) error {
	if r.inProcess {
		return decodeParams(r.params, input)
	}
	return r.service.protocol.decode(r, input)
}

// timestamp is the time of the call, as precise as AWS reports it.
func (r *request) timestamp() time.Time { return r.time.Truncate(time.Millisecond) }
