package kubernetes

import (
	"cmp"
	"context"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/object"
)

// document is a JSON object whose whole numbers stay whole.
type document map[string]any

func (d *document) UnmarshalJSON(text []byte) error {
	return kjson.Unmarshal(text, (*map[string]any)(d))
}

type objectFields struct {
	Manifest    document `json:"manifest,omitzero" kedge:"required"`
	Propagation string   `json:"deletionPropagationPolicy,omitzero" kedge:"option" enum:"Orphan,Background,Foreground"`

	References        []reference `json:"references,omitzero" kedge:"option"`
	Readiness         readiness   `json:"readiness,omitzero" kedge:"option"`
	ConnectionDetails []detail    `json:"connectionDetails,omitzero" kedge:"option"`
	// Watch changes nothing, since every Object is watched.
	Watch            *bool  `json:"watch,omitzero" kedge:"option"`
	ManagementPolicy string `json:"managementPolicy,omitzero" kedge:"option" enum:"Default,ObserveCreateUpdate,ObserveDelete,Observe"`
	policies

	Status   string            `json:"status,omitzero" kedge:"output"`
	Stamps   map[string]string `json:"stamps,omitempty" kedge:"output"`
	Withheld withheld          `json:"hiddenFields,omitempty" kedge:"output"`
	ownership
}

func objectKind(group string) executors.Kind {
	described := managedSchema(group, "Object", objectResource, "v1alpha2", "v1alpha1")
	described.ManifestAt = "manifest"
	described.Beside = []string{"references", "readiness", "connectionDetails", "watch", "managementPolicy", "managementPolicies"}
	return executors.Define(executors.Definition[*cluster, objectFields]{
		Schema: described, Global: true, NameInID: true, Consistency: consistency, ListBatch: listBatch, SweepCost: "1 call for each",
		Calls: []string{"kubernetes:get", "kubernetes:watch", "kubernetes:dry-run", "kubernetes:patch", "kubernetes:delete"},
		ID: func(r executors.Resource[objectFields]) string {
			manifest, _ := manifestOf(r)
			return addressOf(manifest).String()
		},
		Inputs:     func(want objectFields) []executors.Input { return want.inputs(group) },
		Overwrites: func(want objectFields) bool { return want.harmless() || want.ManagementPolicy == "Observe" },
		Read:       readObject, List: readingEach(readObject),
		Create: createObject, Update: updateObject, Delete: deleteObject, Tag: markedOnWrite[objectFields],
	})
}

// managerOf is each Object's own, so that one which only observes is not told that it would remove another's fields.
func managerOf(r executors.Resource[objectFields]) string { return managerPrefix + r.Owner }

func readObject(ctx context.Context, c *cluster, r executors.Resource[objectFields]) (*executors.Observation[objectFields], error) {
	manifest, err := manifestOf(r)
	// A sweep and a deletion need only the resource, whatever is wrong with the spec.
	compares := r.Inputs != nil
	if err = cmp.Or(err, r.Want.Readiness.check()); err != nil && compares {
		return nil, err
	}
	found := newSurvey()
	live, err := found.visit(ctx, c, parseAddress(r.ID), manifest.GroupVersionKind().Version, true)
	if live == nil {
		return nil, err
	}
	var last *object.Object
	if r.Last != nil {
		last = &object.Object{Object: r.Last.Manifest}
	}
	fields, compared := withheldOf(r, live), &executors.Comparison{}
	if compares && !object.Deleting(live) {
		secret := fields.hiddenIn(live)
		if compared.Differences, err = compareObject(ctx, c, managerOf(r), secret, manifest, live, last); err != nil {
			return nil, append(secret.secretsOf(manifest), secret.secretsOf(live)...).hideIn(err)
		}
		fields = fields.after(compared.Differences, r.Want.fromSecrets())
	}
	secret := fields.hiddenIn(live)
	found.unready = r.Want.Readiness.obstacle(ctx, secret.strip(live))
	for _, d := range r.Want.ConnectionDetails {
		if err := found.take(ctx, c, d, cmp.Or(live.GetNamespace(), r.Namespace), nil); err != nil {
			return nil, err
		}
	}
	o := &executors.Observation[objectFields]{
		ID: addressOf(live).String(), ExternalName: live.GetName(), Aliases: found.aliases, Connection: found.connection, Compared: compared,
		State: objectFields{
			Manifest: secret.shown(live).Object, Status: found.unready, Stamps: found.stamps, Withheld: fields,
			ownership: ownedBy(object.Annotation(live, executors.OwnerTag), r.Want.ownership, last != nil && last.GetUID() != live.GetUID()),
		},
	}
	switch {
	case object.Deleting(live):
		o.Phase, o.Detail = executors.Deleting, "terminating"
	case found.unready != "":
		o.Phase = executors.Unavailable
	}
	return o, nil
}

