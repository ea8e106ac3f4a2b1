package suite

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
)

// life is one run of the suite.
type life struct {
	*Kedge
	cloud    Cloud
	account  Account
	examples []*example
}

// example is one manifest as it stands in the run.
type example struct {
	*object.Object
	Case
	kind executors.Kind
	// first are its parameters as written, and edit those that the update gives it.
	first, edit executors.Fields
}

func (e *example) String() string { return Name(e.kind.Schema) + " " + e.GetName() }

type stage struct {
	name string
	run  func()
}

func (s *life) stages() []stage {
	return []stage{
		{"create", s.create}, {"a second reconcile changes nothing", s.reconcileAgain}, {"sweeps find nothing", s.sweepAtRest},
		{"update", s.update}, {"tags", s.retag}, {"repair", s.repair}, {"orphan and adopt", s.adopt},
		{"recreate", s.recreate}, {"delete", s.deleteAll},
	}
}

func (s *life) load(ground string, namespaced bool) {
	for _, o := range s.cloud.examples(s.T, chosenFiles()) {
		kind, served := s.kindOf(o)
		if !served {
			s.Apply(inScope(o, namespaced))
			continue
		}
		e := &example{Object: o, kind: kind}
		var special bool
		if e.Case, special = s.cloud.Cases[Name(kind.Schema)+"/"+o.GetName()]; !special {
			e.Case = s.cloud.Cases[Name(kind.Schema)]
		}
		model.Convert(&kind.Schema, o, kind.Schema.Storage().Version)
		if namespaced {
			if e.kind, served = s.twinOf(kind); !served {
				continue
			}
			inScope(o, true).SetGroupVersionKind(e.kind.Schema.Storage())
		}
		if !slices.Contains(e.On, ground) {
			continue
		}
		if e.first = model.Parameters(&e.kind.Schema, o); !slices.Contains(e.NoEditOn, ground) {
			if err := yaml.Unmarshal([]byte(e.Edit), &e.edit); err != nil {
				s.T.Fatalf("the edit of %s: %v", e, err)
			}
		}
		s.examples = append(s.examples, e)
	}
}

// twinOf returns the namespaced kind whose group is a kind's own with ".m" in it.
func (s *life) twinOf(kind executors.Kind) (executors.Kind, bool) {
	for _, twin := range s.Provider.Kinds {
		if twin.Schema.Namespaced && twin.Schema.Kind == kind.Schema.Kind && strings.Replace(twin.Schema.Group, ".m.", ".", 1) == kind.Schema.Group {
			return twin, true
		}
	}
	return executors.Kind{}, false
}

// inScope moves an object, and the Secrets that it names, to the default namespace if asked.
func inScope(o *object.Object, namespaced bool) *object.Object {
	var move func(name string, value any)
	move = func(name string, value any) {
		fields, _ := value.(map[string]any)
		if strings.Contains(name, "Secret") && strings.HasSuffix(name, "Ref") {
			delete(fields, "namespace")
		}
		for name, inner := range fields {
			move(name, inner)
		}
	}
	if namespaced {
		move("", o.Object)
		o.SetNamespace(object.DefaultNamespace)
	}
	return o
}

func (s *life) objects() (objects []*object.Object) {
	for _, e := range s.examples {
		objects = append(objects, e.Object)
	}
	return objects
}

func (s *life) direct(e *example) *Direct { return s.directBy(e.Object, e.IDField) }

// applyAll edits every manifest, applies them and waits for them to settle.
func (s *life) applyAll(edit func(*example)) {
	s.T.Helper()
	for _, e := range s.examples {
		edit(e)
		s.Apply(e.Object)
	}
	for _, e := range s.examples {
		s.Settled(e.Object)
	}
}

func (s *life) expectCloudAsDeclared() {
	s.T.Helper()
	for _, e := range s.examples {
		if differences := s.direct(e).Differences(); len(differences) > 0 {
			s.T.Errorf("the cloud differs from %s: %+v", e, differences)
		}
	}
}

func (s *life) expectNoDrift() {
	s.T.Helper()
	for _, e := range s.examples {
		if records := s.Drifts(e.Object); len(records) > 0 {
			s.T.Errorf("%s has drift that no one caused: %+v", e, records[0].Fields)
		}
	}
}

func (s *life) expectNoMutationsSince(before []string) {
	s.T.Helper()
	if sent := s.Mutations()[len(before):]; len(sent) > 0 {
		s.T.Errorf("kedge sent %v", sent)
	}
}

func (s *life) create() {
	s.applyAll(func(*example) {})
	s.expectCloudAsDeclared()
}

// reconcileAgain lifts a pause, which makes the executor read and plan from the start.
func (s *life) reconcileAgain() {
	before := s.Mutations()
	for _, e := range s.examples {
		paused := e.DeepCopy()
		object.Set(paused, "true", "metadata", "annotations", object.PausedAnnotation)
		s.Apply(paused)
		s.Shows(paused, "paused")
	}
	spans := len(s.spans.Ended())
	s.applyAll(func(*example) {})
	if len(s.spans.Ended()) < spans+2*len(s.examples) {
		s.T.Error("the resources were not read again")
	}
	s.expectNoMutationsSince(before)
}

