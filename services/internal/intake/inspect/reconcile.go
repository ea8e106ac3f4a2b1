package inspect

import (
	"context"
	"fmt"
	"time"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/sleep"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services/internal/intake/gate"
	"github.com/kedge/kedge/services/internal/platform"
)

const (
	maxReconciled = 1000
	// answerTimeout leaves time to reply within the API's minute.
	answerTimeout = 45 * time.Second
	lookEvery     = 25 * time.Millisecond
)

// Reconcile has the executors read every managed resource at or beneath an object, and returns
// their answers, which they write beside the objects.
func (i *Inspector) Reconcile(ctx context.Context, root store.Key, repair bool) ([]insight.Check, error) {
	catalog, err := i.registry.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	tree, whole := i.beneath(root, maxReconciled)
	if !whole {
		return nil, gate.Refusal(fmt.Sprintf("%s has more than %d objects beneath it; name one of those", root, maxReconciled))
	}
	ask, checks := &platform.Ask{At: i.role.Now().UTC(), Repair: repair}, []insight.Check{}
	// seen holds the revision at which each unanswered one was last read.
	seen := map[int]uint64{}
	for _, entry := range tree {
		if kind := catalog.Kind(entry.Key.GroupKind()); kind != nil && kind.Class == schemas.Managed {
			if err := i.role.SendHint(ctx, kind.Cloud, platform.Hint{Key: entry.Key, Ask: ask}); err != nil {
				return nil, err
			}
			seen[len(checks)] = entry.Revision
			checks = append(checks, insight.Check{Object: entry.Key, Differences: []drift.Change{}, Message: "no executor answered in time; see `kedge status`"})
		}
	}
	for began := time.Now(); len(seen) > 0 && time.Since(began) < answerTimeout; {
		if sleep.For(ctx, lookEvery) != nil {
			return nil, context.Cause(ctx)
		}
		for at, revision := range seen {
			if seen[at] = i.role.Index.Get(checks[at].Object).Revision; seen[at] == revision {
				continue
			}
			if answered, err := i.readAnswer(ctx, &checks[at], ask.At); err != nil {
				return nil, err
			} else if answered {
				delete(seen, at)
			}
		}
	}
	return checks, nil
}

func (i *Inspector) readAnswer(ctx context.Context, check *insight.Check, asked time.Time) (answered bool, err error) {
	record, err := i.role.Objects.Get(ctx, check.Object)
	if err != nil {
		return false, err
	}
	if record.Object == nil {
		check.Message = "it has been deleted"
		return true, nil
	}
	state, err := stateOf(record)
	if err != nil || !state.Check.Answered || state.Check.Asked.Before(asked) {
		return false, err
	}
	*check = state.Check.Check
	check.Object, check.Differences = record.Key, append([]drift.Change{}, check.Differences...)
	return true, nil
}
