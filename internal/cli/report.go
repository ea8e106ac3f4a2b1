package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/internal/client"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/schemas"
)

// reportCommand returns a command that takes no argument, and prints a table, JSON or YAML.
func reportCommand(use, short string, run func(*cobra.Command, *client.Client, outputFormat) error) *cobra.Command {
	var output outputFormat
	cmd := &cobra.Command{
		Use:               use,
		Short:             short,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := output.check(cmd); err != nil {
				return err
			}
			api, err := client.Open(kubeconfigPath(cmd))
			if err != nil {
				return err
			}
			return run(cmd, api, output)
		},
	}
	output.addFlag(cmd, "json", "yaml")
	return cmd
}

// hangingRows gives each line a row, with the leading cells on the first alone.
func hangingRows(lead, lines []string) (rows [][]string) {
	if len(lines) == 0 {
		return [][]string{lead}
	}
	for _, line := range lines {
		rows, lead = append(rows, append(lead, line)), make([]string, len(lead))
	}
	return rows
}

// eachManaged visits the managed resources of every kind and namespace.
func eachManaged(ctx context.Context, api *client.Client, visit func(events.ObjectRef, *object.Object)) error {
	resources, err := api.Discover(ctx)
	if err != nil {
		return err
	}
	kinds, err := resources.Match(string(schemas.Managed))
	if err != nil {
		return err
	}
	for _, kind := range kinds {
		listing, err := api.List(ctx, client.Query{Ref: kind.Ref("", "")})
		if err != nil {
			return err
		}
		for _, item := range listing.Items {
			o := item.Object
			visit(events.ObjectRef{APIVersion: o.GetAPIVersion(), Kind: o.GetKind(), Namespace: o.GetNamespace(), Name: o.GetName()}, o)
		}
	}
	return nil
}
