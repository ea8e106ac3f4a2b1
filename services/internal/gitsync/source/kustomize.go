package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"unicode/utf8"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/kedge/kedge/internal/argo"
	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/repository"
)

// mount is where Kustomize sees the repository. At the root, a path that leaves it would come back in.
const mount = "/repository"

// kustomizeTurn lets one build run at a time, since Kustomize keeps its schemas in globals.
var kustomizeTurn = make(chan struct{}, 1)

// A JSON patch can double its object with each copy, and the library's limit is a global.
func init() { jsonpatch.AccumulatedCopySizeLimit = 3 << 20 }

func kustomize(ctx context.Context, files *allowance, folder repository.Entry, edits *argo.Kustomize) ([]manifest.Document, error) {
	select {
	case kustomizeTurn <- struct{}{}:
		defer func() { <-kustomizeTurn }()
	case <-ctx.Done():
		return nil, ErrOutOfTime
	}
	view := &commitView{FileSystem: filesys.MakeFsInMemory(), files: files, root: folder.Path, edits: edits, resources: map[string]bool{}, texts: map[string]bool{}}
	built, err := view.build()
	switch {
	case view.refusal != nil:
		return nil, view.refusal
	case err != nil:
		return nil, fmt.Errorf("kustomize build %s: %s", folder.Path, view.withoutValues(err))
	}
	return manifest.Parse("kustomize build "+folder.Path, built)
}

// commitView is a commit as a file system. Kustomize reads through these two methods alone, and
// the rest are those of an empty one in memory.
type commitView struct {
	filesys.FileSystem
	files *allowance
	root  string
	edits *argo.Kustomize
	// refusal is kept, since Kustomize takes any error in reading a file for its absence.
	refusal error
	// resources are the files that kustomizations list as such, and texts the others that they parse.
	resources, texts map[string]bool
	// private are texts of the kustomizations that may hold a secret.
	private []string
}

func (v *commitView) build() (built []byte, err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("it fails on something in these files; run it by hand to see what")
		}
	}()
	resources, err := krusty.MakeKustomizer(&krusty.Options{
		Reorder: krusty.ReorderOptionNone, LoadRestrictions: types.LoadRestrictionsRootOnly, PluginConfig: types.DisabledPluginConfig(),
	}).Run(v, path.Join(mount, v.root))
	if err != nil {
		return nil, err
	}
	return resources.AsYaml()
}

// quotedConfig matches a transformer's settings, which stand before the cause of its failure.
var quotedConfig = regexp.MustCompile("(?s) with config: `.*\n`")

// withoutValues cuts what Kustomize quotes of a patch, a literal or a whole object.
func (v *commitView) withoutValues(err error) string {
	message := quotedConfig.ReplaceAllString(err.Error(), "")
	for _, text := range v.private {
		if quoted := fmt.Sprintf("%q", text); text != "" {
			message = strings.NewReplacer(text, "…", quoted[1:len(quoted)-1], "…").Replace(message)
		}
	}
	for _, opening := range []string{"\n", `{"`, "map["} {
		message, _, _ = strings.Cut(message, opening)
	}
	return strings.ReplaceAll(message, mount+"/", "")
}

func (v *commitView) refuse(err error) error {
	if !errors.Is(err, fs.ErrNotExist) {
		v.refusal = cmp.Or(v.refusal, err)
	}
	return err
}

func (v *commitView) find(name string) (repository.Entry, error) {
	relative, inside := strings.CutPrefix(path.Clean(name)+"/", mount+"/")
	if !inside {
		return repository.Entry{}, errors.New("a kustomization names a path outside the repository")
	}
	if err := v.files.look(); err != nil {
		return repository.Entry{}, err
	}
	return v.files.tree.Find(strings.TrimSuffix(relative, "/"))
}

// CleanedAbs keeps the name of a link to a file, by which ReadFile knows a kustomization.
func (v *commitView) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	entry, err := v.find(name)
	file := ""
	if err == nil && !entry.IsFolder() {
		file = path.Base(path.Clean(name))
		entry, err = v.find(path.Dir(path.Clean(name)))
	}
	if err != nil {
		return "", "", v.refuse(err)
	}
	return filesys.ConfirmedDir(path.Join(mount, entry.Path)), file, nil
}

func (v *commitView) ReadFile(name string) ([]byte, error) {
	name = strings.TrimPrefix(name, mount+"/")
	content, err := v.files.read(name)
	switch {
	case err != nil:
	case isKustomization(name):
		content, err = v.admit(name, content)
	case v.resources[name]:
		content, err = restate(name, content)
	case (isYAML(name) || v.texts[name]) && (oddText.Match(content) || !utf8.Valid(content)):
		// It would stop at the first document, or quote a line that holds a secret.
		err = fmt.Errorf("%s: Kustomize would misread it; save it as UTF-8, with LF or CRLF line ends", name)
	}
	if err != nil {
		return nil, v.refuse(err)
	}
	return content, nil
}

// oddText matches UTF-16, and a line that ends in CR alone.
var oddText = regexp.MustCompile(`\x00|\r[^\n]`)

// restate reads a file as any other manifest is read. Kustomize's own reader names no line, and
// passes over the documents after a separator that it does not recognise, which would prune them.
func restate(name string, content []byte) (restated []byte, err error) {
	documents, err := manifest.Parse(name, content)
	if err != nil {
		return nil, err
	}
	for _, document := range documents {
		text, err := yaml.Marshal(document.Object.Object)
		if err != nil {
			return nil, err
		}
		restated = append(append(restated, text...), "---\n"...)
	}
	return restated, nil
}

func isYAML(name string) bool {
	extension := strings.ToLower(path.Ext(name))
	return extension == ".yaml" || extension == ".yml"
}
