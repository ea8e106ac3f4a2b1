package kubernetes

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/object"
)

// detail is one connection detail, from a field of any object in the cluster.
type detail struct {
	APIVersion string `json:"apiVersion" kedge:"required"`
	Kind       string `json:"kind" kedge:"required"`
	Namespace  string `json:"namespace,omitzero"`
	Name       string `json:"name" kedge:"required"`
	FieldPath  string `json:"fieldPath" kedge:"required"`
	Key        string `json:"toConnectionSecretKey" kedge:"required"`
}

// survey gathers what a read finds beside the resource itself.
type survey struct {
	// stamps, by address, are in the state so that a sweep notices a change to any of those objects.
	stamps     map[string]string
	aliases    []string
	connection map[string]string
	// unready says why the resource cannot be used yet, if it cannot.
	unready string
}

func newSurvey() *survey {
	return &survey{stamps: map[string]string{}, connection: map[string]string{}}
}

// visit gets an object, and follows it whether or not it exists.
func (s *survey) visit(ctx context.Context, c *cluster, at address, version string, whole bool) (*object.Object, error) {
	p, live, err := c.get(ctx, at, version)
	if p == nil || err != nil {
		return nil, err
	}
	var found metav1.Object
	if live != nil {
		found = live
	}
	s.aliases = append(s.aliases, c.follow(ctx, *p, found, whole))
	return live, nil
}

// take reads a detail. check, if given, returns why its object may not be used. What is wrong with
// a detail leaves the resource unready, and must not hold up its repair or its deletion.
func (s *survey) take(ctx context.Context, c *cluster, d detail, namespace string, check func(*object.Object) string) error {
	kind := schema.FromAPIVersionAndKind(d.APIVersion, d.Kind)
	at := address{kind.GroupKind(), cmp.Or(d.Namespace, namespace), d.Name}
	live, err := s.visit(ctx, c, at, kind.Version, true)
	var obstacle string
	switch {
	case err != nil && (executors.AsError(err).Class == executors.Refused || executors.AsError(err).Class == executors.Invalid):
		obstacle = "cannot be read: " + executors.AsError(err).Message
	case err != nil:
		return err
	case live == nil:
		obstacle = "does not exist"
	case check != nil:
		obstacle = check(live)
	}
	if obstacle == "" {
		s.stamps["connectionDetails: "+addressOf(live).String()] = live.GetResourceVersion()
		s.connection[d.Key], obstacle = d.valueIn(live)
	}
	if obstacle != "" {
		s.unready = cmp.Or(s.unready, fmt.Sprintf("lacking the connection detail %q, since %s %s", d.Key, at, obstacle))
	}
	return nil
}

func (d detail) valueIn(o *object.Object) (text, obstacle string) {
	path, err := fieldpath.Parse(d.FieldPath)
	if err != nil {
		return "", fmt.Sprintf("can have no field %.200q: %v", d.FieldPath, err)
	}
	value := valueAt(o, path)
	text, isText := value.(string)
	switch {
	case value == nil:
		return "", "has no value at " + path.String()
	case !isText:
		return encode(value), ""
	case addressOf(o).GroupKind == object.SecretKind && within(path, fieldpath.Of("data")):
		plain, _ := base64.StdEncoding.DecodeString(text)
		return string(plain), ""
	}
	return text, ""
}
