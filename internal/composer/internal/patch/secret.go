package patch

import (
	"cmp"
	"encoding/base64"

	"github.com/kedge/kedge/internal/composer/internal/pipeline"
	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/object"
)

type secretSpec struct {
	Name      string      `json:"name"`
	Namespace string      `json:"namespace"`
	Patches   []patchSpec `json:"patches"`
}

// secret says where the connection details of a Crossplane 2 composite go. Such a composite has
// no connection secret of its own, so the function composes one.
type secret struct {
	at              fieldpath.Path
	name, namespace string
	patches         []*patch
}

func (c *compiler) secret(spec secretSpec, at fieldpath.Path) *secret {
	patches := c.patches(spec.Patches, secretRoutes, at.Child("patches"))
	for _, patch := range patches {
		if target := patch.target.String(); target != "name" && target != "namespace" {
			c.found.Fail(patch.at.Child("toFieldPath"), "must be name or namespace")
		}
	}
	return &secret{at: at, name: spec.Name, namespace: spec.Namespace, patches: patches}
}

func (r *pass) publishDetails() error {
	owner := &object.Object{Object: r.state.Composite}
	if r.secret == nil || object.Value(owner, "spec", "crossplane") == nil || len(r.state.Connection) == 0 {
		return nil
	}
	metadata := r.secret.location(owner)
	r.to[composed] = metadata
	if err := r.applyAll(r.secret.patches); err != nil {
		return err
	}
	for _, value := range metadata {
		if _, ok := value.(string); !ok {
			return r.failure(r.secret.at, "the connection secret's name and namespace must be strings; add a convert transform")
		}
	}
	data := make(map[string]any, len(r.state.Connection))
	for name, value := range r.state.Connection {
		data[name] = base64.StdEncoding.EncodeToString(value)
	}
	r.state.Desired[owner.GetName()+"-connection-secret"] = &pipeline.Resource{Readiness: pipeline.Ready, Fields: map[string]any{
		"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "type": "connection.crossplane.io/v1alpha1", "data": data,
	}}
	return nil
}

// location returns the Secret's metadata before patches. The composite's own wish comes first,
// which its XRD may allow for, then the step's input.
func (s *secret) location(owner *object.Object) map[string]any {
	name := object.String(owner, "spec", "writeConnectionSecretToRef", "name")
	namespace := object.String(owner, "spec", "writeConnectionSecretToRef", "namespace")
	if name == "" {
		name, namespace = s.name, s.namespace
	}
	metadata := map[string]any{"name": cmp.Or(name, owner.GetName()+"-connection")}
	if namespace = cmp.Or(namespace, owner.GetNamespace()); namespace != "" {
		metadata["namespace"] = namespace
	}
	return metadata
}
