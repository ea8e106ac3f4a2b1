package composer

import (
	"strings"
	"testing"

	engine "github.com/kedge/kedge/internal/composer"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
)

func TestWhatMayBeAnImportedResourceIsNotMadeAgain(t *testing.T) {
	imported := object.Imported{Resources: map[string]object.Imported{
		"server": {Kind: "Instance", ExternalName: "db-1"}, "never-made": {Kind: "Queue", Name: "q"},
	}}
	for name, c := range map[string]struct {
		// Each render lists its resources as NAME:KIND, where the kind ? is withheld.
		renders   []string
		observing bool
		// refused says that no resource can be stored.
		refused bool
		// stopped are those of the last render.
		stopped string
	}{
		"as imported":                       {renders: []string{"server:Instance"}},
		"one is added":                      {renders: []string{"cache:Cluster server:Instance"}},
		"one is added while it waits":       {renders: []string{"cache:Cluster server:?"}},
		"renamed":                           {renders: []string{"db:Instance"}, stopped: "db"},
		"its name has gone to another":      {renders: []string{"db:Instance server:Bucket"}, stopped: "db server"},
		"renamed while it is observed":      {renders: []string{"server:Instance", "db:Instance"}, observing: true, stopped: "db"},
		"renamed before it could be stored": {renders: []string{"server:Instance", "db:Instance"}, refused: true, stopped: "db"},
		"replaced after it is taken over":   {renders: []string{"server:Instance", "db:Instance"}},
	} {
		composite, kept := &object.Object{}, state{Imported: imported}
		if c.observing {
			composite.SetAnnotations(map[string]string{object.ObserveOnlyAnnotation: "true"})
		}
		var stopped []string
		for _, render := range c.renders {
			output := engine.Output{Withheld: map[string]string{}}
			for resource := range strings.FieldsSeq(render) {
				if name, kind, _ := strings.Cut(resource, ":"); kind == "?" {
					output.Withheld[name] = "later"
				} else {
					output.Resources = append(output.Resources, engine.Desired{Name: name, Object: &object.Object{Object: map[string]any{"kind": kind}}})
				}
			}
			r := &run{record: &store.Record{Object: composite}, state: kept}
			r.matchImport(output)
			stopped = nil
			for _, desired := range output.Resources {
				if r.checkNotRenamed(desired) != nil {
					stopped = append(stopped, desired.Name)
				} else if !c.refused {
					r.noteStored(desired)
				}
			}
			kept = r.state
		}
		if got := strings.Join(stopped, " "); got != c.stopped {
			t.Errorf("%s: stopped %q, want %q", name, got, c.stopped)
		}
	}
}
