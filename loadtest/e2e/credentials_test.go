package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/kedge/kedge/internal/checkup"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
)

const defaultConfig = "providerconfig.aws.upbound.io/default"

// revoke has the cloud refuse an access key, and counts the requests that it refuses.
func (c *cloud) revoke(key string) *atomic.Int64 {
	var refused atomic.Int64
	c.front.Store(new(func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.Contains(r.Header.Get("Authorization"), "Credential="+key+"/") {
			return false
		}
		refused.Add(1)
		w.WriteHeader(http.StatusForbidden)
		const fault = "<Error><Code>InvalidClientTokenId</Code><Message>The security token included in the request is invalid.</Message></Error>"
		if strings.Contains(r.Header.Get("Authorization"), "/ec2/") {
			fmt.Fprint(w, "<Response><Errors>"+fault+"</Errors></Response>")
		} else {
			fmt.Fprint(w, "<ErrorResponse>"+fault+"</ErrorResponse>")
		}
		return true
	}))
	return &refused
}

func (u *user) configShows(name, reason string) {
	u.t.Helper()
	u.await(name, "to show "+reason, func(o *object.Object) bool { return object.FindCondition(o, object.Ready).Reason == reason })
}

func rotated(endpoint string) string {
	return strings.Replace(account(endpoint), "aws_access_key_id = kedge", "aws_access_key_id = rotated", 1)
}

func TestBadCredentialsAreOneConditionAndRotationNeedsNoRestart(t *testing.T) {
	t.Parallel()
	const resources = 40
	c, s := newCloud(t, sandbox.Options{}), startServer(t)
	refused := c.revoke("kedge")
	s.apply(account(c.url))
	for i := range resources {
		s.apply(group(fmt.Sprint("group-", i)))
	}
	s.configShows(defaultConfig, checkup.ReasonCredentialsRefused)
	for i := range resources {
		s.shows(fmt.Sprint("securitygroup/group-", i), "ProviderConfig default")
	}
	if count := refused.Load(); count > resources/4 {
		t.Errorf("the cloud refused %d calls", count)
	}

	s.apply(rotated(c.url))
	s.configShows(defaultConfig, checkup.ReasonConnected)
	for i := range resources {
		s.settled(fmt.Sprint("securitygroup/group-", i))
	}
	c.wantCalls("ec2:CreateSecurityGroup", resources)
}

func TestCredentialsRevokedAtRestShowOnTheProviderConfig(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	s.apply(group("web"))
	id := s.externalName("securitygroup/web")
	c.revoke("kedge")
	s.configShows(defaultConfig, checkup.ReasonCredentialsRefused)

	c.openSSH(id)
	s.apply(rotated(c.url))
	eventually(t, "the repair", func() error { return equal(c.ports(id), "[443]") })
	c.wantCalls("ec2:CreateSecurityGroup", 1)
}
