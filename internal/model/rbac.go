package model

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/shape"
	"github.com/kedge/kedge/schemas"
)

// maxPermissions bounds a role's verbs × groups × resources × names, which the check against
// escalation goes through one by one.
const maxPermissions = 20000

var builtinRoles = []string{"cluster-admin", "admin", "edit", "view"}

func rbacKind(name string, namespaced bool) schemas.Kind {
	return schemas.Kind{Group: rbacv1.GroupName, Kind: name, Plural: strings.ToLower(name) + "s", Versions: []string{"v1"}, Namespaced: namespaced}
}

func roleKind(name string, namespaced bool) builtin {
	texts := shape.List(shape.String)
	rule := shape.Fields{"verbs": texts, "apiGroups": texts, "resources": texts, "resourceNames": texts}
	body := shape.Fields{}
	if !namespaced {
		rule["nonResourceURLs"] = texts
		body["aggregationRule"] = shape.Object(shape.Fields{"clusterRoleSelectors": shape.List(labelSelector())})
	}
	body["rules"] = shape.List(shape.Object(rule, "verbs"))
	return builtin{kind: rbacKind(name, namespaced), schema: func(string) shape.Schema { return envelope(body) }, check: checkRole, specless: true}
}

func checkRole(o *object.Object, found *findings) {
	if o.GetKind() == "ClusterRole" && slices.Contains(builtinRoles, o.GetName()) {
		found.fail(fieldpath.Of("metadata", "name"), "is a built-in role's; choose another, and add to that one with the label %s/aggregate-to-%s", rbacv1.GroupName, o.GetName())
	}
	role, _ := object.Decode[rbacv1.ClusterRole](o)
	permissions := 0
	for i, rule := range role.Rules {
		switch at := fieldpath.Of("rules").Item(i); {
		case len(rule.NonResourceURLs) > 0 && len(rule.APIGroups)+len(rule.Resources)+len(rule.ResourceNames) > 0:
			found.fail(at, "has both resources and nonResourceURLs; make it two rules")
		case len(rule.NonResourceURLs) == 0 && (len(rule.APIGroups) == 0 || len(rule.Resources) == 0):
			found.fail(at, `needs apiGroups and resources; the group of Secrets is ""`)
		}
		each := min(len(rule.APIGroups)*len(rule.Resources), maxPermissions+1)*max(len(rule.ResourceNames), 1) + len(rule.NonResourceURLs)
		permissions += len(rule.Verbs) * min(each, maxPermissions+1)
	}
	if permissions > maxPermissions {
		found.fail(fieldpath.Of("rules"), "come to more than %d permissions; use * or several roles", maxPermissions)
	}
	selectors, _ := object.Value(o, "aggregationRule", "clusterRoleSelectors").([]any)
	for i, selector := range selectors {
		checkLabelSelector(fieldpath.Of("aggregationRule", "clusterRoleSelectors").Item(i), selector, found)
	}
}

func bindingKind(name string, namespaced bool) builtin {
	group, roles := shape.Enum(rbacv1.GroupName, ""), shape.Enum("ClusterRole")
	if namespaced {
		roles = shape.Enum("Role", "ClusterRole")
	}
	body := shape.Fields{
		"roleRef": shape.Object(shape.Fields{"apiGroup": group, "kind": roles, "name": shape.Name}, "kind", "name"),
		"subjects": shape.List(shape.Object(shape.Fields{
			"apiGroup": group, "kind": shape.Enum(rbacv1.UserKind, rbacv1.GroupKind, rbacv1.ServiceAccountKind), "name": shape.Name, "namespace": shape.String,
		}, "kind", "name")),
	}
	return builtin{
		kind: rbacKind(name, namespaced), specless: true,
		schema: func(string) shape.Schema {
			root := envelope(body)
			root.Required = []string{"roleRef"}
			return root
		},
		columns: []schemas.Column{textColumn("ROLE", ".roleRef.name")},
	}
}

func labelSelector() shape.Schema {
	return shape.Object(shape.Fields{
		"matchLabels": shape.StringMap,
		"matchExpressions": shape.List(shape.Object(shape.Fields{
			"key": shape.Name, "operator": shape.Enum("In", "NotIn", "Exists", "DoesNotExist"), "values": shape.List(shape.String),
		}, "key", "operator")),
	})
}

func checkLabelSelector(at fieldpath.Path, written any, found *findings) {
	selector, _ := object.Decode[metav1.LabelSelector](&object.Object{Object: map[string]any{"selector": written}}, "selector")
	if _, err := metav1.LabelSelectorAsSelector(&selector); err != nil {
		found.fail(at, "%v", err)
	}
}

func checkNamespaceName(at fieldpath.Path, name string, found *findings) {
	if len(validation.IsDNS1123Label(name)) > 0 {
		found.fail(at, "%.80q is not a namespace: use at most 63 lower-case letters, digits and '-'", name)
	}
}

// validRBACName also allows the colons and capitals that roles' names commonly have.
func validRBACName(name string, _ bool) []string {
	if !object.IsRBACName(name) {
		return []string{"must be at most 253 letters, digits and any of : . _ -, and start with a letter or a digit"}
	}
	return nil
}
