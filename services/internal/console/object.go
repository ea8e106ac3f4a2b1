package console

import (
	"cmp"
	"encoding/json"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/kedge/kedge/internal/client"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/lineage"
	"github.com/kedge/kedge/internal/mask"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
)

const summaryEvents = 12

var holdKind = schema.GroupKind{Group: "kedge.io", Kind: "Hold"}

type objectData struct {
	insight.Detail
	Tab        string
	Conditions []object.Condition
	// Reconciled is false for settings such as a ProviderConfig, whose spec is not shown.
	Reconciled, Managed bool
	Tree                branch
	// Cause is the object that holds the tree up, if one does.
	Cause *branch
	Holds []drift.Hold
	// Declared are the Fields that the spec gives or that differ, and Reported the rest.
	Declared, Reported []insight.Comparison
	Versions           []version
	Passes             []insight.Reconcile
}

// branch is one object of a tree, with nothing of its content.
type branch struct {
	object.Standing
	Key      store.Key
	URL      string
	Alarms   []string
	IsCause  bool
	Children []branch
}

type version struct {
	insight.Version
	YAML string
}

// locate finds an object that may have a page.
func locate(v *visit, key store.Key) (*lineage.Server, client.Ref, error) {
	if key.GroupKind() == object.SecretKind {
		return nil, client.Ref{}, missing("The console does not show Secrets.")
	}
	server, err := lineage.Connect(v.Context(), v.api)
	if err != nil {
		return nil, client.Ref{}, err
	}
	resource := server.Resources.Kind(key.GroupKind())
	if resource == nil || key.Name == "" || !nameable(key.Name) || !nameable(key.Namespace) || resource.Namespaced != (key.Namespace != "") {
		return nil, client.Ref{}, absent(key)
	}
	return server, resource.Ref(key.Namespace, key.Name), nil
}

func absent(key store.Key) error {
	return missing("There is no " + key.String() + ". It may have been deleted, or not made yet.")
}

func objectPage(v *visit) (page, error) {
	ctx, key := v.Context(), store.NewKey(schema.ParseGroupKind(v.PathValue("kind")), v.PathValue("namespace"), v.PathValue("name"))
	server, ref, err := locate(v, key)
	if err != nil {
		return page{}, err
	}
	tree, err := server.ReadTree(ctx, ref)
	if err != nil {
		return page{}, err
	}
	if tree.Object == nil {
		return page{}, absent(key)
	}
	data := objectData{Conditions: object.Conditions(tree.Object), Reconciled: ref.Resource.Reconciled(), Managed: ref.Resource.Is(schemas.Managed)}
	if data.Detail, err = server.Detail(ctx, ref); err != nil {
		return page{}, err
	}
	data.takeTree(tree)
	data.takeFields()
	if data.Reconciled {
		if data.Holds, err = holdsAround(v, server, tree, data.Parent, data.Root); err != nil {
			return page{}, err
		}
	}
	switch tab := v.URL.Query().Get("tab"); {
	case tab == "history" && data.Reconciled:
		data.Tab = tab
		data.Versions, err = versionsOf(v, ref)
	case tab == "reconciles" && data.Reconciled:
		data.Tab = tab
		if data.Passes, err = server.Reconciles(ctx, ref); apierrors.IsNotFound(err) {
			err = nil
		}
	case tab == "events":
		data.Tab = tab
	default:
		data.Events = data.Events[:min(len(data.Events), summaryEvents)]
	}
	return page{Template: "object", Title: key.Kind + " " + key.Name, Section: "search", Data: data}, err
}

func keyOfNode(n *lineage.Node) store.Key {
	return store.NewKey(n.Resource.GroupKind(), n.Namespace, n.Name)
}

func (d *objectData) takeTree(tree *lineage.Node) {
	cause := tree.RootCause()
	var grow func(*lineage.Node) branch
	grow = func(n *lineage.Node) branch {
		b := branch{Standing: n.OwnState(), Key: keyOfNode(n), IsCause: n == cause}
		if n.Object != nil {
			b.URL = objectURL(b.Key)
		}
		for _, alarm := range object.Alarms {
			if n.Shows(alarm) {
				b.Alarms = append(b.Alarms, alarm)
			}
		}
		for _, child := range n.Children {
			b.Children = append(b.Children, grow(child))
		}
		if b.IsCause {
			d.Cause = &branch{Standing: n.State(), Key: b.Key, URL: b.URL}
		}
		return b
	}
	d.Tree = grow(tree)
}

func (d *objectData) takeFields() {
	for _, field := range d.Fields {
		if field.Differs || field.Declared != nil {
			d.Declared = append(d.Declared, field)
		} else {
			d.Reported = append(d.Reported, field)
		}
	}
}

// Failed reports whether the object is failing, rather than on its way.
func (b branch) Failed() bool { return b.Level >= object.Failing }

// holdsAround returns the holds in force on a tree's objects, and on those above it.
func holdsAround(v *visit, server *lineage.Server, tree *lineage.Node, keys ...store.Key) (holds []drift.Hold, err error) {
	resource := server.Resources.Kind(holdKind)
	if resource == nil {
		return nil, nil
	}
	for _, n := range tree.BottomUp() {
		keys = append(keys, keyOfNode(n))
	}
	listing, err := server.List(v.Context(), client.Query{Ref: resource.Ref("", "")})
	if apierrors.IsForbidden(err) { // holds are an administrator's; a held resource's own status says so
		return nil, nil
	}
	for _, item := range listing.Items {
		if hold, err := object.Decode[drift.Hold](item.Object, "spec"); err == nil && hold.Until.After(v.now) && slices.Contains(keys, store.Key(hold.Target)) {
			holds = append(holds, hold)
		}
	}
	return holds, err
}

func versionsOf(v *visit, ref client.Ref) (versions []version, err error) {
	history, err := v.api.History(v.Context(), ref)
	for _, one := range history {
		var spec any
		if err := json.Unmarshal(one.Spec, &spec); err != nil {
			return nil, err
		}
		text, err := yaml.Marshal(map[string]any{"spec": mask.Value("", spec)})
		if err != nil {
			return nil, err
		}
		one.By = cmp.Or(one.By, "kedge")
		versions = append(versions, version{one, string(text)})
	}
	return versions, err
}
