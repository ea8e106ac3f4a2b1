package access

import (
	"slices"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/kedge/kedge/executors/terraform/workspace"
	"github.com/kedge/kedge/schemas"
)

func TestNoTeamRoleWritesAWorkspaceOrItsProviderConfig(t *testing.T) {
	provider := workspace.Provider(workspace.Options{})
	kinds := provider.Configs
	for _, kind := range provider.Kinds {
		kinds = append(kinds, kind.Schema)
	}
	for _, kind := range kinds {
		var verbs []string
		for _, role := range ladder(adminRole) {
			rules := slices.DeleteFunc(teamRules(role, []*schemas.Kind{&kind}), func(rule rbacv1.PolicyRule) bool { return rule.APIGroups[0] != kind.Group })
			for _, rule := range rules {
				verbs = append(verbs, rule.Verbs...)
			}
		}
		if kind.Namespaced && !slices.Equal(verbs, reading) || !kind.Namespaced && len(verbs) > 0 {
			t.Errorf("a team's admin may %v a %s", verbs, kind.GroupKind())
		}
	}
}
