package access

import (
	"context"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
)

// Authorizer works out users' rights from the stored roles and bindings.
type Authorizer struct {
	index   *store.Index
	catalog func(context.Context) (*model.Catalog, error)
	// A namespaced role or binding has the fields of its cluster-wide twin.
	roles, clusterRoles       *store.Cache[rbacv1.ClusterRole]
	bindings, clusterBindings *store.Cache[rbacv1.RoleBinding]
}

// NewAuthorizer returns an authorizer that is as current as the index.
func NewAuthorizer(index *store.Index, catalog func(context.Context) (*model.Catalog, error)) *Authorizer {
	return &Authorizer{
		index: index, catalog: catalog,
		roles: store.NewCache(index, roleKind, whole[rbacv1.ClusterRole]), clusterRoles: store.NewCache(index, clusterRoleKind, whole[rbacv1.ClusterRole]),
		bindings: store.NewCache(index, RoleBindingKind, whole[rbacv1.RoleBinding]), clusterBindings: store.NewCache(index, clusterBindingKind, whole[rbacv1.RoleBinding]),
	}
}

func whole[T any](o *object.Object) (T, error) { return object.Decode[T](o) }

// inForce is false once an object's deletion is asked for, so that no finalizer can keep a right alive.
func inForce(entry store.Entry) bool { return !entry.Deleting }

// Rights returns those of the context's user.
func (a *Authorizer) Rights(ctx context.Context) (Rights, error) { return a.RightsOf(ctx, UserOf(ctx)) }

// RightsOf returns a user's rights.
func (a *Authorizer) RightsOf(ctx context.Context, who user.Info) (Rights, error) {
	rights := Rights{User: who, rules: map[string][]rbacv1.PolicyRule{}}
	if slices.Contains(who.GetGroups(), user.SystemPrivilegedGroup) {
		rights.rules[""] = everything
		return rights, nil
	}
	bindings := a.defaultBinding(who)
	for _, cache := range []*store.Cache[rbacv1.RoleBinding]{a.clusterBindings, a.bindings} {
		stored, err := cache.Select(ctx, inForce)
		if err != nil {
			return rights, err
		}
		bindings = append(bindings, slices.DeleteFunc(stored, func(binding rbacv1.RoleBinding) bool { return !binds(binding, who) })...)
	}
	for _, binding := range bindings {
		rules, _, err := a.rulesOf(ctx, binding.Namespace, binding.RoleRef)
		if err != nil {
			return rights, err
		}
		rights.rules[binding.Namespace] = append(rights.rules[binding.Namespace], rules...)
	}
	return rights, nil
}

// defaultBinding lets a namespace's NATS publishers and Applications edit it, unless it has a
// RoleBinding named for their group.
func (a *Authorizer) defaultBinding(who user.Info) []rbacv1.RoleBinding {
	for _, group := range []string{natsGroup, gitGroup} {
		namespace, is := strings.CutPrefix(who.GetName(), group+":")
		if !is || namespace == "" || a.index.Get(store.NewKey(RoleBindingKind, namespace, group)).Exists() {
			continue
		}
		if group == gitGroup && namespace == AdministrativeNamespace {
			return []rbacv1.RoleBinding{{RoleRef: clusterRole(clusterAdminRole)}}
		}
		return []rbacv1.RoleBinding{{ObjectMeta: metav1.ObjectMeta{Namespace: namespace}, RoleRef: clusterRole(editRole)}}
	}
	return nil
}

func clusterRole(name string) rbacv1.RoleRef {
	return rbacv1.RoleRef{Kind: clusterRoleKind.Kind, Name: name}
}

func (a *Authorizer) rulesOf(ctx context.Context, namespace string, ref rbacv1.RoleRef) (rules []rbacv1.PolicyRule, found bool, err error) {
	switch {
	case ref.Kind == roleKind.Kind:
		role, found, err := a.roles.Get(ctx, namespace, ref.Name)
		return role.Rules, found, err
	case ref.Name == clusterAdminRole:
		return everything, true, nil
	case ladder(ref.Name) == nil:
		role, found, err := a.clusterRoles.Get(ctx, "", ref.Name)
		if err != nil || !found {
			return nil, false, err
		}
		rules, err = a.aggregate(ctx, role, map[string]bool{})
		return rules, true, err
	}
	catalog, err := a.catalog(ctx)
	if err != nil {
		return nil, false, err
	}
	builtin := rbacv1.ClusterRole{AggregationRule: &rbacv1.AggregationRule{}}
	for _, name := range ladder(ref.Name) {
		builtin.Rules = append(builtin.Rules, teamRules(name, catalog.Kinds())...)
		builtin.AggregationRule.ClusterRoleSelectors = append(builtin.AggregationRule.ClusterRoleSelectors,
			metav1.LabelSelector{MatchLabels: map[string]string{aggregateLabelPrefix + name: "true"}})
	}
	rules, err = a.aggregate(ctx, builtin, map[string]bool{})
	return rules, true, err
}

// aggregate returns a role's rules with those of every ClusterRole that it selects.
func (a *Authorizer) aggregate(ctx context.Context, role rbacv1.ClusterRole, seen map[string]bool) ([]rbacv1.PolicyRule, error) {
	if seen[role.Name] {
		return nil, nil
	}
	if seen[role.Name] = true; role.AggregationRule == nil {
		return role.Rules, nil
	}
	rules := slices.Clone(role.Rules)
	for _, written := range role.AggregationRule.ClusterRoleSelectors {
		selector, err := metav1.LabelSelectorAsSelector(&written)
		if err != nil {
			return nil, err
		}
		parts, err := a.clusterRoles.Select(ctx, func(entry store.Entry) bool { return selector.Matches(labels.Set(entry.Labels)) })
		if err != nil {
			return nil, err
		}
		for _, part := range parts {
			more, err := a.aggregate(ctx, part, seen)
			if err != nil {
				return nil, err
			}
			rules = append(rules, more...)
		}
	}
	return rules, nil
}

// On returns the action of a verb on an object. A kind that is not served gets a name that only a
// wildcard allows.
func On(catalog *model.Catalog, verb string, key store.Key) Action {
	resource := schema.GroupResource{Group: key.Group, Resource: key.Kind + " (no such kind)"}
	if kind := catalog.Kind(key.GroupKind()); kind != nil {
		resource = ResourceOf(kind)
	}
	return Action{Verb: verb, Resource: resource, Namespace: key.Namespace, Name: key.Name}
}

// RequireOver is Rights.Require for an object, where a right over a claim also reaches the composites
// and cloud resources beneath it. Without that, a team could not see why its claim fails.
func (a *Authorizer) RequireOver(ctx context.Context, rights Rights, verb string, key store.Key) error {
	catalog, err := a.catalog(ctx)
	if err != nil {
		return err
	}
	denial := rights.Require(On(catalog, verb, key))
	if class := schemas.Class(a.index.Get(key).Class); denial == nil || key.Namespace != "" || class != schemas.Composite && class != schemas.Managed {
		return denial
	}
	for ancestor := range a.index.Ancestors(key) {
		if ancestor.Namespace != "" && rights.Allow(On(catalog, verb, ancestor)) {
			return nil
		}
	}
	return denial
}
