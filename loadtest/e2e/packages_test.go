package e2e

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/xpkg/xpkgtest"
	"github.com/kedge/kedge/services"
)

const registryPassword = "registry-hunter2"

// packageRegistry asks for a login, and counts its requests.
type packageRegistry struct {
	host     string
	requests atomic.Int64
}

func startRegistry(t *testing.T) *packageRegistry {
	r, handler := &packageRegistry{}, registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	listening := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.requests.Add(1)
		if _, password, _ := request.BasicAuth(); password != registryPassword {
			w.Header().Set("WWW-Authenticate", "Basic")
			http.Error(w, "wrong password "+password, http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, request)
	}))
	t.Cleanup(listening.Close)
	r.host = listening.Listener.Addr().String()
	return r
}

func (r *packageRegistry) push(reference, dependsOn string, objects ...string) string {
	reference = r.host + "/" + reference
	login := remote.WithAuth(&authn.Basic{Username: "u", Password: registryPassword})
	must(0, remote.Write(must(name.ParseReference(reference)), packageImage(dependsOn, objects...), login))
	return reference
}

func (r *packageRegistry) login(password string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: crossplane-system}, type: kubernetes.io/dockerconfigjson,
  stringData: {.dockerconfigjson: '{"auths": {"https://%s/v1/": {"username": "u", "password": "%s"}}}'}}`, r.host, password)
}

func packageImage(dependsOn string, objects ...string) v1.Image {
	meta := "apiVersion: meta.pkg.crossplane.io/v1\nkind: Configuration\nmetadata: {name: p}\nspec: {dependsOn: [" + dependsOn + "]}"
	return xpkgtest.Image(xpkgtest.Layer("package.yaml", strings.Join(append([]string{meta}, objects...), "\n---\n")))
}

func configuration(name, pkg string) string {
	return fmt.Sprintf("{apiVersion: pkg.crossplane.io/v1, kind: Configuration, metadata: {name: %s}, spec: {package: '%s', packagePullSecrets: [{name: login}]}}", name, pkg)
}

// packagedXRD has the empty status and timestamp that Crossplane's builder leaves.
func packagedXRD(kind string) string {
	return fmt.Sprintf(`{apiVersion: apiextensions.crossplane.io/v1, kind: CompositeResourceDefinition, metadata: {name: %[2]s.example.org, creationTimestamp: null},
  spec: {group: example.org, names: {kind: %[1]s, plural: %[2]s}, versions: [{name: v1, served: true, referenceable: true, schema: {openAPIV3Schema: {type: object}}}]},
  status: {controllers: {compositeResourceType: {apiVersion: "", kind: ""}}}}`, kind, strings.ToLower(kind)+"s")
}

func packagedComposition(name, kind string) string {
	return fmt.Sprintf(`{apiVersion: apiextensions.crossplane.io/v1, kind: Composition, metadata: {name: %s},
  spec: {compositeTypeRef: {apiVersion: example.org/v1, kind: %s}, mode: Pipeline, pipeline: [{step: a, functionRef: {name: function-auto-ready}}]}}`, name, kind)
}

func (u *user) exist(want bool, names ...string) {
	u.t.Helper()
	for _, name := range names {
		expect(u.t, name+" exists", u.get(name) != nil, want)
	}
}

func TestConfigurationFromARegistry(t *testing.T) {
	t.Parallel()
	const platform, cats, dogs = "configuration/platform", "xrd/cats.example.org", "xrd/dogs.example.org"
	s, r := startServer(t), startRegistry(t)
	first := r.push("acme/platform:v1.0.0", "", packagedComposition("cats", "Cat"), packagedXRD("Cat"), packagedXRD("Dog"))
	var installedDigest string
	runStages(t, &s.user, []stage{{"it needs a registry and a login", func() {
		s.apply(r.login("wrong-hunter2"), configuration("platform", "acme/platform:v1.0.0"))
		s.hasCondition(platform, "Installed=False", "names no registry")
		s.apply(configuration("platform", first))
		refused := s.hasCondition(platform, "Installed=False", "401")
		expect(t, "a password shows", strings.Contains(fmt.Sprint(refused.Object)+s.log.String(), "hunter2"), false)
	}}, {"it installs", func() {
		s.apply(r.login(registryPassword))
		installedDigest = object.String(s.hasCondition(platform, "Healthy=True", ""), "status", "digest")
		s.apply("{apiVersion: example.org/v1, kind: Cat, metadata: {name: tom}}")
		s.settled("cat/tom")
		expect(t, "the owner", s.get(cats).GetOwnerReferences()[0].Name, "platform")
	}}, {"a restart needs no registry and writes nothing", func() {
		requests, version := r.requests.Load(), s.get(platform).GetResourceVersion()
		s.stop()
		passes := s.spansNamed("package Configuration")
		s.start()
		eventually(t, "a pass", func() error { return equal(s.spansNamed("package Configuration") > passes, true) })
		expect(t, "requests", r.requests.Load(), requests)
		expect(t, "version", s.get(platform).GetResourceVersion(), version)
	}}, {"a deleted object comes back, though the tag has moved", func() {
		r.push("acme/platform:v1.0.0", "", packagedXRD("Eel"))
		s.requestDeletion(dogs)
		s.await(dogs, "to be back", func(*object.Object) bool { return true })
		expect(t, "digest", object.String(s.hasCondition(platform, "Healthy=True", ""), "status", "digest"), installedDigest)
	}}, {"a faulty upgrade writes nothing", func() {
		broken := strings.Replace(packagedComposition("cats", "Cat"), "Pipeline", "Nonsense", 1)
		s.apply(configuration("platform", r.push("acme/platform:v1.1.0", "", packagedXRD("Eel"), broken)))
		s.hasCondition(platform, "Installed=False", "Composition cats: spec.mode")
		s.apply(configuration("platform", r.push("acme/platform:v1.2.0", "", packagedXRD("Eel"), r.login("x"))))
		s.hasCondition(platform, "Installed=False", "it holds Secret")
		s.exist(false, "xrd/eels.example.org")
		s.exist(true, cats, dogs)
	}}, {"an upgrade keeps what is in use", func() {
		s.apply(configuration("platform", r.push("acme/platform:v2.0.0", "", packagedXRD("Cat"))))
		s.hasCondition(platform, "Healthy=False", "Composition cats is still used by Cat tom")
		s.exist(true, cats, dogs, "composition/cats")
	}}, {"so does a deletion", func() {
		s.requestDeletion(platform)
		s.hasCondition(platform, "Healthy=False", "still defines Cat tom")
		s.exist(true, cats, dogs, "composition/cats")
		s.delete("cat/tom")
		s.gone(platform)
		s.exist(false, cats, dogs, "composition/cats")
	}}})
}

func TestConfigurationDependencies(t *testing.T) {
	t.Parallel()
	s, r := startServer(t), startRegistry(t)
	for _, version := range []string{"v1.2.0", "v1.10.0", "v2.0.0", "latest"} {
		r.push("acme/base:"+version, "{configuration: '"+r.host+"/acme/top', version: '>=v1.0.0'}", packagedXRD("Cat"))
	}
	needs := "{configuration: '" + r.host + "/acme/base', version: '%s'}, {provider: example.org/upbound/provider-aws-s3, version: '>=v1'}, " +
		"{apiVersion: pkg.crossplane.io/v1, kind: Function, package: example.org/crossplane-contrib/function-auto-ready, version: '>=v0.1.0'}"
	s.apply(r.login(registryPassword), configuration("top", r.push("acme/top:v1.0.0", fmt.Sprintf(needs, "^1.0.0"), packagedXRD("Dog"))))
	s.hasCondition("configuration/top", "Healthy=True", "")
	expect(t, "the version", object.String(s.hasCondition("configuration/acme-base", "Healthy=True", ""), "spec", "package"), r.host+"/acme/base:v1.10.0")
	s.hasCondition("function/crossplane-contrib-function-auto-ready", "Healthy=True", "BuiltIn")
	s.hasCondition("provider/upbound-provider-aws-s3", "Healthy=True", "BuiltIn")

	upgrade := configuration("top", r.push("acme/top:v2.0.0", fmt.Sprintf(needs, ">=v2.0.0"), packagedXRD("Dog"), packagedXRD("Eel")))
	s.apply(upgrade)
	s.hasCondition("configuration/top", "Installed=False", "Configuration acme-base has v1.10.0")
	s.exist(false, "xrd/eels.example.org")
	s.apply(strings.Replace(upgrade, "spec: {", "spec: {skipDependencyResolution: true, ", 1))
	s.hasCondition("configuration/top", "Healthy=True", "")
}

func TestConfigurationFromAFile(t *testing.T) {
	t.Parallel()
	folder, elsewhere := t.TempDir(), filepath.Join(t.TempDir(), "pets.xpkg")
	for _, file := range []string{filepath.Join(folder, "pets.xpkg"), elsewhere} {
		must(0, tarball.WriteToFile(file, nil, packageImage("", packagedXRD("Dog"), packagedXRD("Cat"))))
	}
	must(0, os.Symlink(elsewhere, filepath.Join(folder, "link.xpkg")))
	s := startServer(t, func(config *services.Config) { config.PackagesDir = folder })
	for _, outside := range []string{elsewhere, must(filepath.Rel(folder, elsewhere)), "link.xpkg"} {
		s.apply(configuration("pets", outside))
		s.hasCondition("configuration/pets", "Installed=False", "has no file")
	}

	s.apply(packagedXRD("Cat"), configuration("pets", "pets.xpkg"))
	s.hasCondition("configuration/pets", "Installed=False", "was applied on its own")
	s.exist(false, "xrd/dogs.example.org")
	s.apply(strings.Replace(packagedXRD("Cat"), "metadata: {", "metadata: {annotations: {kedge.io/configuration: pets}, ", 1))
	s.hasCondition("configuration/pets", "Healthy=True", "")
	s.apply(configuration("rival", "pets.xpkg"))
	s.hasCondition("configuration/rival", "Installed=False", "belongs to Configuration pets")
	s.delete("configuration/rival")
	s.exist(true, "xrd/dogs.example.org", "xrd/cats.example.org")

	s.delete("configuration/pets")
	expectText(t, s.run("validate", "-f", elsewhere), "2 objects are valid")
	s.run("apply", "-f", elsewhere)
	s.exist(true, "xrd/dogs.example.org", "xrd/cats.example.org")
}

func TestConfigurationThatAGuardrailDenies(t *testing.T) {
	t.Parallel()
	s, r := startServer(t), startRegistry(t)
	s.apply(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: no-cats}, spec: {
  matchConstraints: {resourceRules: [{apiGroups: [apiextensions.crossplane.io], apiVersions: ["*"], resources: ["*"], operations: [CREATE]}]},
  validations: [{expression: "!object.metadata.name.startsWith('cats')", message: cats are not allowed}]}}`,
		"{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: no-cats}, spec: {policyName: no-cats, validationActions: [Deny]}}")
	s.apply(r.login(registryPassword), configuration("pets", r.push("acme/pets:v1.0.0", "", packagedXRD("Dog"), packagedXRD("Cat"))))
	s.hasCondition("configuration/pets", "Installed=False", "cats are not allowed")
	s.exist(false, "xrd/dogs.example.org", "xrd/cats.example.org")

	s.delete("validatingadmissionpolicybinding/no-cats")
	s.hasCondition("configuration/pets", "Healthy=True", "")
}

