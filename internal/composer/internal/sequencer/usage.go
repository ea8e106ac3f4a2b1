package sequencer

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/kedge/kedge/internal/composer/internal/pipeline"
	"github.com/kedge/kedge/internal/object"
)

// enoughUsages is past what a render may yield, and ends a pairing of hundreds with hundreds early.
const enoughUsages = 2000

// addUsages makes each resource that exists a user of those just before it in the sequence.
func (s *sequencer) addUsages(usages map[string]*pipeline.Resource, r rule, state *pipeline.State) {
	for i := 1; i < len(r.patterns); i++ {
		earlier := matching(r.patterns[i-1], state.Desired)
		for _, user := range matching(r.patterns[i], state.Observed) {
			by := &object.Object{Object: state.Observed[user].Fields}
			if isUsage(by) {
				continue
			}
			for _, used := range earlier {
				if of, exists := state.Observed[used]; exists && used != user && len(usages) < enoughUsages {
					usages[user+"-"+used+"-usage"] = &pipeline.Resource{Fields: s.usage(&object.Object{Object: of.Fields}, by), Readiness: pipeline.Ready}
				}
			}
		}
	}
}

func isUsage(o *object.Object) bool {
	kind := o.GroupVersionKind()
	return strings.HasSuffix(kind.Group, ".crossplane.io") && (kind.Kind == "Usage" || kind.Kind == "ClusterUsage")
}

func (s *sequencer) usage(of, by *object.Object) map[string]any {
	party := func(o *object.Object) map[string]any {
		return map[string]any{"apiVersion": o.GetAPIVersion(), "kind": o.GetKind(), "resourceRef": map[string]any{"name": o.GetName()}}
	}
	usage := &object.Object{Object: map[string]any{
		"apiVersion": "protection.crossplane.io/v1beta1", "kind": "Usage",
		"spec": map[string]any{"of": party(of), "by": party(by), "reason": "dependency", "replayDeletion": s.ReplayDeletion},
	}}
	usage.SetName(usageName(of, by))
	switch {
	case s.UsageVersion == "v1":
		usage.SetAPIVersion("apiextensions.crossplane.io/v1beta1")
	case of.GetNamespace() == "":
		usage.SetKind("ClusterUsage")
	default:
		usage.SetNamespace(of.GetNamespace())
	}
	return usage.Object
}

// usageName is the function's, so that a Usage that it made is found again.
func usageName(of, by *object.Object) string {
	const longest = 63
	stem := strings.ToLower(strings.Join([]string{by.GetKind(), by.GetName(), of.GetKind(), of.GetName()}, "-"))
	sum := sha256.Sum256([]byte(stem))
	suffix := fmt.Sprintf("-%x-dependency", sum[:3])
	if room := longest - len(suffix); len(stem) > room {
		stem = strings.TrimSuffix(stem[:room], "-")
	}
	return stem + suffix
}
