package kubernetes

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/object"
)

// maxPatchGrowth stops a JSON patch that doubles its object with each copy.
const maxPatchGrowth = 3 << 20

// patches change what a chart renders. They are written as Kustomize's are.
type patches []patch

type patch struct {
	Text   string `json:"patch"`
	Target *struct {
		Group              string `json:"group"`
		Version            string `json:"version"`
		Kind               string `json:"kind"`
		Name               string `json:"name"`
		Namespace          string `json:"namespace"`
		LabelSelector      string `json:"labelSelector"`
		AnnotationSelector string `json:"annotationSelector"`
	} `json:"target"`
	// body is a list for a JSON patch, and a map for a strategic merge.
	body any
}

// parsePatches returns errors that quote nothing of the text.
func parsePatches(text string) (patches, error) {
	var file struct {
		Patches patches `json:"patches"`
	}
	plain, err := manifest.Text([]byte(text))
	if err != nil || yaml.UnmarshalStrict(plain, &file) != nil {
		return nil, errors.New("must be YAML with a list of patches, each with only a patch and a target")
	}
	for i := range file.Patches {
		one := &file.Patches[i]
		err := yaml.Unmarshal([]byte(one.Text), &one.body)
		_, isList := one.body.([]any)
		if _, isMap := one.body.(map[string]any); err != nil || !isMap && (!isList || one.Target == nil) {
			return nil, fmt.Errorf("has at patches[%d] neither a strategic merge patch nor a JSON patch with a target", i)
		}
		if _, err := one.selects(&object.Object{}); err != nil {
			return nil, fmt.Errorf("has at patches[%d] a target whose patterns or selectors are not valid", i)
		}
	}
	return file.Patches, nil
}

func (p patch) selects(o *object.Object) (bool, error) {
	if p.Target == nil {
		named := addressOf(&object.Object{Object: p.body.(map[string]any)})
		return named.GroupKind == addressOf(o).GroupKind && named.name == o.GetName(), nil
	}
	kind, selected := o.GroupVersionKind(), true
	for _, pair := range [][2]string{
		{p.Target.Group, kind.Group}, {p.Target.Version, kind.Version}, {p.Target.Kind, kind.Kind}, {p.Target.Name, o.GetName()}, {p.Target.Namespace, o.GetNamespace()},
	} {
		matches, err := regexp.MatchString("^(?:"+pair[0]+")$", pair[1])
		if err != nil {
			return false, err
		}
		selected = selected && (matches || pair[0] == "")
	}
	byLabel, err := labels.Parse(p.Target.LabelSelector)
	byAnnotation, otherErr := labels.Parse(p.Target.AnnotationSelector)
	if err := errors.Join(err, otherErr); err != nil {
		return false, err
	}
	return selected && byLabel.Matches(labels.Set(o.GetLabels())) && byAnnotation.Matches(labels.Set(o.GetAnnotations())), nil
}

func (p patch) applyTo(o *object.Object) error {
	before, change := []byte(encode(o.Object)), []byte(encode(p.body))
	name, kind := o.GetName(), o.GroupVersionKind()
	var after []byte
	var operations jsonpatch.Patch
	typed, unknown := scheme.Scheme.New(kind)
	_, isMerge := p.body.(map[string]any)
	var err error
	switch {
	case isMerge && unknown == nil:
		after, err = strategicpatch.StrategicMergePatch(before, change, typed)
	case isMerge:
		after, err = jsonpatch.MergePatch(before, change)
	default:
		if operations, err = jsonpatch.DecodePatch(change); err == nil {
			after, err = operations.ApplyWithOptions(before, &jsonpatch.ApplyOptions{AccumulatedCopySizeLimit: maxPatchGrowth})
		}
	}
	var patched document
	if err != nil || json.Unmarshal(after, &patched) != nil {
		return fmt.Errorf("a patch in spec.forProvider.patchesFrom does not fit %s %s", kind.Kind, name)
	}
	// With a target, the name in a merge patch is only a placeholder. An emptied object is a deleted one.
	if o.Object = patched; isMerge && len(patched) > 0 {
		o.SetName(name)
		o.SetGroupVersionKind(kind)
	}
	return nil
}

// Run makes them a Helm post-renderer.
func (all patches) Run(rendered *bytes.Buffer) (*bytes.Buffer, error) {
	objects, err := objectsIn(rendered.String())
	if err != nil {
		return nil, err
	}
	var patched bytes.Buffer
	for _, o := range objects {
		for _, one := range all {
			if selected, _ := one.selects(o); selected && len(o.Object) > 0 {
				if err := one.applyTo(o); err != nil {
					return nil, err
				}
			}
		}
		if len(o.Object) > 0 {
			text, _ := yaml.Marshal(o.Object) // it came from JSON
			patched.WriteString("---\n" + string(text))
		}
	}
	return &patched, nil
}
