package azure

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/kedge/kedge/internal/sandbox/meter"
	"github.com/kedge/kedge/loadtest/internal/suite"

	sandbox "github.com/kedge/kedge/internal/sandbox/azure"
)

func TestAPasswordThatIsMissingAndThenRotated(t *testing.T) {
	t.Parallel()
	var (
		mu   sync.Mutex
		sent []string
	)
	azure, passwords := sandbox.New(meter.Config{}), regexp.MustCompile(`\w+-Password1`)
	account := serve(t, azure, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		mu.Lock()
		sent = append(sent, passwords.FindAllString(string(body), -1)...)
		mu.Unlock()
		azure.ServeHTTP(w, r)
	}))
	s := scene{suite.Start(t, cloud, account), azure, account}
	s.do(http.MethodPut, group, `{"location": "westeurope"}`)
	given := strings.Replace(postgres, "autoGeneratePassword: true", "administratorPasswordSecretRef: {namespace: default, name: given, key: password}", 1)
	server := s.declare("FlexibleServer.dbforpostgresql", "orders", given+fmt.Sprintf(secretCalled, "orders"))
	s.Shows(server, "waiting for Secret default/given")
	s.expectSent()

	for _, password := range []string{"first-Password1", "second-Password1"} {
		s.ApplyText("{apiVersion: v1, kind: Secret, metadata: {namespace: default, name: given}, stringData: {password: " + password + "}}")
		s.Eventually("the connection secret", func() error {
			if got := s.Secret("default", "orders", "password"); got != password {
				return fmt.Errorf("it has %q", got)
			}
			return nil
		})
		s.Settled(server)
	}
	s.Restart()
	s.AfterSweeps(server)
	mu.Lock()
	defer mu.Unlock()
	if got := fmt.Sprint(sent); got != "[first-Password1 second-Password1]" {
		t.Errorf("Azure was sent %s", got)
	}
}
