package terraform

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/executors/terraform/internal/mapping"
	"github.com/kedge/kedge/executors/terraform/internal/plugin"
	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/schemas"
)

// launch is all that a process is started with.
type launch struct {
	executors.TerraformLaunch
	// secrets are the values of the references among the Settings.
	secrets map[schemas.SecretKeyRef]string
	// digest is the same for launches that may share a process.
	digest string
}

func newLaunch(how executors.TerraformLaunch, secrets map[schemas.SecretKeyRef]string) launch {
	return launch{TerraformLaunch: how, secrets: secrets, digest: digest.Of(how)}
}

// start never fails with class Unknown, since nothing has been asked of a resource yet.
func (l launch) start(ctx context.Context, catalog *plugin.Catalog) (*plugin.Process, func(), error) {
	if build, err := plugin.BuildOf(catalog.Binary); err != nil || build != catalog.Build {
		return nil, nil, refusedf("%s has been changed or removed; restart kedge to use what is there now", catalog.Binary.Path)
	}
	settings, err := catalog.Settings.Members.Config(mapping.Spec{Fields: l.Settings, Secrets: l.secrets})
	if err != nil {
		return nil, nil, refusedf("the Terraform provider's setting %v", err)
	}
	environment, stopServing, err := l.serveCredentials(ctx)
	if err != nil {
		return nil, nil, refusedf("%v", err)
	}
	process, err := plugin.Start(catalog.Binary, slices.Concat(l.Environment, environment))
	if err == nil {
		if err = process.Configure(ctx, catalog, settings); err != nil {
			process.Kill()
		}
	}
	if err != nil {
		stopServing()
		return nil, nil, refusedf("start the Terraform provider: %v", err)
	}
	return process, stopServing, nil
}

func (l launch) serveCredentials(ctx context.Context) (environment []string, stop func(), err error) {
	if l.Credentials == nil {
		return nil, func() {}, nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, nil, err
	}
	token := rand.Text()
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte(token)) != 1 {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		credentials, err := l.Credentials(r.Context())
		if err != nil {
			http.Error(w, "kedge cannot renew the ProviderConfig's credentials", http.StatusServiceUnavailable)
			return
		}
		_ = json.NewEncoder(w).Encode(credentials) // the provider asks again
	})}
	go func() { _ = server.Serve(listener) }()
	return []string{l.URLVariable + "=http://" + listener.Addr().String() + "/", l.TokenVariable + "=" + token}, func() { _ = server.Close() }, nil
}
