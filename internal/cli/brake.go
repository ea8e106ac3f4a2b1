package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/internal/client"
	"github.com/kedge/kedge/internal/object"
)

// brakeReport is what `kedge brake` prints.
type brakeReport struct {
	Engaged   bool      `json:"engaged"`
	EngagedAt time.Time `json:"engagedAt,omitzero"`
	Waiting   []braked  `json:"waiting"`
}

// braked is something that a release of the brake would let go.
type braked struct {
	Object       events.ObjectRef `json:"object"`
	ExternalName string           `json:"externalName,omitempty"`
	Action       string           `json:"action"`
	// Behind says what else it waits for, if it has yet to reach the brake.
	Behind string `json:"behind,omitempty"`
}

func brakeCommand() *cobra.Command {
	return reportCommand("brake", "Say whether the brake on mass deletion and re-creation is on, and what it holds back", runBrake)
}

func runBrake(cmd *cobra.Command, api *client.Client, output outputFormat) error {
	brake, err := api.Brake(cmd.Context())
	report := brakeReport{Engaged: brake.Engaged(), EngagedAt: brake.EngagedAt, Waiting: []braked{}}
	if err == nil && report.Engaged {
		report.Waiting, err = listBraked(cmd.Context(), api)
	}
	switch out := cmd.OutOrStdout(); {
	case err != nil:
		return err
	case output.isData():
		return output.printData(out, report)
	case !report.Engaged:
		printLine(out, "The brake is off.")
	default:
		printLine(out, "The brake has been on for %s, since more than %d resources were to be deleted or re-created within %s.",
			age(brake.EngagedAt, time.Now()), brake.Limit.Threshold, brake.Limit.Window)
		printLine(out, "`kedge release brake` lets these %d go:", len(report.Waiting))
		rows := [][]string{{"OBJECT", "EXTERNAL-NAME", "ACTION", "BEHIND"}}
		for _, one := range report.Waiting {
			rows = append(rows, []string{objectTitle(one.Object), one.ExternalName, one.Action, one.Behind})
		}
		new(table).print(out, rows...)
	}
	return nil
}

func listBraked(ctx context.Context, api *client.Client) ([]braked, error) {
	waiting := []braked{}
	err := eachManaged(ctx, api, func(ref events.ObjectRef, o *object.Object) {
		one := braked{Object: ref, ExternalName: object.Annotation(o, object.ExternalNameAnnotation)}
		if synced := object.FindCondition(o, object.Synced); synced.Reason != object.ReasonBraked {
			one.Behind = synced.Message
		}
		switch {
		case object.Deleting(o):
			one.Action = "delete"
		case object.FindCondition(o, object.Ready).Reason == object.ReasonVanished:
			one.Action = "re-create"
		case object.FindCondition(o, object.Synced).Reason == object.ReasonBraked:
			one.Action = "apply"
		default:
			return
		}
		waiting = append(waiting, one)
	})
	return waiting, err
}
