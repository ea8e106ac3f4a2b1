package gitsync

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/argo"
	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/gitsync/source"
)

// maxProblems is how many of a commit's faults are looked for.
const maxProblems = 10

// item is one object of a commit.
type item struct {
	manifest.Document
	// built says that Kustomize made it, so that its lines are those of no file.
	built bool
	step
	// key has no namespace until the kind is known.
	key store.Key
	verdict
}

// step is a place in the order of applying, which deleting reverses.
type step struct {
	wave  int64
	layer layer
}

func (s step) compare(other step) int {
	return cmp.Or(cmp.Compare(s.wave, other.wave), cmp.Compare(s.layer, other.layer))
}

// layer orders the objects of one wave, so that each needs only those before it.
type layer int

const (
	// definitionLayer has what other manifests are judged by.
	definitionLayer layer = iota
	groundLayer
	configLayer
	cloudLayer
	// usageLayer goes first in a deletion, or it would forbid the rest.
	usageLayer
)

func layerOf(kind schema.GroupKind, class schemas.Class) layer {
	switch {
	case kind == admission.XRDKind || kind == admission.FunctionKind:
		return definitionLayer
	case slices.Contains(admission.UsageKinds, kind):
		return usageLayer
	case class == schemas.ProviderConfig:
		return configLayer
	case class == schemas.Plain && kind != admission.AuditFeedKind && kind != argo.Kind:
		return groundLayer
	}
	return cloudLayer
}

func waveOf(o *object.Object) (int64, error) {
	return strconv.ParseInt(cmp.Or(strings.TrimSpace(object.Annotation(o, argo.WaveAnnotation)), "0"), 10, 64)
}

// itemsOf returns a commit's objects in the order of applying them.
func itemsOf(rendering source.Rendering, catalog *model.Catalog) ([]*item, error) {
	var items []*item
	var faults []error
	for _, document := range rendering.Documents {
		it := &item{Document: document, built: rendering.Type == source.Kustomize, key: store.KeyOf(document.Object)}
		var class schemas.Class
		if kind := catalog.Kind(it.key.GroupKind()); kind != nil {
			class = kind.Class
		}
		it.layer = layerOf(it.key.GroupKind(), class)
		if problems := it.readAnnotations(); problems != nil && len(faults) < maxProblems {
			faults = append(faults, it.locate(problems))
		}
		items = append(items, it)
	}
	slices.SortStableFunc(items, func(a, b *item) int { return a.compare(b.step) })
	if len(faults) > 0 {
		return nil, errors.Join(faults...)
	}
	return items, nil
}

func (it *item) readAnnotations() (problems model.Problems) {
	o := it.Object
	refuse := func(annotation, message string) {
		problems = append(problems, model.Problem{Field: "metadata.annotations[" + annotation + "]", Message: message})
	}
	var err error
	if it.wave, err = waveOf(o); err != nil {
		refuse(argo.WaveAnnotation, `must be a whole number in quotes, such as "-1"`)
	}
	if err := argo.Options(nil).With(object.Annotation(o, argo.OptionsAnnotation)).Check(); err != nil {
		refuse(argo.OptionsAnnotation, err.Error())
	}
	for _, hook := range []string{argo.HookAnnotation, "helm.sh/hook"} {
		if object.Annotation(o, hook) != "" {
			refuse(hook, "kedge does not support hooks; order objects with "+argo.WaveAnnotation)
		}
	}
	if it.key.GroupKind() == argo.Kind && (o.Object["operation"] != nil || object.Value(o, "metadata", "annotations", argo.RefreshAnnotation) != nil) {
		problems = append(problems, model.Problem{Message: "has an operation or a refresh annotation, which would be asked for again each time it was done; remove it"})
	}
	// One that is not text reads as none, and would put the object somewhere else.
	if namespace := object.Value(o, "metadata", "namespace"); namespace != nil && namespace != any(o.GetNamespace()) {
		problems = append(problems, model.Problem{Field: "metadata.namespace", Message: "must be text; put it in quotes"})
	}
	return problems
}

func (it *item) place(field string) string {
	if it.built {
		return it.File
	}
	return fmt.Sprintf("%s:%d", it.File, it.LineOf(field))
}

// locate puts the file, the line and the object before each part of an error.
func (it *item) locate(err error) error {
	problems, invalid := errors.AsType[model.Problems](err)
	if !invalid {
		problems = model.Problems{{Message: err.Error()}}
	}
	var lines []error
	for _, problem := range problems[:min(len(problems), maxProblems)] {
		lines = append(lines, fmt.Errorf("%s: %.300s: %w", it.place(problem.Field), it.key, model.Problems{problem}))
	}
	return errors.Join(lines...)
}
