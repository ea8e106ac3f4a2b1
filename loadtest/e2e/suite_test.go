package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/kedge/kedge/drift"
	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/executors/aws"
	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/loadtest/sandbox"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services"
)

// edits changes fields of each kind's example. A Bucket has only tags to change.
var edits = map[string]string{
	"VPC":            `enableDnsHostnames: false`,
	"Subnet":         `mapPublicIpOnLaunch: true`,
	"SecurityGroup":  `ingress: [{protocol: tcp, fromPort: 6432, toPort: 6432, cidrBlocks: [10.42.0.0/16]}]`,
	"Instance":       `{instanceClass: db.t4g.small, allocatedStorage: 30}`,
	"RDSInstance":    `dbInstanceClass: db.t4g.small`,
	"SubnetGroup":    `description: Edited`,
	"ParameterGroup": `parameter: [{name: log_min_duration_statement, value: "250"}]`,
	"Queue":          `visibilityTimeoutSeconds: 45`,
	"Zone":           `comment: Edited`,
	"Record":         `{ttl: 60, records: [192.0.2.99]}`,
	"Role":           `{description: Edited, maxSessionDuration: 7200}`,
	"Bucket":         `{}`,
}

// target is a cloud that the provider suite runs on.
type target struct {
	url string
	// cannotUpdate names the kinds whose update call the cloud gets wrong.
	cannotUpdate []string
	// afterDelete lets the names of deleted resources be used again.
	afterDelete func()
}

func TestProviderSuiteOnSandbox(t *testing.T) {
	t.Parallel()
	runProviderSuite(t, func(t *testing.T) target {
		c := newCloud(t, sandbox.Options{PageSize: 2, ProvisionTime: 100 * time.Millisecond})
		return target{url: c.url, afterDelete: func() { c.ahead.Add(int64(time.Minute)) }}
	})
}

// runProviderSuite takes the example of every kind through its whole life.
func runProviderSuite(t *testing.T, start func(*testing.T) target) {
	for _, scope := range []string{"cluster", "namespaced"} {
		t.Run(scope, func(t *testing.T) {
			t.Parallel()
			on := start(t)
			s := &suite{target: on, server: startServer(t, func(c *services.Config) { c.SweepInterval = time.Second })}
			s.load(scope == "namespaced")
			s.apply(account(on.url))
			runStages(t, &s.user, []stage{
				{"create", s.create}, {"a second reconcile changes nothing", s.reconcileAgain}, {"sweeps find nothing", s.sweepAtRest},
				{"update", s.update}, {"tags", s.retag}, {"repair", s.repair}, {"orphan and adopt", s.adopt},
				{"recreate", s.recreate}, {"delete", s.deleteAll},
			})
		})
	}
}

type suite struct {
	*server
	target
	objects []*object.Object
	kinds   map[string]executors.Kind
	session *executors.Session
}

func (s *suite) load(namespaced bool) {
	provider := aws.Provider()
	s.kinds = map[string]executors.Kind{}
	for _, kind := range provider.Kinds {
		if kind.Schema.Namespaced == namespaced {
			s.kinds[kind.Schema.Kind] = kind
		}
	}
	covered := map[string]bool{}
	for _, document := range must(manifest.Load([]string{"../../examples/aws"}, nil)) {
		o := document.Object
		kind, served := s.kinds[o.GetKind()]
		if !served {
			continue
		}
		if namespaced {
			o.SetGroupVersionKind(kind.Schema.Storage())
			o.SetNamespace("default")
		}
		s.objects, covered[o.GetKind()] = append(s.objects, o), edits[o.GetKind()] != ""
	}
	for name := range s.kinds {
		if !covered[name] {
			s.t.Fatalf("%s needs an example in examples/aws and an entry in edits", name)
		}
	}
	s.session = must(provider.Connect(s.t.Context(), executors.Config{
		Kind: provider.Configs[0].GroupKind(), Agent: "meddler",
		Spec: fmt.Appendf(nil, `{"credentials": {"source": "Secret", "secretRef": {"namespace": "n", "name": "n", "key": "k"}},
			"region": "us-east-1", "endpoint": {"url": {"type": "Static", "static": %q}}}`, s.url),
		Secret: func(context.Context, schemas.SecretKeyRef) ([]byte, error) {
			return []byte("[default]\naws_access_key_id = meddler\naws_secret_access_key = meddler\n"), nil
		},
		Transport: func(ctx context.Context, _ executors.Request, send func(context.Context) (string, error)) error {
			_, err := send(ctx)
			return err
		},
	}))
}

