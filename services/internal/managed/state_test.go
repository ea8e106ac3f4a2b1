package managed

import (
	"testing"

	"github.com/kedge/kedge/internal/lifecycle"
	"github.com/kedge/kedge/internal/store"
)

// These values are on resources in clouds, so they must never change.
func TestOwnerTagsArePinned(t *testing.T) {
	key := store.Key{Group: "example.org", Kind: "Network", Name: "main"}
	for path, want := range map[string]string{"": "sln2mnjcmjbjcvdu7mcwh2v3", "root/db": "l34gipdaxzrcpocrwpqbjxd6"} {
		if got, err := Load(kind, &store.Record{Key: key, Private: store.Private{Path: path}}, "test"); err != nil || got.Owner != want {
			t.Errorf("with the path %q the owner is %s, %v; want %s", path, got.Owner, err, want)
		}
	}
}

func TestNoPoliciesAreNotAnEmptyList(t *testing.T) {
	for spec, want := range map[string]lifecycle.Policies{
		"":                              {Create: true, Update: true, Delete: true},
		"deletionPolicy: Orphan":        {Create: true, Update: true},
		"managementPolicies: [Observe]": {},
		"managementPolicies: []":        {Paused: true},
	} {
		if got := subject(t, spec).Policies(); got != want {
			t.Errorf("%q allows %+v, want %+v", spec, got, want)
		}
	}
}
