package terraform

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/executors/terraform/internal/mapping"
	"github.com/kedge/kedge/executors/terraform/internal/plugin"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/schemas"
)

const (
	regionField = "region"
	// otherTags is what a field called tags is known as where labels are the resource's tags.
	otherTags = "tagList"
	listBatch = 50
)

// No schema says these things, so they go by names.
var (
	holdsData = regexp.MustCompile(`_(db_instance|database|table|dataset|bucket|cluster|volume|disk|file_system|repository|user_pool|key|secret|log_group|stream|queue|vault|domain|instance|server|account|cache|share|container)$`)
	sensitive = regexp.MustCompile(`_(iam|policy|permission|acl|firewall|security|role|grant)(_|$)`)
	// readsFile would let whoever declares a resource have one of the server's files sent to it.
	readsFile     = regexp.MustCompile(`^(filename|zip_file|config_bundle|.+_filename|(.+_)?file_?path|zip_deploy_file|(key|cert|certificate|source)_file)$`)
	uploadsSource = regexp.MustCompile(`_(object|blob|file)$`)
	guards        = regexp.MustCompile(`delet(e|ion)_protection|termination_protection|disable_api_termination|^force_(destroy|delete)$|final_snapshot|window_in_days$|^deletion_policy$`)
)

// namesRemoteFile are the types in which an argument that readsFile matches names a file in the cloud.
var namesRemoteFile = []string{
	"azurerm_data_factory_dataset_azure_blob", "azurerm_data_share_dataset_blob_storage", "azurerm_data_share_dataset_data_lake_gen2",
	"google_cloudbuild_trigger", "google_sql_source_representation_instance",
}

type (
	resource    = executors.Resource[executors.Fields]
	observation = executors.Observation[executors.Fields]
)

// kind is a type of resource with what its provider has said of it.
type kind struct {
	outline
	plugin.Type
	catalog *plugin.Catalog
	// tags holds the resource's tags, and name its external name. Either may be nil.
	tags, name *mapping.Member
}

func newKind(outlined outline, resourceType plugin.Type, catalog *plugin.Catalog) *kind {
	k := &kind{outline: outlined, Type: resourceType, catalog: catalog}
	for i := range k.Members {
		k.restrict(&k.Members[i])
	}
	if tags := k.Members.Named(k.traits.tags); tags != nil && tags.Optional && tags.Type.Equals(cty.Map(cty.String)) {
		k.tags = tags
	}
	if name := k.Members.Named(k.nameArgument); name != nil && name.Type == cty.String {
		k.name = name
	}
	label := k.Members.Named("name")
	k.defaultsName = k.defaultsName && k.name == nil && label != nil && label.Required
	maps.DeleteFunc(k.schema.Spellings, func(other, usual string) bool { return k.declaredAs(other) != nil || k.declaredAs(usual) == nil })
	if other := k.Members.Named(drift.TagsField); other != nil && k.tags != nil && other != k.tags {
		other.Field, k.schema.Spellings = otherTags, map[string]string{drift.TagsField: otherTags}
	}
	if k.tags != nil && k.tags.Field != drift.TagsField {
		k.schema.TagsAt, k.tags.Field = k.tags.Field, drift.TagsField
	}
	return k
}

// restrict keeps from manifests the attributes that are not theirs to set.
func (k *kind) restrict(m *mapping.Member) {
	isCloud := k.traits.binary != ""
	switch {
	case m.Name == "timeouts":
		m.Hidden = true
	case m.Computed && (m.Name == "id" || m.Name == "tags_all"), m.Name == regionField && k.traits.regional && !m.Required:
		m.Optional = false
	case slices.Contains(namesRemoteFile, k.Name):
	case isCloud && m.Type == cty.String && m.Optional && (readsFile.MatchString(m.Name) || m.Name == "source" && uploadsSource.MatchString(k.Name)):
		m.Hidden, k.schema.Unsupported = true, append(k.schema.Unsupported, m.Field)
	}
}

func (k *kind) define() *executors.Kind {
	defined := &executors.Kind{
		Schema: k.schema, Global: k.global, ListBatch: listBatch, SweepCost: "a read for each", Lingers: true,
		HoldsData: holdsData.MatchString(k.Name), Sensitive: sensitive.MatchString(k.Name),
		Secrets: k.Members.SecretRefs, Normalize: normalize, Overwrites: func(executors.Fields) bool { return false },
		Read: k.read, List: k.list, Create: k.create, Update: k.update, Delete: k.delete, Poll: poll,
	}
	defined.Schema.Class, defined.Schema.Bridged, defined.Schema.Fields = schemas.Managed, true, k.fields()
	if account := k.Members.Named(k.traits.account); account != nil && (account.Optional || account.Required) && account.Computed {
		defined.AccountField = account.Field
	}
	if k.tags != nil {
		defined.Tag = k.tag
	}
	if k.name != nil {
		defined.ID = k.nameOf
	} else {
		defined.Find = k.find
	}
	return defined
}

func (k *kind) fields() []schemas.Field {
	fields := k.Members.Describe(k.style)
	for i := range fields {
		field := &fields[i]
		member := k.declaredAs(field.Name)
		switch {
		case member == k.name:
			field.Required, field.Immutable, field.Reference = false, true, nil
		case k.defaultsName && member.Name == "name":
			field.Required = false
		case field.Output || member.Sensitive || member == k.tags:
		default:
			field.GuardsDeletion = guards.MatchString(member.Name)
			field.Attached = !member.Required && !field.GuardsDeletion && (!member.Type.IsPrimitiveType() || member.Type == cty.String && !member.Computed && strings.HasSuffix(member.Name, "policy"))
		}
	}
	if k.takesRegion() {
		fields = slices.DeleteFunc(fields, func(field schemas.Field) bool { return field.Name == regionField })
		fields = append(fields, schemas.Field{Name: regionField, Type: schemas.String, Option: k.global})
	}
	return fields
}

// takesRegion reports whether spec.forProvider.region only says where to send the calls.
func (k *kind) takesRegion() bool {
	own := k.Members.Named(regionField)
	return k.traits.regional && (own == nil || !own.Required)
}

func (k *kind) declaredAs(field string) *mapping.Member {
	if at := slices.IndexFunc(k.Members, func(m mapping.Member) bool { return m.Declared() == field }); at >= 0 {
		return &k.Members[at]
	}
	return nil
}

func (k *kind) nameOf(r resource) string {
	declared, _ := r.Want[k.name.Field].(string)
	return cmp.Or(declared, r.Name)
}

// normalize serves where the last observation is compared with the spec, for which there is no plan.
func normalize(want, have *executors.Fields) {
	*have = maps.Clone(*have)
	for name, declared := range *want {
		if *have != nil && mapping.Satisfies(declared, (*have)[name]) {
			(*have)[name] = declared
		}
	}
}
