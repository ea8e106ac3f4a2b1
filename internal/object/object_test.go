package object

import (
	"strings"
	"testing"
)

func TestSetReplacesAParentThatIsNoMap(t *testing.T) {
	o := &Object{Object: map[string]any{"spec": map[string]any{"kept": "yes", "nested": nil}}}
	Set(o, "value", "spec", "nested", "leaf")
	if String(o, "spec", "nested", "leaf") != "value" || String(o, "spec", "kept") != "yes" {
		t.Errorf("got %v", o.Object)
	}
	if Value(o, "spec", "kept", "below") != nil || Map(o, "spec", "kept") != nil || String(o, "spec") != "" {
		t.Error("a value of the wrong shape does not read as absent")
	}
}

func TestDecodeNamesThePathOfAWrongShape(t *testing.T) {
	o := &Object{Object: map[string]any{"spec": map[string]any{"size": "big"}}}
	type sized struct {
		Size int `json:"size"`
	}
	if _, err := Decode[sized](o, "spec"); err == nil || !strings.HasPrefix(err.Error(), "spec: ") {
		t.Errorf("a wrong shape gave %v", err)
	}
	if got, err := Decode[sized](o, "status"); err != nil || got.Size != 0 {
		t.Errorf("an absent map gave %v, %v", got, err)
	}
}

// Generated manifests often carry null timestamps.
func TestANullTimestampIsNoDeletionRequest(t *testing.T) {
	for timestamp, want := range map[any]bool{nil: false, "2026-01-01T00:00:00Z": true} {
		if o := (&Object{Object: map[string]any{"metadata": map[string]any{"deletionTimestamp": timestamp}}}); Deleting(o) != want {
			t.Errorf("with %v, Deleting is not %v", timestamp, want)
		}
	}
}

func TestSuffixed(t *testing.T) {
	for stem, want := range map[string]string{"db": "db-xyz", "orders": "orders-xyz", "orders-db": "orders-xyz", "order.db": "order-xyz", "abcd--e": "abcd-xyz"} {
		if got := Suffixed(stem, "xyz", 10); got != want {
			t.Errorf("Suffixed(%q) = %q, want %q", stem, got, want)
		}
	}
}
