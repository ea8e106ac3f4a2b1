package upbound

import (
	"cmp"
	_ "embed"
	"strings"
	"sync"
)

// A table states rules, and then only what departs from them:
//
//	vpcId > ec2.VPC            before any service: every field of this name, in the whole cloud
//	[sqs] v=1,2                a service, with the settings that its kinds share
//	queueUrl > Queue@url       before any kind: every field of this name, in the service
//	Queue name=name            a kind, with the settings in which it differs
//		redrive.arn > Queue@arn  indented: one path of the kind above
//
// The settings are:
//
//	type  the Terraform type less the provider's prefix, where * is the kind in snake case; SERVICE_* unless set
//	v     the versions, where 2 is v1beta2; 1 unless set
//	name  the argument that takes the external name, - for none or ? for a special rule; - unless set
//
// A reference gives the target's external name, or @x for atProvider.x, or #x for forProvider.x.
// It ends in "as STEM" where the …Ref and …Selector fields are not named after the field itself.
var (
	//go:embed tables/aws.txt
	awsText string
	//go:embed tables/gcp.txt
	gcpText string
	//go:embed tables/azure.txt
	azureText string
)

var typePrefixes = map[string]string{"aws": "aws_", "gcp": "google_", "azure": "azurerm_"}

var tables = map[string]func() *table{
	"aws":   sync.OnceValue(func() *table { return parse("aws", awsText) }),
	"gcp":   sync.OnceValue(func() *table { return parse("gcp", gcpText) }),
	"azure": sync.OnceValue(func() *table { return parse("azure", azureText) }),
}

func tableOf(cloud string) *table {
	if load, known := tables[cloud]; known {
		return load()
	}
	return &table{}
}

type table struct {
	kinds          []Kind
	byName, byType map[string]int
	links          map[linkKey]link
}

func (t *table) find(index map[string]int, key string) (Kind, bool) {
	i, found := index[key]
	if !found {
		return Kind{}, false
	}
	return t.kinds[i], true
}

// linkKey has no kind for a service's rule, and no service either for a cloud's.
type linkKey struct{ service, kind, path string }

type link struct{ service, kind, value, stem string }

func parse(cloud, text string) *table {
	t := &table{byName: map[string]int{}, byType: map[string]int{}, links: map[linkKey]link{}}
	var service, kind string
	var shared settings
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		switch {
		case len(words) == 0 || words[0] == "#":
		case strings.HasPrefix(line, "["):
			service, kind = strings.Trim(words[0], "[]"), ""
			shared = settings{typ: service + "_*", versions: "1", name: "-"}.with(words[1:])
		case len(words) > 2 && words[1] == ">":
			t.links[linkKey{service, kind, words[0]}] = parseLink(service, words[2:])
		default:
			kind = words[0]
			k := shared.with(words[1:]).kind(cloud, service, kind)
			t.byName[service+"."+kind], t.byType[k.Type] = len(t.kinds), len(t.kinds)
			t.kinds = append(t.kinds, k)
		}
	}
	return t
}

func parseLink(service string, words []string) link {
	l := link{service: service, kind: words[0]}
	if target, field, found := strings.Cut(l.kind, "@"); found {
		l.kind, l.value = target, "atProvider."+field
	} else if target, field, found := strings.Cut(l.kind, "#"); found {
		l.kind, l.value = target, "forProvider."+field
	}
	if other, kind, found := strings.Cut(l.kind, "."); found {
		l.service, l.kind = other, kind
	}
	if len(words) == 3 {
		l.stem = words[2]
	}
	return l
}

type settings struct{ typ, versions, name string }

func (s settings) with(words []string) settings {
	given := map[string]string{}
	for _, word := range words {
		key, value, _ := strings.Cut(word, "=")
		given[key] = value
	}
	return settings{cmp.Or(given["type"], s.typ), cmp.Or(given["v"], s.versions), cmp.Or(given["name"], s.name)}
}

func (s settings) kind(cloud, service, name string) Kind {
	k := Kind{
		Cloud: cloud, Service: service, Kind: name, SpecialName: s.name == "?",
		Type: typePrefixes[cloud] + strings.Replace(s.typ, "*", snakeCase(name), 1),
	}
	if s.name != "-" && s.name != "?" {
		k.NameArgument = s.name
	}
	for version := range strings.SplitSeq(s.versions, ",") {
		if !strings.HasPrefix(version, "v") {
			version = "v1beta" + version
		}
		k.Versions = append(k.Versions, version)
	}
	return k
}
