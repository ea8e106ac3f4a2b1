package kubernetes

import (
	"cmp"
	"encoding/base64"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/object"
)

// reference names one of kedge's own objects that an Object waits for, or takes a value from.
type reference struct {
	DependsOn   *referent `json:"dependsOn,omitzero"`
	PatchesFrom *struct {
		referent
		FieldPath string `json:"fieldPath" kedge:"required"`
	} `json:"patchesFrom,omitzero"`
	ToFieldPath string `json:"toFieldPath,omitzero"`
}

type referent struct {
	APIVersion string `json:"apiVersion,omitzero"`
	Kind       string `json:"kind,omitzero"`
	Name       string `json:"name" kedge:"required"`
	Namespace  string `json:"namespace,omitzero"`
}

// input takes a referent with no apiVersion for another Object of the referrer's own group.
func (r referent) input(group, fieldPath string) executors.Input {
	kind := schema.GroupKind{Group: group, Kind: cmp.Or(r.Kind, "Object")}
	if r.APIVersion != "" {
		kind = schema.FromAPIVersionAndKind(r.APIVersion, kind.Kind).GroupKind()
	}
	if kind.Group == objectGroup || kind.Group == releaseGroup {
		// Kubernetes passes over a namespace for a kind that has none, so manifests often give one.
		r.Namespace = ""
	}
	return executors.Input{Kind: kind, Namespace: r.Namespace, Name: r.Name, FieldPath: fieldPath}
}

func (f objectFields) inputs(group string) (inputs []executors.Input) {
	for _, ref := range f.References {
		if ref.DependsOn != nil {
			inputs = append(inputs, ref.DependsOn.input(group, ""))
		}
		if from := ref.PatchesFrom; from != nil {
			inputs = append(inputs, from.input(group, from.FieldPath))
		}
	}
	return inputs
}

func (r reference) target() (fieldpath.Path, error) {
	return fieldpath.Parse(cmp.Or(r.ToFieldPath, r.PatchesFrom.FieldPath))
}

// fromSecrets returns the fields that are patched from Secrets.
func (f objectFields) fromSecrets() (paths hidden) {
	for _, ref := range f.References {
		if from := ref.PatchesFrom; from != nil && from.input(objectGroup, "").Kind == object.SecretKind && !isPublic(from.FieldPath) {
			if path, err := ref.target(); err == nil && len(path) > 0 {
				paths = paths.with(path)
			}
		}
	}
	return paths
}

// isPublic reports whether a field of a Secret only describes it.
func isPublic(field string) bool {
	path, _ := fieldpath.Parse(field)
	return within(path, fieldpath.Of("type")) || len(path) > 1 && path[0].Key == "metadata" && path[1].Key != "annotations"
}

// hiddenOf returns where an Object's resource has secrets: its kind's, and those patched in from a Secret.
func hiddenOf(f objectFields, o *object.Object) hidden {
	return append(hiddenIn(o), f.fromSecrets()...)
}

// manifestOf returns what an Object declares, with whatever patches it has been given the values of.
func manifestOf(r executors.Resource[objectFields]) (*object.Object, error) {
	manifest, group := &object.Object{Object: map[string]any{}}, objectGroup
	if r.Want.Manifest != nil {
		manifest.Object = runtime.DeepCopyJSON(r.Want.Manifest)
	}
	if r.Namespace != "" {
		group = namespacedGroup(group)
	}
	for i, ref := range r.Want.References {
		if ref.PatchesFrom == nil || r.Inputs == nil {
			continue
		}
		path, err := ref.target()
		if err == nil {
			err = path.Set(manifest.Object, runtime.DeepCopyJSONValue(r.Inputs[ref.PatchesFrom.input(group, ref.PatchesFrom.FieldPath)]))
		}
		if err != nil {
			return manifest, invalidf("spec.references[%d].toFieldPath: %v", i, err)
		}
	}
	manifest = declarable(manifest)
	manifest.SetName(cmp.Or(manifest.GetName(), r.Name))
	manifest.SetNamespace(cmp.Or(manifest.GetNamespace(), r.Namespace))
	if mark := r.Want.mark(); mark != "" {
		object.Set(manifest, mark, "metadata", "annotations", executors.OwnerTag)
	}
	if strings.Contains(manifest.GetName()+manifest.GetNamespace()+manifest.GetKind(), "/") || strings.Contains(manifest.GetKind(), ".") {
		return manifest, invalidf("spec.forProvider.manifest cannot have a slash in its name, namespace or kind, nor a dot in its kind")
	}
	return manifest, foldStringData(manifest)
}

// foldStringData does what the cluster would. Left to it, a key that has left stringData would stay in data.
func foldStringData(o *object.Object) error {
	if addressOf(o).GroupKind != object.SecretKind {
		return nil
	}
	for key, value := range object.Map(o, "stringData") {
		text, isText := value.(string)
		if !isText {
			return invalidf("the Secret's stringData[%.80s] must be text; put it in quotes", key)
		}
		object.Set(o, base64.StdEncoding.EncodeToString([]byte(text)), "data", key)
	}
	delete(o.Object, "stringData")
	return nil
}
