package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services/internal/access"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/usage"
)

// namedInRefusal is how many of the objects in the way a refusal names.
const namedInRefusal = 3

// Refusal says why a valid request cannot be met as things stand.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// IsRefusal tells what is wrong with a write, which its author can mend, from a fault of the store.
func IsRefusal(err error) bool {
	_, invalid := errors.AsType[model.Problems](err)
	_, refused := errors.AsType[Refusal](err)
	return invalid || refused || access.IsRefusal(err) || errors.Is(err, store.ErrTooLarge)
}

// BeingDeleted is the refusal of a change to an object that is on its way out.
func BeingDeleted(key store.Key) Refusal {
	return Refusal(key.String() + " is being deleted; wait until it is gone, then apply it again")
}

// guard holds a change to the rules that reach beyond the object's own schema.
func (g *Gate) guard(ctx context.Context, w Write, before, after *object.Object) (warnings model.Problems, err error) {
	switch {
	case before != nil && object.Deleting(before):
		if after == nil || after.GetGeneration() == before.GetGeneration() {
			break
		}
		if w.Kind.Class != schemas.Managed {
			return nil, BeingDeleted(w.Key)
		}
		// Its spec is the only way to mend a delete that the cloud refuses, or to orphan it instead.
		return model.Problems{{Message: "it is still being deleted; the change applies to how that is done"}}, nil
	case before != nil && (after == nil || object.Deleting(after)):
		if err := g.guardUsed(ctx, w, before); err != nil {
			return nil, err
		}
		return nil, g.guardDeletion(ctx, w)
	case after == nil:
	case w.Key.GroupKind() == admission.XRDKind:
		return nil, g.guardXRD(ctx, before, after)
	case w.Key.GroupKind() == admission.CompositionKind:
		return g.guardComposition(ctx, after)
	default:
		return model.Lapsed(after, g.role.Now()), nil
	}
	return nil, nil
}

func (g *Gate) guardDeletion(ctx context.Context, w Write) error {
	isXRD := w.Key.GroupKind() == admission.XRDKind
	if !isXRD && w.Kind.Class != schemas.ProviderConfig {
		return nil
	}
	catalog, err := g.FreshCatalog(ctx)
	if err != nil {
		return err
	}
	if !isXRD {
		users := slices.DeleteFunc(g.role.Index.Users(w.Key), func(user store.Entry) bool { return usage.IsUsage(user.Key.GroupKind()) })
		return inTheWay(w.Key, "is still used by", users)
	}
	var defined []store.Entry
	for _, kind := range catalog.Kinds() {
		if definedBy(kind, w.Key.Name) {
			defined = append(defined, g.role.Index.OfKind(kind.GroupKind(), nil)...)
		}
	}
	return inTheWay(w.Key, "still defines", defined)
}

func inTheWay(key store.Key, relation string, entries []store.Entry) error {
	if len(entries) == 0 {
		return nil
	}
	var names []string
	for _, entry := range entries[:min(len(entries), namedInRefusal)] {
		names = append(names, entry.Key.String())
	}
	listed := strings.Join(names, ", ")
	if others := len(entries) - len(names); others > 0 {
		listed += fmt.Sprintf(" and %d more", others)
	}
	return Refusal(fmt.Sprintf("%s %s %s; delete those first, and wait until they are gone", key, relation, listed))
}

// FreshCatalog returns the kinds once the index shows every write so far, by any replica.
func (g *Gate) FreshCatalog(ctx context.Context) (*model.Catalog, error) {
	if err := g.role.Index.Sync(ctx); err != nil {
		return nil, err
	}
	return g.Registry.Catalog(ctx)
}
