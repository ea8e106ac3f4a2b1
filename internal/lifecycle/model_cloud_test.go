package lifecycle

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/drift"
)

// thing is one cloud resource, with the history that lagging reads are served from.
type thing struct {
	id string
	// foreign is the truth about who made it, which the planner never sees.
	foreign bool
	history []version
}

// version has no fields once the thing is deleted.
type version struct {
	since  time.Time
	fields fields
}

func (t *thing) at(when time.Time) fields {
	for _, v := range slices.Backward(t.history) {
		if !v.since.After(when) {
			return v.fields
		}
	}
	return nil
}

func (t *thing) live() bool { return t.history[len(t.history)-1].fields != nil }

type cloud struct {
	now    time.Time
	things []*thing
}

func (c *cloud) add(id string, foreign bool, with fields) {
	c.things = append(c.things, &thing{id: id, foreign: foreign, history: []version{{c.now, runtime.DeepCopyJSON(with)}}})
}

func (c *cloud) get(id string) *thing {
	for _, t := range c.things {
		if t.id == id && t.live() {
			return t
		}
	}
	return nil
}

func (c *cloud) remove(t *thing) { t.history = append(t.history, version{since: c.now}) }

func (c *cloud) change(t *thing, changes ...drift.Change) {
	next := runtime.DeepCopyJSON(t.at(c.now))
	for _, change := range changes {
		tags, _ := next["tags"].(fields)
		switch key, isTag := change.Tag(); {
		case !isTag:
			next[change.Field] = change.Declared
		case change.Declared == nil:
			delete(tags, key)
		case tags == nil:
			next["tags"] = fields{key: change.Declared}
		default:
			tags[key] = change.Declared
		}
	}
	t.history = append(t.history, version{c.now, next})
}

// read returns what had that id a while ago. With no id, it returns all that bore our owner tag.
func (c *cloud) read(id string, lag time.Duration) (all []observation) {
	for _, t := range c.things {
		if state := t.at(c.now.Add(-lag)); state != nil && (t.id == id || id == "" && drift.Tags(state)[executors.OwnerTag] == me) {
			all = append(all, observation{ID: t.id, State: state})
		}
	}
	return all
}

// ours returns the live things that kedge made.
func (c *cloud) ours() []*thing {
	return slices.DeleteFunc(slices.Clone(c.things), func(t *thing) bool { return t.foreign || !t.live() })
}
