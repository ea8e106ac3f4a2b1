package aws

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kedge/kedge/executors"
)

func always(answer reply) func(*http.Request, url.Values) reply {
	return func(*http.Request, url.Values) reply { return answer }
}

var someVPC = executors.Resource[vpc]{Want: vpc{CIDRBlock: new("10.0.0.0/16")}}

func TestOnlyReadsAreRetried(t *testing.T) {
	for _, answer := range []reply{{http.StatusInternalServerError, "oops"}, queryError(http.StatusServiceUnavailable, "RequestLimitExceeded", "")} {
		s := newStub(t, secretSpec+`, "assumeRoleChain": [{"roleARN": "arn:aws:iam::1:role/R"}]`)
		t.Setenv("AWS_MAX_ATTEMPTS", "9")
		s.answer = always(answer)
		c := s.client(t)
		if _, err := createVPC(t.Context(), c, someVPC); err == nil {
			t.Error("the create succeeded")
		}
		if _, err := describeVPCs(c, ec2Query{}).all(t.Context()); err == nil {
			t.Error("the read succeeded")
		}
		want := []string{"AssumeRole STORED", "GetCallerIdentity R", "CreateVpc R", "DescribeVpcs R", "DescribeVpcs R", "DescribeVpcs R"}
		if diff := cmp.Diff(want, s.calls()); diff != "" || len(s.carried) != len(want) {
			t.Fatalf("the transport carried %d requests\n%s", len(s.carried), diff)
		}
		create := executors.Request{
			Account: testAccount, Region: "eu-west-1", Service: "ec2", Operation: "CreateVpc", Mutates: true,
			Limits: []executors.Limit{{Scope: "aws/111122223333/eu-west-1/ec2/CreateVpc", Burst: 50, PerSecond: 5}},
		}
		if diff := cmp.Diff(create, s.carried[2]); diff != "" {
			t.Error(diff)
		}
	}
}

func TestTheTransportsOwnErrorComesBackUnretried(t *testing.T) {
	for _, held := range []error{errors.New("lease lost"), &executors.Error{Class: executors.Throttled, Message: "over budget"}} {
		s := newStub(t, secretSpec)
		c, attempts := s.client(t), 0
		c.config.Transport = func(context.Context, executors.Request, func(context.Context) (string, error)) error {
			attempts++
			return held
		}
		_, err := describeVPCs(c, ec2Query{}).all(t.Context())
		if !errors.Is(err, held) || attempts != 1 || executors.AsError(err).Class != executors.AsError(held).Class {
			t.Errorf("after %d attempts: %v", attempts, err)
		}
	}
}

func TestABadRegionNeverReachesAHostName(t *testing.T) {
	s := newStub(t, secretSpec)
	connection := s.client(t).connection
	for _, region := range []string{"", "elsewhere.test/"} {
		_, err := createVPC(t.Context(), connection.client(region), someVPC)
		if err == nil || executors.AsError(err).Class != executors.Invalid || len(s.calls()) != 1 {
			t.Errorf("region %q: %v, after %v", region, err, s.calls())
		}
	}
}

func TestErrorClasses(t *testing.T) {
	s := newStub(t, secretSpec)
	client := s.client(t)
	for _, c := range []struct {
		status        int
		code, message string
		want          executors.ErrorClass
	}{
		{503, "RequestLimitExceeded", "Request limit exceeded.", executors.Throttled},
		{400, "Throttling", "Rate exceeded", executors.Throttled},
		{400, "PriorRequestNotComplete", "Wait.", executors.Busy},
		{500, "InternalFailure", "Try later.", executors.Unknown},
		{403, "AccessDenied", "No.", executors.Refused},
		{400, "DependencyViolation", "It has dependencies.", executors.Refused},
		{400, "SomethingNew", "Who knows.", executors.Refused},
		{400, "InvalidParameterCombination", "Cannot delete protected DB Instance, please disable deletion protection.", executors.Refused},
		{400, "MalformedPolicyDocument", "Invalid principal in policy", executors.Refused},
		{400, "InvalidParameterValue", "Invalid security group , groupId= sg-1", executors.Refused},
		{400, "InvalidParameterValue", "Invalid DB Instance class: db.huge", executors.Invalid},
		{400, "InvalidGroupId.Malformed", "Invalid id", executors.Invalid},
	} {
		s.answer = always(queryError(c.status, c.code, c.message))
		err := deleteSubnetGroup(t.Context(), client, executors.Resource[subnetGroup]{ID: "g"}, subnetGroup{})
		if got := executors.AsError(err); got.Class != c.want || got.Code != c.code || got.Message != c.message {
			t.Errorf("%+v: got class %d, %v", c, got.Class, got)
		}
	}
}

func TestASignatureErrorDoesNotQuoteTheSessionToken(t *testing.T) {
	s := newStub(t, secretSpec)
	s.answer = always(queryError(http.StatusForbidden, "SignatureDoesNotMatch", "It does not match.\nx-amz-security-token:hunter2"))
	err := deleteSubnetGroup(t.Context(), s.client(t), executors.Resource[subnetGroup]{ID: "g"}, subnetGroup{})
	if err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("error = %v", err)
	}
}

type clientFunc func(*http.Request) (*http.Response, error)

func (f clientFunc) Do(r *http.Request) (*http.Response, error) { return f(r) }

// net/http drains a body once more after sending it. If the reply is quick, the SDK has closed the
// body by then, and an error from the drain would cost the reply to a call that was carried out.
func TestABodyCanBeDrainedAfterAFastReply(t *testing.T) {
	s := newStub(t, secretSpec)
	s.answer = always(reply{http.StatusOK, "<CreateVpcResponse><vpc><vpcId>vpc-1</vpcId></vpc></CreateVpcResponse>"})
	c := s.client(t)
	var body io.Reader
	wire := c.base.HTTPClient.(plainBodyClient).next
	c.base.HTTPClient = plainBodyClient{clientFunc(func(r *http.Request) (*http.Response, error) {
		body = r.Body
		return wire.Do(r)
	})}
	if _, err := createVPC(t.Context(), c.newClient(c.region), someVPC); err != nil {
		t.Fatal(err)
	}
	if _, err := io.Copy(io.Discard, body); err != nil {
		t.Errorf("draining the closed body: %v", err)
	}
}