// sweepAtRest holds each kind's list call to its read: any difference would wake the executor.
func (s *life) sweepAtRest() {
	reconciles := func() map[string]int {
		counts := map[string]int{}
		for _, e := range s.examples {
			counts[e.GetKind()] = s.spansNamed("reconcile " + e.GetKind())
		}
		return counts
	}
	s.AfterSweeps(s.objects()...)
	before := reconciles()
	s.AfterSweeps(s.objects()...)
	for kind, count := range reconciles() {
		if count != before[kind] {
			s.T.Errorf("sweeps woke a %s, so its list and its read disagree", kind)
		}
	}
	s.expectNoDrift()
}

func (s *life) update() {
	s.applyAll(func(e *example) {
		for name, value := range e.edit {
			object.Set(e.Object, value, "spec", "forProvider", name)
		}
	})
	s.expectCloudAsDeclared()
	s.expectNoDrift()
}

func (s *life) retag() {
	s.applyAll(func(e *example) {
		if field := e.kind.Schema.Field(drift.TagsField); e.kind.Tag != nil {
			var tags any = map[string]any{"stage": "live"}
			if field.List {
				tags = []any{map[string]any{"key": "stage", "value": "live"}}
			}
			object.Set(e.Object, tags, tagsPath(e.kind)...)
		}
	})
	for _, e := range s.examples {
		if e.kind.Tag == nil {
			continue
		}
		if tags := drift.Tags(s.direct(e).Read().State); tags["stage"] != "live" || tags["team"] != "" || tags[executors.OwnerTag] == "" {
			s.T.Errorf("%s has tags %v, want stage and the owner, and no team", e, tags)
		}
	}
}

func tagsPath(kind executors.Kind) []string {
	if kind.Schema.TagsAt == "" {
		return []string{"spec", "forProvider", drift.TagsField}
	}
	return strings.Split("spec.forProvider."+kind.Schema.TagsAt, ".")
}

// repair puts each example's first values, and then another value for its tag, back in the cloud.
func (s *life) repair() {
	s.meddle(func(e *example, d *Direct) bool {
		first := executors.Fields{}
		for name := range e.edit {
			if !slices.Contains(e.OneWay, name) {
				first[name] = e.first[name]
			}
		}
		if len(first) > 0 {
			d.Update(first)
		}
		return len(first) > 0
	})
	s.meddle(func(e *example, d *Direct) bool {
		if e.kind.Tag != nil {
			d.Tag(map[string]string{"stage": "meddled"})
		}
		return e.kind.Tag != nil
	})
}

// meddle waits for the repair of each resource that change says it has changed.
func (s *life) meddle(change func(*example, *Direct) bool) map[*example]drift.Record {
	s.T.Helper()
	had, records := map[*example]int{}, map[*example]drift.Record{}
	for _, e := range s.examples {
		if d, count := s.direct(e), len(s.Drifts(e.Object)); change(e, d) {
			had[e] = count
		}
	}
	for e, count := range had {
		records[e] = s.Repaired(e.Object, count)
		s.Eventually("the cloud to be as "+e.String()+" declares", func() error {
			if differences := s.direct(e).Differences(); len(differences) > 0 {
				return fmt.Errorf("it differs in %+v", differences)
			}
			return nil
		})
	}
	return records
}

// adopt lets every resource go, and has an object of another name take it and give it back.
func (s *life) adopt() {
	before := s.Mutations()
	s.applyAll(func(e *example) { object.Set(e.Object, "Orphan", "spec", "deletionPolicy") })
	var heirs []*object.Object
	for _, e := range s.examples {
		d, located := s.direct(e), map[string]any{}
		for _, name := range e.Locate {
			located[name] = d.resource.Want[name]
		}
		name := object.Annotation(s.Get(e.Object), object.ExternalNameAnnotation)
		if e.IDField != "" {
			name = d.resource.ID
		}
		heir := &object.Object{Object: map[string]any{"spec": map[string]any{"deletionPolicy": "Orphan", "forProvider": located}}}
		heir.SetGroupVersionKind(e.GroupVersionKind())
		heir.SetNamespace(e.GetNamespace())
		heir.SetName("heir-of-" + e.GetName())
		heir.SetAnnotations(map[string]string{object.ExternalNameAnnotation: name})
		heirs = append(heirs, heir)
		if e.kind.Tag == nil {
			// It bears no tag to be known by.
			object.Set(e.Object, name, "metadata", "annotations", object.ExternalNameAnnotation)
		}
	}
	s.Delete(s.objects()...)
	s.Apply(heirs...)
	for _, heir := range heirs {
		s.Settled(heir)
	}
	s.Delete(heirs...)
	s.applyAll(func(e *example) { unstructured.RemoveNestedField(e.Object.Object, "spec", "deletionPolicy") })
	s.expectNoMutationsSince(before)
}

// recreate deletes the resources that nothing else stands on.
func (s *life) recreate() {
	records := s.meddle(func(e *example, d *Direct) bool {
		if !e.Leaf {
			return false
		}
		if d.Delete(); s.account.AfterDelete != nil {
			s.account.AfterDelete()
		}
		return true
	})
	for e, record := range records {
		if record.Fields[0].Field != drift.Existence {
			s.T.Errorf("the drift of %s is %+v", e, record.Fields)
		}
	}
	s.expectCloudAsDeclared()
}

func (s *life) deleteAll() {
	resources := map[*example]*Direct{}
	for _, e := range s.examples {
		resources[e] = s.direct(e)
	}
	s.Delete(s.objects()...)
	for e, d := range resources {
		if d.Read() != nil && !e.kind.Lingers {
			s.T.Errorf("%s is still in the cloud", e)
		}
	}
}
