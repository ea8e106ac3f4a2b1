package platform

import (
	"cmp"
	"context"
	"slices"

	"github.com/kedge/kedge/internal/drift"
)

// AllMarks returns every scope's mark, by place and then by kind.
func (p *Platform) AllMarks(ctx context.Context) ([]drift.Mark, error) {
	stored, err := p.Marks.All(ctx)
	marks := []drift.Mark{}
	for _, item := range stored {
		marks = append(marks, item.Value)
	}
	slices.SortFunc(marks, func(a, b drift.Mark) int {
		return cmp.Or(cmp.Compare(a.Scope.String(), b.Scope.String()), cmp.Compare(a.Scope.Kind, b.Scope.Kind),
			cmp.Compare(a.Scope.Config, b.Scope.Config), cmp.Compare(a.Scope.MaxStaleness, b.Scope.MaxStaleness))
	})
	return marks, err
}
