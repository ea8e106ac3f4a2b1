package migrate

import (
	_ "embed"
	"fmt"
	"path"
	"strings"
	"sync"

	"github.com/kedge/kedge/schemas"
)

//go:embed rules.txt
var rulesText string

// rule is what a schema does not tell of a field. rules.txt explains the notation.
type rule struct {
	never, hasDefault, argument bool
	// pattern matches the default.
	pattern string
}

func (r rule) isDefault(value any) bool {
	matched, _ := path.Match(r.pattern, fmt.Sprint(value)) // a test tries every pattern
	return r.hasDefault && matched
}

// rules are by "cloud/service/Kind" and then by field. Those of a whole cloud are under "cloud".
var rules = sync.OnceValue(func() map[string]map[string]rule {
	all := map[string]map[string]rule{}
	var kind string
	for line := range strings.Lines(rulesText) {
		words := strings.Fields(line)
		if len(words) == 0 || words[0] == "#" {
			continue
		}
		if line[0] != '\t' {
			kind, words = words[0], words[1:]
			all[kind] = map[string]rule{}
		}
		for _, word := range words {
			field, pattern, hasDefault := strings.Cut(word, "=")
			field, argument := strings.CutSuffix(field, "!")
			all[kind][field] = rule{never: !hasDefault && !argument, hasDefault: hasDefault, argument: argument, pattern: pattern}
		}
	}
	return all
})

// cloudAndService reads a group such as rds.aws.m.upbound.io.
func cloudAndService(group string) (cloud, service string) {
	labels := strings.Split(strings.TrimSuffix(strings.TrimSuffix(group, ".upbound.io"), ".m"), ".")
	return labels[len(labels)-1], labels[0]
}

func rulesOf(kind *schemas.Kind) (own, shared map[string]rule) {
	cloud, service := cloudAndService(kind.Group)
	return rules()[cloud+"/"+service+"/"+kind.Kind], rules()[cloud]
}

func ruleFor(kind *schemas.Kind, field string) rule {
	own, shared := rulesOf(kind)
	if found, has := own[field]; has {
		return found
	}
	for pattern, found := range own {
		if matched, _ := path.Match(pattern, field); matched {
			return found
		}
	}
	return shared[field]
}

// hasRuleWithin reports whether a field, or one inside it, has a default.
func hasRuleWithin(kind *schemas.Kind, field string) bool {
	own, _ := rulesOf(kind)
	for name, found := range own {
		if found.hasDefault && strings.HasPrefix(name+".", field+".") {
			return true
		}
	}
	return false
}
