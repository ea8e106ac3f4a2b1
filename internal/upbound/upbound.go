// Package upbound knows the names of Upbound's kinds for AWS, GCP and Azure: each one's Terraform
// type, the argument that takes its external name, and what its fields may refer to.
//
// These are facts about the Crossplane Authors' providers (Apache-2.0), as of
// crossplane-contrib/provider-upjet-aws@75a4c57, provider-upjet-gcp@8da2207 and
// provider-upjet-azure@a983cb4.
package upbound

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

const domain = ".upbound.io"

// Kind is one of Upbound's kinds.
type Kind struct {
	// Cloud is aws, gcp or azure.
	Cloud string
	// Service is the first label of the group. For the group azure.upbound.io it is azure.
	Service string
	Kind    string
	// Versions are those that the cluster-scoped group serves, oldest first. The slice is shared.
	Versions []string
	// Type is the Terraform resource type, such as aws_sns_topic.
	Type string
	// NameArgument is the Terraform argument that takes the external name. It is empty where the
	// cloud picks the id, other fields make it, or SpecialName is set.
	NameArgument string
	// SpecialName says that the external name follows a rule of the kind's own.
	SpecialName bool
}

// GroupKind names the kind in its cluster-scoped group.
func (k Kind) GroupKind() schema.GroupKind {
	return groupKind(k.Cloud, k.Service, k.Kind)
}

func groupKind(cloud, service, kind string) schema.GroupKind {
	if service == cloud {
		return schema.GroupKind{Group: cloud + domain, Kind: kind}
	}
	return schema.GroupKind{Group: service + "." + cloud + domain, Kind: kind}
}

// Kinds returns the kinds of "aws", "gcp" or "azure", by service and then by name.
func Kinds(cloud string) []Kind {
	return slices.Clone(tableOf(cloud).kinds)
}

// Lookup finds a kind by its cluster-scoped group or that group's namespaced twin.
func Lookup(gk schema.GroupKind) (Kind, bool) {
	labels, ours := strings.CutSuffix(gk.Group, domain)
	if !ours {
		return Kind{}, false
	}
	service, cloud, hasService := strings.Cut(strings.TrimSuffix(labels, ".m"), ".")
	if !hasService {
		cloud = service
	} else if service == cloud {
		return Kind{}, false
	}
	t := tableOf(cloud)
	return t.find(t.byName, service+"."+gk.Kind)
}

// OfType finds the kind of a Terraform resource type.
func OfType(terraformType string) (Kind, bool) {
	for cloud, prefix := range typePrefixes {
		if strings.HasPrefix(terraformType, prefix) {
			t := tableOf(cloud)
			return t.find(t.byType, terraformType)
		}
	}
	return Kind{}, false
}

// Reference is how a field takes its value from another resource.
type Reference struct {
	Target schema.GroupKind
	// Value is empty for the target's external name, or else atProvider.x or forProvider.x.
	Value string
	// RefField and SelectorField are the names of the field's two siblings.
	RefField, SelectorField string
}

// Reference says what the field at a path under forProvider, such as vpcConfig.subnetIds, may refer
// to. The path has no indexes; list says that the field itself is a list. Where a name leaves no
// doubt, as vpcId does, a field gets a reference even if Upbound gives it none.
func (k Kind) Reference(path string, list bool) (Reference, bool) {
	field := path[strings.LastIndexByte(path, '.')+1:]
	links := tableOf(k.Cloud).links
	for _, key := range []linkKey{{k.Service, k.Kind, path}, {k.Service, "", field}, {"", "", field}} {
		l, found := links[key]
		if !found {
			continue
		}
		stem, suffix := cmp.Or(l.stem, field), "Ref"
		if list {
			suffix = "Refs"
		}
		return Reference{
			Target: groupKind(k.Cloud, l.service, l.kind), Value: l.value,
			RefField: stem + suffix, SelectorField: stem + "Selector",
		}, true
	}
	return Reference{}, false
}
