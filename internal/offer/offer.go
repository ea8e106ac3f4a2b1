// Package offer turns a module into an API that teams can claim: an XRD, and a Composition of one Workspace.
package offer

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"github.com/kedge/kedge/internal/tfmodule"
)

const (
	version = "v1alpha1"
	// maxInlineBytes leaves a Composition, and each Workspace that it makes, far below an object's limit.
	maxInlineBytes = 64 << 10
)

// API says which module to offer, and as what.
type API struct {
	// Folder is a full path.
	Folder      string
	Group, Kind string
	// Source, if set, is the address that the server fetches the module from.
	Source         string
	ProviderConfig string
}

// Written is the manifests, with what their user should know.
type Written struct {
	Manifests []byte
	Notes     []string
}

var (
	kindName = regexp.MustCompile(`^[A-Z][A-Za-z0-9]{0,49}$`)
	word     = regexp.MustCompile(`[A-Za-z0-9]+`)
	// usesFiles finds what may lead to another file: a path, a function that reads one, or a local module.
	usesFiles = regexp.MustCompile(`\bpath\.(module|root|cwd)\b|\b(template)?file\w*\(|"\.\.?/`)
	autoVars  = regexp.MustCompile(`^(terraform|[^/]*\.auto)\.tfvars(\.json)?$`)
	leaves    = regexp.MustCompile(`\bsource"?\s*[=:]\s*"\.\./`)
)

// KindFor returns a kind's name for a folder's, such as SqsQueue for terraform-aws-sqs-queue.
func KindFor(folder string) (kind string) {
	words := word.FindAllString(folder, -1)
	if len(words) > 2 && words[0] == "terraform" {
		words = words[2:]
	}
	for _, w := range words {
		kind += strings.ToUpper(w[:1]) + w[1:]
	}
	return kind
}

// Write reads the module and returns its manifests.
func (a API) Write() (written Written, err error) {
	switch {
	case !kindName.MatchString(a.Kind):
		return written, fmt.Errorf("%.80q cannot be a kind; give one with --kind, in letters and digits, starting with a capital", a.Kind)
	case len(validation.IsDNS1123Subdomain(a.Group)) > 0 || !strings.Contains(a.Group, "."):
		return written, fmt.Errorf("%.80q cannot be a group; give a domain name with --group, such as platform.example.org", a.Group)
	case len(validation.IsDNS1123Subdomain(a.ProviderConfig)) > 0:
		return written, fmt.Errorf("%.80q cannot be the name of a ProviderConfig", a.ProviderConfig)
	}
	files, err := tfmodule.ReadFolder(a.Folder)
	if err != nil {
		return written, err
	}
	module, err := tfmodule.Parse(files, ".")
	if err != nil {
		return written, err
	}
	if module.OwnState != "" {
		return written, errors.New(module.OwnState + " says where one state is kept, and each claim needs its own; remove it")
	}
	var source moduleSource
	source, written.Notes = a.sourceOf(files, module)
	composition, err := a.composition(source)
	if err != nil {
		return written, err
	}
	for i, manifest := range []any{a.definition(module), composition} {
		text, err := yaml.Marshal(manifest)
		if err != nil {
			return written, err
		}
		if i > 0 {
			text = append([]byte("---\n"), text...)
		}
		written.Manifests = append(written.Manifests, text...)
	}
	return written, nil
}

type moduleSource struct {
	Source string `json:"source"`
	Module string `json:"module"`
}

func (a API) sourceOf(files tfmodule.Files, module tfmodule.Module) (source moduleSource, notes []string) {
	var texts []string
	joinable := true
	for _, name := range module.Sources {
		texts = append(texts, strings.TrimRight(strings.TrimPrefix(string(files[name].Data), "\ufeff"), "\r\n")+"\n")
		joinable = joinable && !tfmodule.IsOverride(name) && !strings.HasSuffix(name, ".json")
	}
	for name := range files {
		joinable = joinable && !autoVars.MatchString(name)
	}
	// HCL reads both line ends alike, and YAML can show only one of them as it is.
	text := strings.ReplaceAll(strings.Join(texts, "\n"), "\r\n", "\n")
	if slices.ContainsFunc(texts, leaves.MatchString) {
		notes = append(notes, "it calls a module outside its folder; in the Composition, make `module` a folder that holds both, and add `entrypoint`")
	}
	switch {
	case a.Source != "":
		return moduleSource{"Remote", a.Source}, notes
	case joinable && len(text) <= maxInlineBytes && !usesFiles.MatchString(text):
		return moduleSource{"Inline", text}, notes
	}
	return moduleSource{"Remote", a.Folder}, append(notes,
		"the module needs more than its .tf files, or is large, so the Composition names its folder; start the server with --workspace-local-root "+a.Folder+", or give a Git address with --source")
}
