package packages

import (
	"context"
	"fmt"
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/control"
)

// activate has bridged kinds served ahead of their first use, which kubectl needs. A pattern that
// leaves the service open activates nothing: Crossplane's default, "*", would bring in thousands.
func (s *Service) activate(ctx context.Context, pass *control.Pass, policy *object.Object) ([]object.Condition, error) {
	pass.Select(admission.RegistrationKind, nil)
	patterns, _, _ := unstructured.NestedStringSlice(policy.Object, "spec", "activate") // admission has checked the shape
	matched := 0
	for _, pattern := range patterns {
		plural, group, _ := strings.Cut(pattern, ".")
		outlines, err := s.gate.Registry.Outlines(ctx, group)
		if err != nil {
			return nil, err
		}
		for _, outline := range outlines {
			if matches, _ := path.Match(plural, outline.Plural); !matches {
				continue
			}
			if matched++; s.gate.Registry.Activate(ctx, outline) != nil {
				s.retryLater(pass)
			}
		}
	}
	if matched == 0 {
		const message = "native kinds are always active, and this names no bridged kind; a pattern must give the whole group, as *.sns.aws.upbound.io does"
		return []object.Condition{object.False("Effective", "AlwaysActive", message), holds(healthy, "AlwaysActive", message)}, nil
	}
	message := fmt.Sprintf("it names %d kinds, which stay active", matched)
	return []object.Condition{holds("Effective", "Activated", message), holds(healthy, "Activated", message)}, nil
}
