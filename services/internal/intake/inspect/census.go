package inspect

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"unique"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
)

// census holds what lists select and rank objects by, worked out once for each write rather than
// for each question.
type census struct {
	index   *store.Index
	started sync.Once

	mu    sync.Mutex
	lines []*line
	at    map[store.Key]int
	// kinds and tenants count the reconciled objects.
	kinds   map[unique.Handle[schema.GroupKind]]int
	tenants map[string]int
}

// line is one object. It is replaced and never changed, so it can be read without the lock.
type line struct {
	kind                  unique.Handle[schema.GroupKind]
	health                object.Health
	reconciled, attention bool
	gravity               int8
	key                   store.Key
	class, tenant         string
	// words are all that a search's text may be found in, in lower case.
	words string
}

func newCensus(index *store.Index) *census {
	return &census{index: index, at: map[store.Key]int{}, kinds: map[unique.Handle[schema.GroupKind]]int{}, tenants: map[string]int{}}
}

// lineOf returns nil for an object that no list shows.
func lineOf(entry store.Entry) *line {
	if !entry.Exists() || !reconciled(entry) && entry.Class != string(schemas.ProviderConfig) {
		return nil
	}
	words := []string{entry.Key.Kind, entry.Key.Name, entry.Tenant(), entry.Labels[object.ClaimNameLabel]}
	for _, alias := range entry.Aliases {
		words = append(words, alias[strings.LastIndexByte(alias, '|')+1:])
	}
	return &line{
		kind: unique.Make(entry.Key.GroupKind()), health: entry.Health, reconciled: reconciled(entry), attention: callsForAttention(entry), gravity: int8(gravityOf(entry)),
		key: entry.Key, class: entry.Class, tenant: entry.Tenant(), words: strings.ToLower(strings.Join(words, " ")),
	}
}

// take reads the index under the lock, so that the first reading and a change cannot cross.
func (c *census) take(key store.Key) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if at, known := c.at[key]; known {
		c.count(c.lines[at], -1)
		last := len(c.lines) - 1
		c.lines[at], c.at[c.lines[last].key] = c.lines[last], at
		c.lines = slices.Delete(c.lines, last, last+1)
		delete(c.at, key)
	}
	if next := lineOf(c.index.Get(key)); next != nil {
		c.count(next, 1)
		c.at[next.key], c.lines = len(c.lines), append(c.lines, next)
	}
}

func (c *census) count(l *line, change int) {
	if !l.reconciled {
		return
	}
	if c.kinds[l.kind] += change; c.kinds[l.kind] == 0 {
		delete(c.kinds, l.kind)
	}
	if c.tenants[l.tenant] += change; c.tenants[l.tenant] == 0 || l.tenant == "" {
		delete(c.tenants, l.tenant)
	}
}

func (c *census) start() {
	c.started.Do(func() {
		c.index.Listen(func(change store.Change) { c.take(change.After.Key) })
		for entry := range c.index.All() {
			c.take(entry.Key)
		}
	})
}

// read returns every line, in no order, and the counts by kind and by tenant.
func (c *census) read() (lines []*line, kinds, tenants map[string]int) {
	c.start()
	c.mu.Lock()
	defer c.mu.Unlock()
	kinds = map[string]int{}
	for kind, count := range c.kinds {
		kinds[kind.Value().String()] = count
	}
	return slices.Clone(c.lines), kinds, maps.Clone(c.tenants)
}
