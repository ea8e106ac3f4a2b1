package migrate

import (
	"cmp"
	"path"
	"slices"
	"strings"

	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/survey"
	"github.com/kedge/kedge/schemas"
)

// Found is a resource that a survey came upon.
type Found struct {
	survey.Resource
	Kind *schemas.Kind
}

// CloudOptions say which of the found resources are converted, and how.
type CloudOptions struct {
	Options
	Config string
	// Tags must all be on a resource. An empty value matches any.
	Tags map[string]string
	// Regions, if there are any, keep only those resources of GCP and Azure that are in one.
	Regions []string
}

type sighting struct {
	Found
	fields map[string]any
	source string
}

// Cloud converts what surveys found.
func Cloud(found []Found, options CloudOptions) *Result {
	result, names, judge := &Result{}, newNamer(options.Prefix), admitter{}
	var all []sighting
	for _, one := range found {
		_, service := cloudAndService(one.Kind.Group)
		s := sighting{Found: one, source: service + " " + one.Kind.Kind + " " + one.ExternalName}
		if err := kjson.Unmarshal(one.Fields, &s.fields); err != nil {
			result.omit(s.source, "", "%v", err)
		} else {
			all = append(all, s)
		}
	}
	slices.SortStableFunc(all, func(a, b sighting) int {
		return cmp.Or(strings.Compare(a.source, b.source), strings.Compare(a.identity(), b.identity()))
	})
	for _, s := range options.choose(withoutRepeats(all)) {
		if s.Object != "" {
			result.omit(s.source, "", "it is %s already", s.Object)
			continue
		}
		t := tidier{kind: s.Kind, spell: asIs, detector: newDetector(options.Options, nil), omit: func(field, reason string) { result.omit(s.source, field, "%s", reason) }}
		name := names.name(s.Kind.GroupKind(), s.identity(), s.words()...)
		o := observing(s.Kind, name, s.ExternalName, options.Config, t.forProvider(asWritten(s.Kind, s.fields)))
		result.add(judge, &Manifest{Object: o, Source: s.source, kind: s.Kind, known: s.fields, knownAs: s.ExternalName})
	}
	result.finish()
	return result
}

func (s sighting) identity() string {
	return s.ExternalName + " " + textAt(s.fields, "region") + " " + textAt(s.fields, "id")
}

// words prefer what people call a resource to an id that the cloud picked.
func (s sighting) words() []string {
	name := cmp.Or(drift.Tags(s.fields)["Name"], textAt(s.fields, "name"), textAt(s.fields, "identifier"), path.Base(s.ExternalName))
	if s.Kind.Resource == "route53/Record" {
		return []string{name, textAt(s.fields, "type"), textAt(s.fields, "setIdentifier")}
	}
	return []string{name}
}

// withoutRepeats leaves a thing that two kinds show to the one that made it.
func withoutRepeats(all []sighting) []sighting {
	defaultPools, gatewayAddresses := map[string]bool{}, map[string]bool{}
	for _, s := range all {
		if pool := object.String(&object.Object{Object: s.fields}, "defaultNodePool", "name"); pool != "" {
			defaultPools[strings.ToLower(textAt(s.fields, "id")+"/agentPools/"+pool)] = true
		}
		if s.Kind.Resource == "ec2/NATGateway" {
			gatewayAddresses[textAt(s.fields, "allocationId")] = true
		}
	}
	for _, s := range all {
		if s.Kind.Resource == "ec2/EIP" && gatewayAddresses[s.ExternalName] {
			delete(s.fields, "networkInterface")
		}
	}
	return slices.DeleteFunc(all, func(s sighting) bool {
		return defaultPools[strings.ToLower(textAt(s.fields, "id"))] ||
			s.Kind.Resource == "s3/BucketVersioning" && object.String(&object.Object{Object: s.fields}, "versioningConfiguration", "status") == "Disabled"
	})
}

// choose keeps what matches. A resource that can have no tags, or is in no region of its own, goes
// with the one that it belongs to.
func (o CloudOptions) choose(all []sighting) []sighting {
	kept := map[string]bool{}
	for _, s := range all {
		if matches, judged := o.judge(s); matches && judged {
			kept[s.Kind.GroupKind().String()+" "+s.ExternalName], kept[s.Kind.GroupKind().String()+" "+textAt(s.fields, "id")] = true, true
		}
	}
	return slices.DeleteFunc(all, func(s sighting) bool {
		if matches, judged := o.judge(s); judged || !matches {
			return !matches
		}
		return !slices.ContainsFunc(s.Kind.Fields, func(field schemas.Field) bool {
			return field.Reference != nil && (field.Parent || field.Required && field.Name != "resourceGroupName") &&
				kept[field.Reference.Target.String()+" "+textAt(s.fields, field.Name)]
		})
	})
}

// judge reports whether nothing rules a resource out, and whether it has all that the filters ask about.
func (o CloudOptions) judge(s sighting) (matches, judged bool) {
	matches, judged = true, len(o.Tags) == 0 || s.Kind.Field(drift.TagsField) != nil
	tags := drift.Tags(s.fields)
	for key, want := range o.Tags {
		if have, tagged := tags[key]; judged && (!tagged || want != "" && have != want) {
			matches = false
		}
	}
	if len(o.Regions) == 0 || s.Kind.Cloud == "aws" {
		return matches, judged
	}
	fold := func(region string) string { return strings.ToLower(strings.ReplaceAll(region, " ", "")) }
	where := fold(cmp.Or(textAt(s.fields, "region"), textAt(s.fields, "location")))
	if where == "" && slices.ContainsFunc(s.Kind.Fields, func(field schemas.Field) bool { return field.Parent }) {
		return matches, false
	}
	// A zone's name starts with its region's.
	return matches && slices.ContainsFunc(o.Regions, func(region string) bool { return strings.HasPrefix(cmp.Or(where, Global)+"-", fold(region)+"-") }), judged
}

// Global stands for a region where a resource has none.
const Global = "global"
