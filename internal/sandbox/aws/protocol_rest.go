package aws

import (
	"encoding/xml"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// decodeREST fills an input from path labels, the query string and an XML body.
func decodeREST(r *request, input any, malformed string) error {
	if err := decodeParams(r.params, input); err != nil {
		return err
	}
	if len(r.body) > 0 {
		if err := xml.Unmarshal(r.body, input); err != nil {
			return refuse(malformed, "The XML you provided was not well-formed: %v", err)
		}
	}
	return nil
}

type route53Protocol struct{}

// route53Routes is keyed by method and path, with * for a resource's id.
var route53Routes = map[string]string{
	"POST hostedzone":                   "CreateHostedZone",
	"GET hostedzone":                    "ListHostedZones",
	"GET hostedzonesbyname":             "ListHostedZonesByName",
	"GET hostedzone/*":                  "GetHostedZone",
	"POST hostedzone/*":                 "UpdateHostedZoneComment",
	"DELETE hostedzone/*":               "DeleteHostedZone",
	"POST hostedzone/*/associatevpc":    "AssociateVPCWithHostedZone",
	"POST hostedzone/*/disassociatevpc": "DisassociateVPCFromHostedZone",
	"POST hostedzone/*/rrset":           "ChangeResourceRecordSets",
	"GET hostedzone/*/rrset":            "ListResourceRecordSets",
	"GET change/*":                      "GetChange",
	"POST tags/hostedzone":              "ListTagsForResources",
	"POST tags/hostedzone/*":            "ChangeTagsForResource",
	"GET tags/hostedzone/*":             "ListTagsForResource",
}

func (route53Protocol) action(r *request) string {
	steps := strings.Split(strings.Trim(strings.TrimPrefix(r.path, "/2013-04-01"), "/"), "/")
	idStep := 1
	if steps[0] == "tags" && len(steps) > 1 {
		r.params.Set("ResourceType", steps[1])
		idStep = 2
	}
	if idStep < len(steps) {
		r.params.Set("Id", steps[idStep])
		steps[idStep] = "*"
	}
	route := r.method + " " + strings.Join(steps, "/")
	if action, ok := route53Routes[route]; ok {
		return action
	}
	return route
}

func (route53Protocol) decode(r *request, input any) error {
	return decodeREST(r, input, "InvalidInput")
}

func (route53Protocol) encode(r *request, result any) (*reply, error) {
	status := http.StatusOK
	if r.action == "CreateHostedZone" {
		status = http.StatusCreated
	}
	members, err := xmlMembers(result)
	return xmlReply(status, `<%[1]sResponse xmlns="https://route53.amazonaws.com/doc/2013-04-01/">%[2]s</%[1]sResponse>`, r.action, members), err
}

func (route53Protocol) encodeError(r *request, failure *apiError) *reply {
	return xmlErrorResponse(r, failure)
}

type s3Protocol struct{}

// s3Routes is keyed by method, target and sub-resource.
var s3Routes = map[string]string{
	"GET /":                   "ListBuckets",
	"PUT /bucket":             "CreateBucket",
	"HEAD /bucket":            "HeadBucket",
	"DELETE /bucket":          "DeleteBucket",
	"GET /bucket?tagging":     "GetBucketTagging",
	"PUT /bucket?tagging":     "PutBucketTagging",
	"DELETE /bucket?tagging":  "DeleteBucketTagging",
	"GET /bucket?object-lock": "GetObjectLockConfiguration",
	"GET /bucket?location":    "GetBucketLocation",
	"GET /bucket?versions":    "ListObjectVersions",
	"POST /bucket?delete":     "DeleteObjects",
	"PUT /bucket/key":         "PutObject",

	"GET /bucket?policy":               "GetBucketPolicy",
	"PUT /bucket?policy":               "PutBucketPolicy",
	"DELETE /bucket?policy":            "DeleteBucketPolicy",
	"GET /bucket?versioning":           "GetBucketVersioning",
	"PUT /bucket?versioning":           "PutBucketVersioning",
	"GET /bucket?encryption":           "GetBucketEncryption",
	"PUT /bucket?encryption":           "PutBucketEncryption",
	"DELETE /bucket?encryption":        "DeleteBucketEncryption",
	"GET /bucket?lifecycle":            "GetBucketLifecycleConfiguration",
	"PUT /bucket?lifecycle":            "PutBucketLifecycleConfiguration",
	"DELETE /bucket?lifecycle":         "DeleteBucketLifecycle",
	"GET /bucket?publicAccessBlock":    "GetPublicAccessBlock",
	"PUT /bucket?publicAccessBlock":    "PutPublicAccessBlock",
	"DELETE /bucket?publicAccessBlock": "DeletePublicAccessBlock",
}

// s3Arguments are the query parameters that do not select a sub-resource. Any other does, which
// keeps an unknown DELETE /bucket?cors from being taken for DeleteBucket.
var s3Arguments = []string{
	"x-id", "prefix", "bucket-region", "max-buckets", "continuation-token",
	"max-keys", "key-marker", "version-id-marker", "encoding-type",
}

func (s3Protocol) action(r *request) string {
	bucket, key, _ := strings.Cut(strings.TrimPrefix(r.path, "/"), "/")
	route := r.method + " /"
	if bucket != "" {
		route += "bucket"
	}
	if key != "" {
		route += "/key"
		r.body = nil
	}
	for _, name := range slices.Sorted(maps.Keys(r.params)) {
		if !slices.Contains(s3Arguments, name) {
			route += "?" + name
		}
	}
	r.params.Set("BucketName", bucket)
	r.params.Set("Key", key)
	if named := r.params.Get("x-id"); named != "" {
		return named
	}
	if action, ok := s3Routes[route]; ok {
		return action
	}
	return route
}

func (s3Protocol) decode(r *request, input any) error {
	if in, isJSON := input.(*policyInput); isJSON {
		in.Policy = string(r.body)
		return decodeParams(r.params, &in.bucketInput)
	}
	return decodeREST(r, input, "MalformedXML")
}

// s3JSON is a reply that is a policy.
type s3JSON string

// s3Document is a reply with a body. S3's root elements follow no rule, so each names its own.
type s3Document struct {
	root    string
	members any
}

func (s3Protocol) encode(r *request, result any) (*reply, error) {
	if document, ok := result.(s3Document); ok {
		members, err := xmlMembers(document.members)
		return xmlReply(http.StatusOK, `<%[1]s xmlns="http://s3.amazonaws.com/doc/2006-03-01/">%[2]s</%[1]s>`, document.root, members), err
	}
	if text, ok := result.(s3JSON); ok {
		return &reply{http.StatusOK, http.Header{"Content-Type": {"application/json"}}, []byte(text)}, nil
	}
	if r.method == http.MethodDelete {
		return &reply{status: http.StatusNoContent, header: http.Header{}}, nil
	}
	return &reply{status: http.StatusOK, header: http.Header{}}, nil
}

func (s3Protocol) encodeError(r *request, failure *apiError) *reply {
	return xmlReply(failure.status, "<Error><Code>%s</Code><Message>%s</Message><RequestId>%s</RequestId></Error>",
		failure.code, xmlText(failure.message), r.id)
}
