package gate

import (
	"context"
	"fmt"
	"strings"

	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services/internal/admission"
)

// fixedXRDFields say where an XRD's objects are stored and served. One that is unset may be set.
var fixedXRDFields = [][]string{
	{"spec", "group"}, {"spec", "scope"},
	{"spec", "names", "kind"}, {"spec", "names", "plural"},
	{"spec", "claimNames", "kind"}, {"spec", "claimNames", "plural"},
}

func (g *Gate) guardXRD(ctx context.Context, before, after *object.Object) error {
	kinds, err := model.FromXRD(after)
	if err != nil {
		return err
	}
	catalog, err := g.FreshCatalog(ctx)
	if err != nil {
		return err
	}
	if problems := append(movedKinds(before, after), clashes(catalog, after.GetName(), kinds)...); len(problems) > 0 {
		return problems
	}
	return nil
}

func movedKinds(before, after *object.Object) model.Problems {
	if before == nil {
		return nil
	}
	var problems model.Problems
	for _, path := range fixedXRDFields {
		if was := object.String(before, path...); was != "" && was != object.String(after, path...) {
			problems = append(problems, model.Problem{
				Field:   strings.Join(path, "."),
				Message: fmt.Sprintf("cannot change from %q; delete the XRD and make a new one", was),
			})
		}
	}
	return problems
}

func clashes(catalog *model.Catalog, xrd string, kinds []schemas.Kind) model.Problems {
	var problems model.Problems
	for _, kind := range kinds {
		names := "spec.names"
		if kind.Class == schemas.Claim {
			names = "spec.claimNames"
		}
		if kind.GroupKind() == admission.RegistrationKind {
			problems = append(problems, model.Problem{Field: names + ".kind", Message: "is reserved by kedge; choose another"})
		}
		for _, known := range catalog.Kinds() {
			switch {
			case known.Group != kind.Group || definedBy(known, xrd):
			case known.Kind == kind.Kind:
				problems = append(problems, taken(names+".kind", kind.Kind, known))
			case known.Plural == kind.Plural:
				problems = append(problems, taken(names+".plural", kind.Plural, known))
			}
		}
	}
	return problems
}

func taken(field, name string, by *schemas.Kind) model.Problem {
	owner := "a kind that kedge provides"
	if by.Definition != nil {
		owner = "the XRD " + by.Definition.Name
	}
	return model.Problem{Field: field, Message: fmt.Sprintf("%s is already taken in %s by %s; choose another", name, by.Group, owner)}
}

func definedBy(kind *schemas.Kind, xrd string) bool {
	return kind.Definition != nil && kind.Definition.Name == xrd
}
