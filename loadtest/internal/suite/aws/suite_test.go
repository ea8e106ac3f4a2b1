package aws

import (
	"fmt"
	"maps"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kedge/kedge/executors/aws"
	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/loadtest/internal/suite"
)

const (
	onSandbox, onMoto = "sandbox", "moto"
	region            = "us-east-1"
)

var (
	both        = []string{onSandbox, onMoto}
	motoOnly    = []string{onMoto}
	sandboxOnly = []string{onSandbox}
)

var cloud = suite.Cloud{Provider: aws.Provider, Examples: "../../../../examples/aws", Region: region, Cases: merged(networkCases, dataCases)}

func merged(all ...map[string]suite.Case) map[string]suite.Case {
	cases := map[string]suite.Case{}
	for _, some := range all {
		maps.Copy(cases, some)
	}
	return cases
}

func TestMain(m *testing.M) {
	suite.Isolate()
	os.Exit(m.Run())
}

func accountAt(endpoint string) suite.Account {
	const file = "[default]\naws_access_key_id = %s\naws_secret_access_key = dummy\n"
	return suite.Account{
		Config:      fmt.Sprintf("{region: %s, endpoint: {url: {type: Static, static: %q}}}", region, endpoint),
		Credentials: fmt.Sprintf(file, "kedge"), Meddler: fmt.Sprintf(file, "meddler"),
	}
}

// openSandbox returns an empty sandbox, and its account.
func openSandbox(t *testing.T, options sandbox.Options) (*sandbox.Cloud, suite.Account, string) {
	var ahead atomic.Int64
	options.Now = func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }
	c := sandbox.New(options)
	server := httptest.NewServer(c)
	t.Cleanup(server.Close)
	t.Cleanup(c.Close)
	account := accountAt(server.URL)
	account.AfterDelete = func() { ahead.Add(int64(time.Minute)) }
	return c, account, server.URL
}

func TestEveryKindIsCovered(t *testing.T) { cloud.CheckCoverage(t) }

func TestGeneratedFiles(t *testing.T) { cloud.CheckGenerated(t) }

func TestSuiteOnSandbox(t *testing.T) {
	t.Parallel()
	cloud.Run(t, onSandbox, func(t *testing.T) suite.Account {
		_, account, _ := openSandbox(t, sandbox.Options{PageSize: 2, ProvisionTime: 100 * time.Millisecond})
		return account
	})
}