// applyAll edits every manifest, applies them and waits for them to settle.
func (s *suite) applyAll(edit func(o *object.Object)) {
	s.t.Helper()
	var manifests []string
	for _, o := range s.objects {
		edit(o)
		manifests = append(manifests, string(must(json.Marshal(o))))
	}
	s.apply(manifests...)
	for _, o := range s.objects {
		s.settled(nameOf(o))
	}
}

// direct is a resource as a client other than kedge's executor reaches it.
type direct struct {
	executors.Kind
	client   any
	resource executors.Resource[executors.Fields]
}

func (s *suite) direct(o *object.Object) direct {
	d := direct{Kind: s.kinds[o.GetKind()], client: s.session.Client(region)}
	if d.Global {
		d.client = s.session.Client("")
	}
	stored := s.settled(nameOf(o))
	d.resource = executors.Resource[executors.Fields]{
		Name: o.GetName(), ID: object.Annotation(stored, object.ExternalNameAnnotation), Want: d.Schema.Parameters(o),
	}
	if identifier := object.String(stored, "status", "atProvider", "identifier"); identifier != "" {
		d.resource.ID = identifier // moto gives every database the same resource id
	}
	return d
}

func (d direct) read() *executors.Observation[executors.Fields] {
	return must(d.Read(context.Background(), d.client, d.resource))
}

// differences compares the cloud with the manifest.
func (d direct) differences() []drift.Change {
	want, have := d.resource.Want, d.read().State
	d.Normalize(&want, &have)
	return drift.Diff(d.Schema.Fields, want, have)
}

func (s *suite) expectCloudAsDeclared() {
	s.t.Helper()
	for _, o := range s.objects {
		expect(s.t, "how the cloud differs from "+nameOf(o), s.direct(o).differences(), "[]")
	}
}

func (s *suite) create() {
	s.applyAll(func(*object.Object) {})
	s.expectCloudAsDeclared()
}

// reconcileAgain lifts a pause, which makes the executor read and plan from the start.
func (s *suite) reconcileAgain() {
	before := s.mutations()
	for _, o := range s.objects {
		paused := o.DeepCopy()
		paused.SetAnnotations(map[string]string{object.PausedAnnotation: "true"})
		s.apply(string(must(json.Marshal(paused))))
		s.shows(nameOf(o), "paused")
	}
	reads := len(s.spans.Ended())
	s.applyAll(func(*object.Object) {})
	if len(s.spans.Ended()) < reads+2*len(s.objects) {
		s.t.Error("the resources were not read again")
	}
	expect(s.t, "mutations", s.mutations(), before)
}

// sweepAtRest holds each kind's list call to its read: any difference would wake the executor.
func (s *suite) sweepAtRest() {
	kinds := slices.Collect(maps.Keys(s.kinds))
	s.afterSweeps(kinds...)
	before := s.spansNamed("reconcile ")
	s.afterSweeps(kinds...)
	expect(s.t, "reconciles", s.spansNamed("reconcile "), before)
	for _, o := range s.objects {
		expect(s.t, "drift of "+nameOf(o), s.drifts(nameOf(o)), "[]")
	}
}

func (s *suite) editOf(o *object.Object) (fields map[string]any) {
	if !slices.Contains(s.cannotUpdate, o.GetKind()) {
		if err := yaml.Unmarshal([]byte(edits[o.GetKind()]), &fields); err != nil {
			s.t.Fatal(err)
		}
	}
	return fields
}

func (s *suite) update() {
	s.applyAll(func(o *object.Object) { maps.Copy(object.Map(o, "spec", "forProvider"), s.editOf(o)) })
	s.expectCloudAsDeclared()
	for _, o := range s.objects {
		expect(s.t, "drift from an edit of "+nameOf(o), s.drifts(nameOf(o)), "[]")
	}
}

func (s *suite) retag() {
	s.applyAll(func(o *object.Object) {
		switch object.Value(o, "spec", "forProvider", "tags").(type) {
		case map[string]any:
			object.Set(o, map[string]any{"stage": "live"}, "spec", "forProvider", "tags")
		case []any:
			object.Set(o, []any{map[string]any{"key": "stage", "value": "live"}}, "spec", "forProvider", "tags")
		}
	})
	for _, o := range s.objects {
		if d := s.direct(o); d.Tag != nil {
			tags := drift.Tags(d.read().State)
			if tags["stage"] != "live" || tags["team"] != "" || tags[executors.OwnerTag] == "" {
				s.t.Errorf("%s has tags %v, want stage and the owner, and no team", nameOf(o), tags)
			}
		}
	}
}

