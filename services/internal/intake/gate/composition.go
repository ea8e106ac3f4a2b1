package gate

import (
	"context"

	"github.com/kedge/kedge/internal/composer"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/services/internal/admission"
)

// guardComposition compiles a Composition, so that its author hears of a fault and not the teams
// whose claims it would have failed.
func (g *Gate) guardComposition(ctx context.Context, composition *object.Object) (warnings model.Problems, err error) {
	if err := g.role.Index.Sync(ctx); err != nil {
		return nil, err
	}
	var functions []*object.Object
	for _, entry := range g.role.Index.OfKind(admission.FunctionKind, nil) {
		record, err := g.role.Objects.Get(ctx, entry.Key)
		if err != nil {
			return nil, err
		}
		if record.Object != nil {
			functions = append(functions, record.Object)
		}
	}
	program, err := composer.Compile(composition, functions)
	if err != nil {
		return nil, err
	}
	return program.Warnings(), nil
}
