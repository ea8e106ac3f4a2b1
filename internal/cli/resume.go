package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/internal/client"
	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/object"
)

func resumeCommand() *cobra.Command {
	var yes, force, recreate bool
	cmd := &cobra.Command{
		Use:   "resume",
		Short: "After a restore, show what kedge would change in the cloud, and let it",
		Long: "It only shows, unless given --yes. A resource that has been deleted from the cloud since the backup\n" +
			"is not made again even then, but with --recreate or `kedge release KIND NAME --recreate`.",
		Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			server, err := connect(cmd)
			if err != nil {
				return err
			}
			restoration, err := server.Restoration(cmd.Context())
			if err != nil {
				return err
			}
			out := cmd.OutOrStdout()
			if !restoration.Paused() {
				printLine(out, "This store is not waiting after a restore.")
				return nil
			}
			printLine(out, "The store is from a backup of %s, and kedge only observes.", restoration.Taken.Format(time.RFC3339))
			printLine(out, "")
			if err := runPending(cmd, server.Client, outputFormat{}); err != nil {
				return err
			}
			if err := showWithheldSecrets(cmd, server); err != nil {
				return err
			}
			gone, err := showGone(cmd, server, recreate)
			switch printLine(out, ""); {
			case err != nil:
				return err
			case restoration.Unchecked > 0 && yes && !force:
				return fmt.Errorf("%d resources have not been checked yet; wait for their sweep (`kedge freshness` says if one fails), or add --force", restoration.Unchecked)
			case restoration.Unchecked > 0 && !yes:
				printLine(out, "%d resources have not been checked yet, so there may be more. Run this again in a minute.", restoration.Unchecked)
				return nil
			case !yes:
				printLine(out, "Apply the manifests that have changed since the backup, and then run `kedge resume --yes`.")
				return nil
			}
			for i := 0; recreate && i < len(gone); i++ {
				ref := server.Resources.Kind(gone[i].GroupVersionKind().GroupKind()).Ref(gone[i].GetNamespace(), gone[i].GetName())
				if err := server.Annotate(cmd.Context(), ref, object.ReleaseAnnotation, object.String(gone[i], "status", object.AwaitingReleaseField)); err != nil {
					return err
				}
			}
			if err = server.Resume(cmd.Context()); err == nil {
				printLine(out, "kedge is acting again.")
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&yes, "yes", false, "let kedge act")
	cmd.Flags().BoolVar(&force, "force", false, "even though some resources have not been checked")
	cmd.Flags().BoolVar(&recreate, "recreate", false, "have every deleted resource made again, empty")
	return cmd
}

// showWithheldSecrets matters because a published secret may hold the only copy of a later password.
func showWithheldSecrets(cmd *cobra.Command, server *remote) error {
	copies := server.Resources.Kind(schema.GroupKind{Group: "kedge.io", Kind: "SecretCopy"})
	listing, err := server.List(cmd.Context(), client.Query{Ref: copies.Ref("", "")})
	if err != nil {
		return err
	}
	rows := [][]string{{"PUBLISHED SECRET", "STORE", "ACTION"}}
	for _, item := range listing.Items {
		o, action := item.Object, "put the backup's values back"
		if object.Deleting(o) {
			action = "delete"
		}
		if strings.Contains(object.FindCondition(o, object.Ready).Message, insight.SecretWithheld) {
			rows = append(rows, []string{object.String(o, "status", "address"), object.String(o, "spec", "configRef", "name"), action})
		}
	}
	if out := cmd.OutOrStdout(); len(rows) > 1 {
		printLine(out, "")
		new(table).print(out, rows...)
		printLine(out, "These may hold the only copy of a later password. Read them before you resume.")
	}
	return nil
}

func showGone(cmd *cobra.Command, server *remote, recreate bool) (gone []*object.Object, err error) {
	heading := "DELETED SINCE, AND NOT TO BE MADE AGAIN UNASKED"
	if recreate {
		heading = "DELETED SINCE, AND TO BE MADE AGAIN"
	}
	rows := [][]string{{heading}}
	err = eachManaged(cmd.Context(), server.Client, func(ref events.ObjectRef, o *object.Object) {
		if object.FindCondition(o, object.Ready).Reason == object.ReasonVanished && object.String(o, "status", object.AwaitingReleaseField) != "" {
			gone, rows = append(gone, o), append(rows, []string{objectTitle(ref)})
		}
	})
	if len(gone) > 0 {
		printLine(cmd.OutOrStdout(), "")
		new(table).print(cmd.OutOrStdout(), rows...)
	}
	return gone, err
}
