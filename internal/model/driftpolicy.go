package model

import (
	"strings"
	"time"

	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/shape"
	"github.com/kedge/kedge/schemas"
)

// leastStaleness keeps a slip of the unit from spending the whole budget on sweeps.
const leastStaleness = 100 * time.Millisecond

var driftPolicy = builtin{
	kind:   schemas.Kind{Group: "kedge.io", Kind: "DriftPolicy", Plural: "driftpolicies", Versions: []string{"v1alpha1"}},
	schema: driftPolicySchema, check: checkDriftPolicy,
	columns: []schemas.Column{
		textColumn("KINDS", ".spec.selector.kinds"),
		textColumn("MODE", ".spec.mode"),
		textColumn("GRACE", ".spec.gracePeriod"),
		textColumn("STALENESS", ".spec.maxStaleness"),
		textColumn("UNDECLARED", ".spec.undeclared"),
		textColumn("VANISHED", ".spec.vanished"),
		{Name: "IGNORED", Type: "string", JSONPath: ".spec.ignoreFields", Wide: true},
	},
}

func driftPolicySchema(string) shape.Schema {
	return withSpec(shape.Object(shape.Fields{
		"selector": shape.Object(shape.Fields{
			"kinds": shape.List(shape.Name), "namespaces": shape.List(shape.Name), "matchLabels": shape.StringMap,
		}),
		"mode":         shape.Enum("Repair", "Report"),
		"ignoreFields": shape.List(shape.Name),
		"gracePeriod":  shape.String,
		"maxStaleness": shape.String,
		"undeclared":   shape.Enum("Report", "Ignore", "Revert"),
		"vanished":     shape.Enum("Recreate", "Wait"),
	}))
}

func checkDriftPolicy(o *object.Object, found *findings) {
	for name, least := range map[string]time.Duration{"gracePeriod": 0, "maxStaleness": leastStaleness} {
		text, given := object.Value(o, "spec", name).(string)
		switch duration, err := time.ParseDuration(text); {
		case !given:
		case err != nil:
			found.fail(specPath.Child(name), "%.80q is not a duration; write it as 30s, 5m or 1h30m", text)
		case duration < least:
			found.fail(specPath.Child(name), "must be at least %s", least)
		}
	}
	paths, _ := object.Value(o, "spec", "ignoreFields").([]any)
	for i, path := range paths {
		text, _ := path.(string)
		checkIgnoredField(specPath.Child("ignoreFields").Item(i), text, found)
	}
}

// checkIgnoredField refuses the paths that could never match, since they would seem to protect a field.
func checkIgnoredField(at fieldpath.Path, path string, found *findings) {
	isTag := strings.HasPrefix(path, "tags.")
	switch under, whole := strings.CutPrefix(strings.TrimPrefix(path, "spec."), "forProvider."); {
	case whole:
		found.fail(at, "is a path under spec.forProvider; write %.80q", under)
	case strings.Contains(strings.TrimSuffix(path, "*"), "*"), !isTag && strings.Contains(path, "*"):
		found.fail(at, "may have a * only at the end of a tag's key, as in tags.platform_*")
	case !isTag && strings.ContainsAny(path, "[]"):
		found.fail(at, "cannot reach into a list; name the whole list, or a tag as tags.KEY")
	case strings.HasPrefix(path, "."), path == "tags.", !isTag && strings.HasSuffix(path, "."):
		found.fail(at, "%.80q is not a path; write it as instanceClass, alias.name or tags.team", path)
	}
}
