//go:build conformance

package e2e

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/kedge/kedge/internal/checkup"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
)

// twoClouds has moto play STS for the web identity, and the sandbox play GCP and its metadata server.
func (w *walker) twoClouds() {
	google := sandbox.NewGCP(sandbox.Options{})
	// No variable redirects Google's APIs, so this one field is added to the tutorial's ProviderConfig.
	endpoint := regexp.MustCompile(`"endpoint": \{.*?\}`).FindString(google.Manifests(serveREST(w.t, google)))
	w.apply(strings.Replace(walkthroughText("two-clouds/providers.yaml"), "  projectID:", "  "+endpoint+"\n  projectID:", 1))
	for _, file := range []string{"xrd", "composition", "composite", "gke"} {
		w.run("apply", "-f", walkthrough("two-clouds/"+file+".yaml"))
	}
	w.connect() // the XDatabase of another walkthrough had another version
	const config, composite = "providerconfig.aws.upbound.io/aws-prod", "xdatabase/reports"
	w.configShows(config, checkup.ReasonCredentialsRefused)
	expectText(w.t, object.FindCondition(w.get(config), object.Ready).Message, "AWS_WEB_IDENTITY_TOKEN_FILE")
	w.shows(composite, "AWS_WEB_IDENTITY_TOKEN_FILE")

	w.settled("cluster.container/analytics-gke")
	var cluster struct {
		Status         string
		NodePools      []any
		ReleaseChannel struct{ Channel string }
	}
	reply := must(google.Do("checker", http.MethodGet, "/container/v1/projects/my-gcp-project/locations/us-central1/clusters/analytics-gke", ""))
	if err := json.Unmarshal(reply, &cluster); err != nil {
		w.t.Fatal(err)
	}
	expect(w.t, "the cluster", cluster, "{RUNNING [] {REGULAR}}")

	token := filepath.Join(w.t.TempDir(), "token")
	if err := os.WriteFile(token, []byte("a-web-identity"), 0o600); err != nil {
		w.t.Fatal(err)
	}
	w.restartWith([]string{"AWS_WEB_IDENTITY_TOKEN_FILE=" + token, "AWS_ROLE_ARN=arn:aws:iam::123456789012:role/kedge"}, "1s")
	w.configShows(config, checkup.ReasonConnected)
	w.settled(composite)
	expect(w.t, "database", w.database(w.get(w.only("instance.rds", object.CompositeLabel+"=reports")).GetName()), "db.m6g.large 20")
	expectText(w.t, w.run("get", "providers"), "provider-gcp-container")
	w.await("provider/provider-gcp-container", "to be healthy", func(o *object.Object) bool { return object.Holds(o, "Healthy") })
}
