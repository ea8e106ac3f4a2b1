package terraform

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/upbound"
	"github.com/kedge/kedge/schemas"
)

// traits are what all of one provider's kinds share. Those of a provider that is no cloud's are zero.
type traits struct {
	binary string
	// tags is the attribute that ownership tags go into, and account the one that can name another account.
	tags, account string
	// regional kinds are reached through a provider that is set to their region, bar globalServices.
	regional       bool
	globalServices []string
}

var clouds = map[string]traits{
	"aws": {binary: "aws", tags: "tags", regional: true, globalServices: []string{
		"account", "budgets", "ce", "cloudfront", "globalaccelerator", "iam", "networkmanager", "organizations",
		"route53", "route53recoverycontrolconfig", "route53recoveryreadiness", "waf",
	}},
	"gcp":   {binary: "google", tags: "labels", account: "project"},
	"azure": {binary: "azurerm", tags: "tags"},
}

// unserved is a version that no kind has. As a field's ListIn, it lets a list of one pass for an object.
const unserved = "list"

// upboundKinds is a cloud's kinds under Upbound's names.
type upboundKinds struct {
	traits traits
	native executors.Provider
}

func (u *upboundKinds) all() (names []schema.GroupKind) {
	for _, kind := range upbound.Kinds(u.native.Name) {
		names = append(names, kind.GroupKind(), namespaced(kind.GroupKind()))
	}
	return names
}

func namespaced(kind schema.GroupKind) schema.GroupKind {
	kind.Group = strings.TrimSuffix(kind.Group, ".upbound.io") + ".m.upbound.io"
	return kind
}

func (u *upboundKinds) find(name schema.GroupKind) (outline, bool) {
	kind, ok := upbound.Lookup(name)
	if !ok || kind.Cloud != u.native.Name {
		return outline{}, false
	}
	found := outline{
		typeName: kind.Type, service: kind.Service, traits: u.traits,
		nameArgument: cmp.Or(kind.NameArgument, specialNames[kind.Type]), defaultsName: kind.SpecialName,
		global: !u.traits.regional || slices.Contains(u.traits.globalServices, kind.Service),
		schema: schemas.Kind{
			Group: name.Group, Kind: name.Kind, Plural: object.Plural(name.Kind), Versions: slices.Clone(kind.Versions),
			Cloud: kind.Cloud, Resource: kind.Service + "/" + kind.Kind, Config: u.native.Configs[0].GroupKind(),
		},
	}
	slices.Reverse(found.schema.Versions)
	found.style.ListIn = []string{unserved}
	inNamespace := name != kind.GroupKind()
	if inNamespace {
		found.schema.Namespaced, found.schema.Versions = true, []string{"v1beta1"}
		found.schema.Config = schema.GroupKind{Group: namespaced(found.schema.Config).Group, Kind: "ClusterProviderConfig"}
	} else if len(kind.Versions) > 1 {
		// Upbound added a version to each kind when it turned lists of one into objects.
		found.style.ListIn = kind.Versions[:1]
	}
	found.style.Reference = func(path string, list bool) *schemas.Reference { return referenceOf(kind, path, list, inNamespace) }
	// An object that opts into the bridge must keep its claim on its resource, and its place.
	if at := slices.IndexFunc(u.native.Kinds, func(native executors.Kind) bool { return native.Schema.GroupKind() == name }); at >= 0 {
		native := u.native.Kinds[at]
		found.schema.Resource, found.schema.Versions, found.global = native.Schema.Resource, native.Schema.Versions, native.Global
		found.schema.Spellings = maps.Clone(native.Schema.Spellings)
	}
	return found, true
}

func referenceOf(kind upbound.Kind, path string, list, inNamespace bool) *schemas.Reference {
	found, ok := kind.Reference(path, list)
	var prefix string
	if kind.Type == "aws_apigatewayv2_route" && path == "target" {
		integration := schema.GroupKind{Group: kind.GroupKind().Group, Kind: "Integration"}
		found, prefix, ok = upbound.Reference{Target: integration, RefField: "targetRef", SelectorField: "targetSelector"}, "integrations/", true
	}
	if !ok {
		return nil
	}
	if inNamespace {
		found.Target = namespaced(found.Target)
	}
	// A target's status has its arguments too, with their own references resolved.
	value := strings.Replace(found.Value, "forProvider.", "atProvider.", 1)
	return &schemas.Reference{Target: found.Target, Value: value, Prefix: prefix, RefField: found.RefField, SelectorField: found.SelectorField}
}
