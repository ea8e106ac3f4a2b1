package gate

import (
	"encoding/json"
	"fmt"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
)

// MaxBodyBytes bounds a request's body. It leaves room for one stored object in a wordy encoding.
const MaxBodyBytes = 3 << 20

// maxObjectBytes spares the field manager an object that the store would refuse anyway.
const maxObjectBytes = 1 << 20

// ManifestName stands for the file in the errors of ParseOne.
const ManifestName = "manifest"

// ParseOne reads YAML or JSON that holds exactly one object. Its errors never quote a value.
func ParseOne(data []byte) (manifest.Document, error) {
	documents, err := manifest.ParseUpTo(manifest.MaxObjectValues, ManifestName, data)
	if err != nil {
		return manifest.Document{}, err
	}
	if len(documents) != 1 {
		return manifest.Document{}, fmt.Errorf("the manifest holds %d objects; send exactly one at a time", len(documents))
	}
	if encoded, err := json.Marshal(documents[0].Object.Object); err != nil || len(encoded) > maxObjectBytes {
		return manifest.Document{}, fmt.Errorf("the object is %w", store.ErrTooLarge)
	}
	return documents[0], nil
}

// CheckKey refuses, with model.Problems, a key that no object can have. Keys become NATS
// subjects, and an overlong subject would cost the whole process its connection.
func CheckKey(key store.Key) error {
	var problems model.Problems
	switch {
	case key.Name == "":
		problems = append(problems, model.Problem{Field: "metadata.name", Message: "is required; add it"})
	case key.Group == rbacv1.GroupName && object.IsRBACName(key.Name):
	case len(validation.IsDNS1123Subdomain(key.Name)) > 0:
		problems = append(problems, model.Problem{Field: "metadata.name", Message: fmt.Sprintf(
			"%.80q is not valid: use at most 253 lower-case letters, digits, '-' and '.', with a letter or digit at each end", key.Name)})
	}
	if key.Namespace != "" && len(validation.IsDNS1123Label(key.Namespace)) > 0 {
		problems = append(problems, model.Problem{Field: "metadata.namespace", Message: fmt.Sprintf(
			"%.80q is not valid: use at most 63 lower-case letters, digits and '-', with a letter or digit at each end", key.Namespace)})
	}
	if problems == nil {
		return nil
	}
	return problems
}