func TestPackageObjectsSayWhatTheyDo(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	s.apply("{apiVersion: pkg.crossplane.io/v1alpha1, kind: ControllerConfig, metadata: {name: a}, spec: {args: [--debug]}}",
		"{apiVersion: pkg.crossplane.io/v1beta1, kind: DeploymentRuntimeConfig, metadata: {name: a}, spec: {deploymentTemplate: {spec: {replicas: 2}}}}",
		"{apiVersion: apiextensions.crossplane.io/v1alpha1, kind: ManagedResourceActivationPolicy, metadata: {name: a}, spec: {activate: ['*']}}",
		"{apiVersion: pkg.crossplane.io/v1, kind: Provider, metadata: {name: a}, spec: {package: 'example.org/x/provider-unheard-of:v1'}}",
		"{apiVersion: pkg.crossplane.io/v1, kind: Function, metadata: {name: a, annotations: {kedge.io/address: nowhere}}, spec: {package: 'example.org/x/f:v1'}}")
	s.hasCondition("controllerconfig/a", "Effective=False", "NoPods")
	s.hasCondition("deploymentruntimeconfig/a", "Effective=False", "NoPods")
	s.hasCondition("mrap/a", "Healthy=True", "AlwaysActive")
	s.hasCondition("provider/a", "Installed=False", "NotBuiltIn")
	s.hasCondition("function/a", "Healthy=False", "must be HOST:PORT")
}