func compareObject(ctx context.Context, c *cluster, manager string, secret hidden, manifest, live, last *object.Object) ([]executors.Difference, error) {
	if live.GetNamespace() == "" {
		manifest.SetNamespace("")
	}
	if declared, actual := addressOf(manifest), addressOf(live); declared != actual {
		return []executors.Difference{{Field: "manifest", Declared: declared.String(), Actual: actual.String(), Immutable: true, Edited: true}}, nil
	}
	predicted, refusal, err := c.predict(ctx, manifest, live, manager)
	if err != nil {
		return nil, err
	}
	differences := explain(secret, predicted, live, last)
	if len(differences) == 0 && refusal != nil && !apierrors.IsForbidden(refusal) {
		// The guess cannot see what is wrong, and the update will show it.
		differences = []executors.Difference{{Field: "manifest", Edited: true}}
	}
	return differences, nil
}

// explain tells drift from edits by the object as it was last shown, which may be nil.
func explain(secret hidden, predicted, live, last *object.Object) (differences []executors.Difference) {
	shown := secret.shown(live)
	for _, path := range differing(predicted, live) {
		one := executors.Difference{Field: dotted("manifest", path), Declared: secret.value(predicted, path), Actual: secret.value(live, path), Edited: true}
		switch {
		case last == nil:
		case secret.covers(path) || valueAt(shown, path[:1]) == nil && valueAt(live, path[:1]) != nil:
			// No earlier value is kept, so any write since then is taken for the cause.
			one.Moved = stampOf(last) != stampOf(shown)
			one.Edited = !one.Moved
		default:
			one.Moved = !reflect.DeepEqual(valueAt(last, path), valueAt(shown, path))
			one.Edited = !reflect.DeepEqual(valueAt(last, path), valueAt(secret.strip(predicted), path))
		}
		differences = append(differences, one)
	}
	return differences
}

func createObject(ctx context.Context, c *cluster, r executors.Resource[objectFields]) (string, error) {
	manifest, err := manifestOf(r)
	if err != nil {
		return "", err
	}
	made, err := c.create(ctx, manifest, managerOf(r))
	if err != nil {
		return "", hiddenOf(r.Want, manifest).secretsOf(manifest).hideIn(err)
	}
	return addressOf(made).String(), nil
}

func updateObject(ctx context.Context, c *cluster, r executors.Resource[objectFields], have objectFields, _ []string) error {
	manifest, err := manifestOf(r)
	if err != nil {
		return err
	}
	_, live, err := c.get(ctx, parseAddress(r.ID), manifest.GroupVersionKind().Version)
	if err != nil {
		return err
	}
	if live == nil || live.GetUID() != (&object.Object{Object: have.Manifest}).GetUID() {
		return &executors.Error{Class: executors.Busy, Message: "it has been deleted since it was read"}
	}
	secret := have.Withheld.hiddenIn(manifest)
	return append(secret.secretsOf(manifest), secret.secretsOf(live)...).hideIn(c.change(ctx, manifest, live, managerOf(r), "manifest", r.Differing))
}

func deleteObject(ctx context.Context, c *cluster, r executors.Resource[objectFields], have objectFields) error {
	seen := &object.Object{Object: have.Manifest}
	p, err := c.locate(ctx, parseAddress(r.ID), seen.GroupVersionKind().Version)
	if p == nil {
		return err
	}
	err = c.at(*p).Delete(ctx, p.name, metav1.DeleteOptions{
		Preconditions:     &metav1.Preconditions{UID: new(seen.GetUID())},
		PropagationPolicy: new(cmp.Or(metav1.DeletionPropagation(r.Want.Propagation), metav1.DeletePropagationBackground)),
	})
	if isAbsent(err) {
		return nil
	}
	return classify(err)
}
