package terraform

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/gocty"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/executors/terraform/internal/mapping"
	"github.com/kedge/kedge/executors/terraform/internal/plugin"
	"github.com/kedge/kedge/internal/digest"
)

// longestGrace is the default of each of the graces, in days.
const longestGrace = 30

// These arguments say only how a resource is to be deleted.
var (
	destructive = []string{
		"close_on_deletion", "delete_contents_on_destroy", "delete_data_in_filesystem", "delete_reports", "enforce_consumer_deletion",
		"force_delete", "force_delete_warm_pool", "force_destroy", "skip_final_backup", "skip_final_snapshot",
	}
	graces  = []string{"deletion_window_in_days", "permanent_deletion_time_in_days", "recovery_window_in_days"}
	sparing = []string{
		"create_snapshot_before_destroy", "delete_automated_backups", "deletion_policy", "final_snapshot", "final_snapshot_identifier",
		"final_snapshot_name", "preserve", "retain_on_delete", "retain_stack", "skip_destroy",
	}
)

var notInSnapshotName = regexp.MustCompile(`[^a-z0-9]+`)

func (k *kind) delete(ctx context.Context, c any, r resource, _ executors.Fields) error {
	return k.visit(ctx, c, r, func(ctx context.Context, v *visit) error {
		known, prior, err := v.stored(ctx)
		if err == nil {
			prior.Value = v.withFinalSnapshot(v.asDeclaredForDeletion(prior.Value))
			_, err = v.apply(ctx, "delete", known, plugin.Destruction(v.Type, prior))
		}
		return err
	})
}

// asDeclaredForDeletion lets only the spec say how much a deletion destroys. A provider takes that
// from the state, where an earlier spec may have set it, and where an import leaves a grace of 0 days.
func (v *visit) asDeclaredForDeletion(state cty.Value) cty.Value {
	for _, member := range v.Members {
		value := v.resource.Want[member.Field]
		switch {
		case slices.Contains(destructive, member.Name):
			value = value == true
		case slices.Contains(graces, member.Name):
			value = cmp.Or(value, any(longestGrace))
		case value == nil || !slices.Contains(sparing, member.Name):
			continue
		}
		if typed, err := gocty.ToCtyValue(value, member.Type); err == nil {
			state = mapping.With(state, member.Name, typed)
		}
	}
	return state
}

func (v *visit) withFinalSnapshot(state cty.Value) cty.Value {
	const snapshot = "final_snapshot_identifier"
	// Memcached has no snapshots, and refuses a deletion that asks for one.
	if v.resource.Want["skipFinalSnapshot"] == true || mapping.Text(state, snapshot) != "" || mapping.Text(state, "engine") == "memcached" {
		return state
	}
	id, name := v.identify(state)
	stem := strings.ToLower(fmt.Sprintf("%.30s", cmp.Or(mapping.Text(state, "identifier"), name)))
	stem = strings.Trim(notInSnapshotName.ReplaceAllString(stem, "-"), "-")
	return mapping.With(state, snapshot, cty.StringVal(fmt.Sprintf("final-%s-%.8s", stem, digest.Of(id, v.resource.Intent))))
}
