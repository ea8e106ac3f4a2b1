package kubernetes

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"helm.sh/helm/v4/pkg/action"
	anychart "helm.sh/helm/v4/pkg/chart"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/kedge/kedge/executors"
)

const maxChartBytes = 20 << 20

type chartSource struct {
	Repository string `json:"repository,omitzero"`
	Name       string `json:"name,omitzero"`
	Version    string `json:"version,omitzero"`
	URL        string `json:"url,omitzero"`
	Digest     string `json:"digest,omitzero"`
	// PullSecret may be blank, as Crossplane stores it.
	PullSecret struct {
		Name      string `json:"name,omitzero"`
		Namespace string `json:"namespace,omitzero"`
	} `json:"pullSecretRef,omitzero"`
}

// String leaves out a URL's query, which may be a signature.
func (s chartSource) String() string {
	address, _, _ := strings.Cut(s.URL, "?")
	return strings.TrimSpace(cmp.Or(address, s.Name) + " " + cmp.Or(s.Digest, s.Version))
}

func (s chartSource) check() error {
	address, err := url.Parse(cmp.Or(s.URL, s.Repository))
	_, badVersion := semver.NewConstraint(cmp.Or(s.Version, "*"))
	switch {
	case s.URL == "" && (s.Repository == "" || s.Name == ""):
		return invalidf("spec.forProvider.chart needs a repository and a name, or a url")
	case err != nil || address.Host == "" || address.Scheme != "https" && address.Scheme != "http" && address.Scheme != "oci":
		return invalidf("spec.forProvider.chart must have a repository or url that starts with https://, http:// or oci://")
	case address.User != nil:
		return invalidf("spec.forProvider.chart has a user in its URL; put that in a Secret, and name it in pullSecretRef")
	case s.Digest != "" && address.Scheme != "oci":
		return invalidf("spec.forProvider.chart.digest is only for an oci:// chart; remove it")
	case badVersion != nil:
		return invalidf("spec.forProvider.chart.version %.80q is neither a version nor a range, such as 1.2.3 or ^1.2", s.Version)
	}
	return nil
}

// choosesVersion is false where the address or a digest names one archive, whatever the version says.
func (s chartSource) choosesVersion() bool {
	return s.Digest == "" && (s.URL == "" || strings.HasPrefix(s.URL, "oci:") && !strings.ContainsAny(path.Base(s.URL), ":@"))
}

// admits reports whether a chart has the name and a version that the source asks for.
func (s chartSource) admits(have *chart.Metadata) bool {
	named := s.Name == have.Name || strings.HasSuffix(s.Name, "/"+have.Name)
	// A registry's path need not end in the chart's own name.
	return (named || strings.HasPrefix(cmp.Or(s.URL, s.Repository), "oci:")) && (s.Version == "" || newest([]string{have.Version}, s.Version) != "")
}

// newest returns the highest of the versions that a version or range allows, or "". With none, that is the latest stable one.
func newest(versions []string, wanted string) (best string) {
	allowed, err := semver.NewConstraint(cmp.Or(wanted, "*"))
	var highest *semver.Version
	for _, text := range versions {
		if text == wanted {
			return text
		}
		if version, bad := semver.NewVersion(text); err == nil && bad == nil && allowed.Check(version) && (highest == nil || version.GreaterThan(highest)) {
			best, highest = text, version
		}
	}
	return best
}

// fetcher gets charts with no file, cache, plugin or credential of the server's.
type fetcher struct {
	wire               http.RoundTripper
	username, password string
	plainHTTP          bool
}

func (c *cluster) fetchChart(ctx context.Context, r releaseRequest, version string) (*chart.Chart, error) {
	source := r.Want.Chart
	f := fetcher{plainHTTP: r.Want.PlainHTTP, wire: metered{next: publicWire(r.Want.SkipVerify), transport: c.config.Transport, describe: describeFetch(chartService), work: ctx}}
	f.username, _ = secretText(r, secretName(source.PullSecret).input("username", false))
	f.password, _ = secretText(r, secretName(source.PullSecret).input("password", false))
	source.Version = version
	loaded, err := f.load(ctx, source)
	if err == nil {
		return loaded, nil
	}
	if failure, withURL := errors.AsType[*url.Error](err); withURL {
		err = failure.Err
	}
	// Whatever became of the request, nothing in the cluster has changed.
	return nil, secrets{}.with(f.password).hideIn(&executors.Error{
		Class: executors.Refused, RetryAfter: executors.AsError(err).RetryAfter, Message: "cannot get the chart " + source.String() + ": " + err.Error(),
	})
}

func (f fetcher) load(ctx context.Context, source chartSource) (*chart.Chart, error) {
	get := f.fromRepository
	if strings.HasPrefix(cmp.Or(source.URL, source.Repository), "oci:") {
		get = f.fromRegistry
	}
	archive, err := get(ctx, source)
	if err != nil {
		return nil, err
	}
	loaded, err := loader.LoadArchive(bytes.NewReader(archive))
	if err != nil {
		return nil, err
	}
	if source.choosesVersion() && !source.admits(loaded.Metadata) {
		// Installed, it would be found wanting and be upgraded again without end.
		return nil, fmt.Errorf("what is published under that name and version calls itself %.80s %.80s; ask for it by chart.url or chart.digest", loaded.Metadata.Name, loaded.Metadata.Version)
	}
	if loaded.Metadata.Type == "library" {
		return nil, errors.New("it is a library chart, which cannot be installed")
	}
	var needed []anychart.Dependency
	for _, dependency := range loaded.Metadata.Dependencies {
		needed = append(needed, dependency)
	}
	dropOpenSchemas(loaded)
	return loaded, action.CheckDependencies(loaded, needed)
}

// dropOpenSchemas takes out each values schema that refers to another document. Helm would fetch
// that from any URL, or from the server's own files.
func dropOpenSchemas(c *chart.Chart) {
	if document, err := jsonschema.UnmarshalJSON(bytes.NewReader(c.Schema)); err == nil {
		const name = "file:///values.schema.json"
		compiler := jsonschema.NewCompiler()
		compiler.UseLoader(jsonschema.SchemeURLLoader{})
		if err = compiler.AddResource(name, document); err == nil {
			_, err = compiler.Compile(name)
		}
		if err != nil {
			c.Schema = nil
		}
	}
	for _, inner := range c.Dependencies() {
		dropOpenSchemas(inner)
	}
}

func readArchive(from io.Reader) ([]byte, error) {
	archive, err := io.ReadAll(io.LimitReader(from, maxChartBytes+1))
	if len(archive) > maxChartBytes {
		return nil, errors.New("it is larger than the limit of 20 MiB")
	}
	return archive, err
}
