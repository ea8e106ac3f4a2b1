package access

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/schemas"
)

// The kinds that say who may do what.
var (
	roleKind           = schema.GroupKind{Group: rbacv1.GroupName, Kind: "Role"}
	clusterRoleKind    = schema.GroupKind{Group: rbacv1.GroupName, Kind: "ClusterRole"}
	RoleBindingKind    = schema.GroupKind{Group: rbacv1.GroupName, Kind: "RoleBinding"}
	clusterBindingKind = schema.GroupKind{Group: rbacv1.GroupName, Kind: "ClusterRoleBinding"}
	tokenKind          = schema.GroupKind{Group: "kedge.io", Kind: "Token"}
	providerKind       = schema.GroupKind{Group: "kedge.io", Kind: "IdentityProvider"}
	applicationKind    = schema.GroupKind{Group: "argoproj.io", Kind: "Application"}
)

// Views of a namespace that are no objects. Rules name them as resources.
var (
	DriftRecords = schema.GroupResource{Group: "kedge.io", Resource: "driftrecords"}
	Searches     = schema.GroupResource{Group: "kedge.io", Resource: "searches"}
	Traces       = schema.GroupResource{Group: "kedge.io", Resource: "traces"}
	AuditEntries = schema.GroupResource{Group: "kedge.io", Resource: "auditentries"}
	events       = schema.GroupResource{Resource: "events"}
	namespaces   = schema.GroupResource{Resource: "namespaces"}
)

// The built-in ClusterRoles. Each of the last three includes the next.
const (
	clusterAdminRole = "cluster-admin"
	adminRole        = "admin"
	editRole         = "edit"
	viewRole         = "view"
)

const aggregateLabelPrefix = rbacv1.GroupName + "/aggregate-to-"

var (
	reading = []string{"get", "list", "watch"}
	writing = []string{"create", "update", "patch", "delete"}

	everything = []rbacv1.PolicyRule{
		{Verbs: []string{rbacv1.VerbAll}, APIGroups: []string{rbacv1.APIGroupAll}, Resources: []string{rbacv1.ResourceAll}},
		{Verbs: []string{rbacv1.VerbAll}, NonResourceURLs: []string{rbacv1.NonResourceAll}},
	}
)

// ladder returns a team role with those that it includes, or nil for any other name.
func ladder(role string) []string {
	roles := []string{adminRole, editRole, viewRole}
	if at := slices.Index(roles, role); at >= 0 {
		return roles[at:]
	}
	return nil
}

// teamRules returns what one team role adds to the next. A namespaced kind that is not named here
// is in none of them, so a new kind is an administrator's until someone decides otherwise.
func teamRules(role string, kinds []*schemas.Kind) []rbacv1.PolicyRule {
	var rules []rbacv1.PolicyRule
	allow := func(verbs []string, resources ...schema.GroupResource) {
		for _, resource := range resources {
			rules = append(rules, rbacv1.PolicyRule{Verbs: verbs, APIGroups: []string{resource.Group}, Resources: []string{resource.Resource}})
		}
	}
	for _, kind := range kinds {
		reader, writer := teamRolesFor(kind)
		if role == reader {
			allow(reading, ResourceOf(kind))
		}
		if role == writer {
			allow(writing, ResourceOf(kind))
		}
	}
	switch role {
	case viewRole:
		allow(reading, events, namespaces, DriftRecords, Searches)
	case adminRole:
		allow(reading, AuditEntries)
	}
	return rules
}

func teamRolesFor(kind *schemas.Kind) (reader, writer string) {
	switch gk := kind.GroupKind(); {
	case !kind.Namespaced:
	case kind.RunsCode:
		return viewRole, ""
	case kind.Class != schemas.Plain, gk == applicationKind, gk == schema.GroupKind{Group: "protection.crossplane.io", Kind: "Usage"}:
		return viewRole, editRole
	case gk == object.SecretKind:
		return editRole, editRole
	case gk == roleKind, gk == RoleBindingKind:
		return adminRole, adminRole
	case gk == schema.GroupKind{Kind: "ResourceQuota"}:
		return viewRole, ""
	}
	return "", ""
}

// ResourceOf returns the name that rules know a kind by.
func ResourceOf(kind *schemas.Kind) schema.GroupResource {
	return schema.GroupResource{Group: kind.Group, Resource: kind.Plural}
}

// Governs reports whether objects of the kind grant rights or set limits. No Composition may make
// one, since a render has no user whose own rights could bound it.
func Governs(kind schema.GroupKind) bool {
	return kind.Group == rbacv1.GroupName || kind.Group == "admissionregistration.k8s.io" ||
		slices.Contains([]schema.GroupKind{tokenKind, providerKind, applicationKind, {Kind: "ResourceQuota"}}, kind)
}
