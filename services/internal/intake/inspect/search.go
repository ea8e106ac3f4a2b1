package inspect

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unique"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
)

// Search goes through the census once, and reads only the page's objects.
func (i *Inspector) Search(ctx context.Context, search insight.Search) (insight.Results, error) {
	catalog, err := i.registry.Catalog(ctx)
	if err != nil {
		return insight.Results{}, err
	}
	limit := min(cmp.Or(search.Limit, insight.DefaultPageSize), insight.MaxPageSize)
	page, matches := ranking[*line]{keep: search.Offset + limit, compare: mostTroubled}, matcher(catalog, search)
	lines, kinds, tenants := i.census.read()
	if search.Among != nil {
		lines = slices.DeleteFunc(lines, func(l *line) bool { return !l.reconciled || !search.Among.Has(l.tenant) })
		kinds, tenants = map[string]int{}, map[string]int{}
		for _, l := range lines {
			kinds[l.key.GroupKind().String()]++
			tenants[l.tenant]++
		}
	}
	results := insight.Results{Kinds: kinds, Namespaces: tenants}
	for _, l := range lines {
		if matches(l) {
			results.Total++
			page.add(l)
		}
	}
	results.Rows, err = i.rowsOf(ctx, catalog, page.from(search.Offset))
	return results, err
}

func alarming(health object.Health) bool {
	return health.Shows(object.DataLost) || health.Shows(object.Contested) || health.Shows(object.Drifted)
}

func hasState(health object.Health, state string) bool {
	if state == insight.NeedsAttention {
		return health.Level >= object.Failing || alarming(health)
	}
	return state == "" || health.Level.String() == state || health.Shows(state)
}

// isKind takes a kind with its group or without, in any letter case.
func isKind(kind schema.GroupKind, wanted string) bool {
	name, group, grouped := strings.Cut(wanted, ".")
	return wanted == "" || strings.EqualFold(kind.Kind, name) && (!grouped || strings.HasPrefix(kind.Group+".", strings.ToLower(group)+"."))
}

func matcher(catalog *model.Catalog, search insight.Search) func(*line) bool {
	words, kinds := strings.Fields(strings.ToLower(search.Text)), map[unique.Handle[schema.GroupKind]]bool{}
	for _, kind := range catalog.Kinds() {
		kinds[unique.Make(kind.GroupKind())] = isKind(kind.GroupKind(), search.Kind) &&
			(search.Cloud == "" || kind.Cloud == search.Cloud) && (search.Class == "" || string(kind.Class) == search.Class)
	}
	return func(l *line) bool {
		return l.reconciled && kinds[l.kind] && hasState(l.health, search.State) && (search.Namespace == "" || l.tenant == search.Namespace) &&
			!slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(l.words, word) })
	}
}

func mostTroubled(a, b *line) int {
	if a.gravity != b.gravity {
		return cmp.Compare(b.gravity, a.gravity)
	}
	if order := strings.Compare(a.key.Name, b.key.Name); order != 0 {
		return order
	}
	return a.key.Compare(b.key)
}

// gravityOf puts what holds up many others first, and an alarm between a failure and mere work.
func gravityOf(entry store.Entry) int {
	switch health := entry.Health; {
	case health.Shows(object.DataLost):
		return 2*int(object.Stuck) + 2
	case entry.Class == string(schemas.ProviderConfig):
		return 2*int(object.Stuck) + 1
	case health.Level < object.Failing && alarming(health):
		return 2*int(object.Failing) - 1
	}
	return 2 * int(entry.Health.Level)
}
