package upbound

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The kinds of a Terraform provider that is not a cloud's are in the group of its name and OtherDomain.
const (
	OtherDomain  = ".terraform.kedge.io"
	OtherVersion = "v1alpha1"
)

// IsOtherGroup reports whether a group is that of a provider that is not a cloud's.
func IsOtherGroup(group string) bool { return strings.HasSuffix(group, OtherDomain) }

// OtherKind returns the kind of a type of resource, such as postgresql_role, of a provider that is
// not a cloud's.
func OtherKind(provider, resourceType string) schema.GroupVersionKind {
	_, rest, _ := strings.Cut(resourceType, "_")
	name := FieldName(rest)
	if rest == "" || rest[0] < 'a' {
		name = FieldName(resourceType)
	}
	return schema.GroupVersionKind{Group: provider + OtherDomain, Version: OtherVersion, Kind: strings.ToUpper(name[:1]) + name[1:]}
}