// repair puts each example's first values, and another value for its tag, back in the cloud.
func (s *suite) repair() {
	originals := map[string]map[string]any{}
	for _, document := range must(manifest.Load([]string{"../../examples/aws"}, nil)) {
		originals[document.Object.GetKind()+document.Object.GetName()] = object.Map(document.Object, "spec", "forProvider")
	}
	meddle := func(nth int, applies func(*object.Object) bool, change func(*object.Object, direct, executors.Fields) error) {
		changed := slices.DeleteFunc(slices.Clone(s.objects), func(o *object.Object) bool { return !applies(o) })
		before := map[*object.Object]int{}
		for _, o := range changed {
			d := s.direct(o)
			found := d.read()
			d.resource.ID, before[o] = found.ID, len(s.drifts(nameOf(o)))
			if err := change(o, d, found.State); err != nil {
				s.t.Fatalf("meddle with %s: %v", nameOf(o), err)
			}
		}
		for _, o := range changed {
			eventually(s.t, fmt.Sprintf("repair %d of %s", nth, nameOf(o)), func() error {
				records := s.drifts(nameOf(o))
				if len(records) == before[o] || records[0].Status != drift.Repaired {
					return fmt.Errorf("its records are %+v", records)
				}
				return equal(s.direct(o).differences(), "[]")
			})
		}
	}
	meddle(1, func(o *object.Object) bool { return len(s.editOf(o)) > 0 }, func(o *object.Object, d direct, have executors.Fields) error {
		fields := slices.Collect(maps.Keys(s.editOf(o)))
		fields = slices.DeleteFunc(fields, func(name string) bool { return name == "allocatedStorage" }) // a disk cannot shrink
		d.resource.Want = maps.Clone(have)
		for _, name := range fields {
			d.resource.Want[name] = originals[o.GetKind()+o.GetName()][name]
		}
		return d.Update(s.t.Context(), d.client, d.resource, have, fields)
	})
	meddle(2, func(o *object.Object) bool { return s.kinds[o.GetKind()].Tag != nil }, func(_ *object.Object, d direct, have executors.Fields) error {
		return d.Tag(s.t.Context(), d.client, d.resource, have, map[string]string{"stage": "meddled"}, nil)
	})
}

func (s *suite) deleteObjects() {
	for _, o := range s.objects {
		s.requestDeletion(nameOf(o))
	}
	for _, o := range s.objects {
		s.gone(nameOf(o))
	}
}

// adopt lets every resource go, and has an object of another name take it and give it back.
func (s *suite) adopt() {
	before := s.mutations()
	s.applyAll(func(o *object.Object) { object.Set(o, "Orphan", "spec", "deletionPolicy") })
	var heirs []*object.Object
	for _, o := range s.objects {
		heir := &object.Object{Object: map[string]any{"spec": map[string]any{"deletionPolicy": "Orphan", "forProvider": map[string]any{}}}}
		heir.SetGroupVersionKind(o.GroupVersionKind())
		heir.SetNamespace(o.GetNamespace())
		heir.SetName("heir-of-" + o.GetName())
		heir.SetAnnotations(map[string]string{object.ExternalNameAnnotation: s.direct(o).resource.ID})
		heirs = append(heirs, heir)
	}
	originals := s.objects
	s.deleteObjects()
	s.objects = heirs
	s.applyAll(func(*object.Object) {})
	s.deleteObjects()

	s.objects = originals
	s.applyAll(func(o *object.Object) {
		object.Set(o, "Delete", "spec", "deletionPolicy")
		if o.GetKind() == "Record" {
			// A record can bear no tag to be known by.
			object.Set(o, true, "spec", "forProvider", "allowOverwrite")
		}
	})
	expect(s.t, "mutations", s.mutations(), before)
}

// recreate deletes the resources that nothing else stands on.
func (s *suite) recreate() {
	before := map[*object.Object]int{}
	for _, o := range s.objects {
		if !slices.Contains(strings.Fields("Instance RDSInstance Queue Record Role Bucket"), o.GetKind()) {
			continue
		}
		d := s.direct(o)
		found := d.read()
		d.resource.ID, before[o] = found.ID, len(s.drifts(nameOf(o)))
		if err := d.Delete(s.t.Context(), d.client, d.resource, found.State); err != nil {
			s.t.Fatal(err)
		}
		s.afterDelete()
	}
	for o, earlier := range before {
		record := s.drift(nameOf(o), earlier+1, drift.Repaired)
		expect(s.t, "the drift of "+nameOf(o), record.Fields[0].Field, drift.Existence)
	}
	s.expectCloudAsDeclared()
}

func (s *suite) deleteAll() {
	var resources []direct
	for _, o := range s.objects {
		resources = append(resources, s.direct(o))
	}
	s.deleteObjects()
	for _, d := range resources {
		if d.read() != nil {
			s.t.Errorf("%s %s is still in the cloud", d.Schema.Kind, d.resource.ID)
		}
	}
}
