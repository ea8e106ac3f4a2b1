package lifecycle

import (
	"slices"
	"testing"
)

func TestOurOwnWritesAreNotDrift(t *testing.T) {
	landing := []given{settled, wants("size", 2), sent, has("size", 3), has("zone", "b")}
	for name, c := range map[string]struct {
		givens []given
		want   []string
	}{
		"someone's changes":             {[]given{settled, has("size", 3), has("zone", "b")}, []string{"size", "zone"}},
		"a new resource":                {[]given{created, ours, has("size", 3)}, nil},
		"a write that is landing":       {landing, nil},
		"the same, with an audit event": {append(slices.Clone(landing), alerted), []string{"size"}},
	} {
		facts := Facts{Now: noon, Kind: named, Policies: everything, Owner: me, Want: fields{"size": 1}}
		for _, apply := range c.givens {
			apply(&facts)
		}
		last := fields{"size": 1, "tags": facts.Found.State["tags"]}
		var got []string
		for _, change := range facts.Drift(last, facts.Differences()) {
			got = append(got, change.Field)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
