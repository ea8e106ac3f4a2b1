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
	"github.com/kedge/kedge/internal/drift"
)

// placeholders are the ids of resources that have none.
var placeholders = []string{"", "-", "none", "static"}

var generatedID = regexp.MustCompile(`/|[0-9a-f]{8}|[0-9A-Z]{10}`)

// connectionKeys are those that Upbound's providers publish beside the sensitive attributes, by the attribute of each.
var connectionKeys = map[string]map[string]string{
	"aws_iam_access_key":                {"username": "id", "password": "secret"},
	"aws_db_instance":                   {"username": "username", "password": "password", "endpoint": "endpoint", "address": "address", "host": "address", "port": "port"},
	"aws_rds_cluster":                   {"master_username": "master_username", "endpoint": "endpoint", "reader_endpoint": "reader_endpoint", "port": "port"},
	"aws_docdb_cluster":                 {"username": "master_username", "password": "master_password", "endpoint": "endpoint", "port": "port"},
	"aws_elasticache_replication_group": {"primary_endpoint_address": "primary_endpoint_address", "reader_endpoint_address": "reader_endpoint_address", "port": "port"},
	"aws_sqs_queue":                     {"url": "url"},
}

// identify returns a resource's id and its external name.
func (v *visit) identify(state cty.Value) (id, name string) {
	if id = mapping.Text(state, "id"); v.Members.Named("id") == nil {
		// Such a type is imported by what it is declared with.
		var required []string
		for _, member := range v.Members {
			if text := mapping.Text(state, member.Name); member.Required && !member.Sensitive && text != "" {
				required = append(required, text)
			}
		}
		id = cmp.Or(mapping.Text(state, "arn"), strings.Join(required, ","))
	}
	secret := slices.Contains(slices.Collect(maps.Values(v.Members.Sensitive(state))), id)
	if slices.Contains(placeholders, id) || secret {
		id = v.resource.Owner
	}
	if v.name != nil {
		name = mapping.Text(state, v.name.Name)
	}
	if name = cmp.Or(name, id); name == id {
		id = v.unique(name, state)
	}
	return id, name
}

func (v *visit) observe(known entry, state cty.Value) *observation {
	found := &observation{State: v.Members.Observe(state), Connection: map[string]string{}}
	found.ID, found.ExternalName = v.identify(state)
	if v.tags != nil {
		if tags := respelled(v.tagsIn(state), inverse(v.access.TagKeys)); len(tags) > 0 {
			found.State[drift.TagsField] = tags
		}
	}
	if v.takesRegion() && !v.global {
		found.State[regionField] = v.region
	}
	for path, value := range v.Members.Sensitive(state) {
		found.Connection["attribute."+path] = value
	}
	for key, attribute := range connectionKeys[v.Name] {
		if value := mapping.Attr(state, attribute); value != cty.NilVal && !value.IsNull() && value.Type() == cty.Number {
			found.Connection[key] = value.AsBigFloat().Text('f', -1)
		} else {
			found.Connection[key] = mapping.Text(state, attribute)
		}
	}
	if known.Unfinished {
		found.Detail = cmp.Or(mapping.Text(state, "status"), mapping.Text(state, "state"))
		found.Phase = phaseOf(strings.ToLower(found.Detail))
	}
	found.Aliases = v.aliases(found, state)
	return found
}

// phaseOf guesses. Only a create that the provider did not see through needs it.
func phaseOf(status string) executors.Phase {
	switch {
	case strings.Contains(status, "fail"), strings.Contains(status, "error"):
		return executors.Unavailable
	case strings.Contains(status, "creating"), strings.Contains(status, "provisioning"), status == "pending":
		return executors.Creating
	}
	return executors.Available
}

// aliases are as AuditEvent.Identifiers has them. A name that a person chose counts only in its own
// service, where an ARN says which that is.
func (v *visit) aliases(found *observation, state cty.Value) (aliases []string) {
	arn := mapping.Text(state, "arn")
	aliases = []string{arn, mapping.Text(state, "self_link"), mapping.Text(state, "url")}
	names := []string{found.ID, found.ExternalName, mapping.Text(state, "name")}
	for _, member := range v.Members {
		// What has no ARN is a part of something else, and its events name that.
		if arn == "" && member.Required && !member.Sensitive && v.style.Reference != nil && v.style.Reference(member.Field, false) != nil {
			names = append(names, mapping.Text(state, member.Name))
		}
	}
	for _, name := range names {
		if parts := strings.Split(arn, ":"); len(parts) > 2 && name != "" && name != arn && !generatedID.MatchString(name) {
			name = parts[2] + ":" + name
		}
		aliases = append(aliases, name)
	}
	return slices.DeleteFunc(aliases, func(alias string) bool { return alias == "" })
}

func (k *kind) tagsIn(state cty.Value) map[string]string {
	tags := map[string]string{}
	if value := mapping.Attr(state, k.tags.Name); value != cty.NilVal && !value.IsNull() {
		for key, tag := range value.AsValueMap() {
			if !tag.IsNull() {
				tags[key] = tag.AsString()
			}
		}
	}
	return tags
}

func respelled(tags, keys map[string]string) map[string]any {
	spelled := map[string]any{}
	for key, value := range tags {
		spelled[cmp.Or(keys[key], key)] = value
	}
	return spelled
}

func inverse(keys map[string]string) map[string]string {
	inverted := map[string]string{}
	for from, to := range keys {
		inverted[to] = from
	}
	return inverted
}
