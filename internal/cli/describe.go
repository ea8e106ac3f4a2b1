package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/client"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/lineage"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/schemas"
)

const describedDriftRecords, describedEvents = 10, 20

func describeCommand() *cobra.Command {
	var output outputFormat
	cmd := &cobra.Command{
		Use:               "describe (KIND NAME... | KIND/NAME...)",
		Short:             "Show an object, what holds it up, what it made and what has happened to it",
		Example:           "  kedge describe claim orders -n shop",
		ValidArgsFunction: completeObjects,
		RunE:              func(cmd *cobra.Command, args []string) error { return runDescribe(cmd, args, output) },
	}
	addNamespaceFlag(cmd)
	output.addFlag(cmd, "json", "yaml")
	return cmd
}

// description is one object as `describe -o json` gives it. `get` has the object itself.
type description struct {
	insight.Detail
	Conditions []object.Condition `json:"conditions"`
	Tree       tracedObject       `json:"tree"`
	Drift      []drift.Record     `json:"drift"`
}

func runDescribe(cmd *cobra.Command, args []string, output outputFormat) error {
	if err := output.check(cmd); err != nil {
		return err
	}
	if len(args) == 0 {
		return usageError(cmd, "say what to describe, as KIND NAME")
	}
	server, err := connect(cmd)
	if err != nil {
		return err
	}
	selections, err := parseSelections(server.Resources, args)
	if err != nil {
		return err
	}
	var (
		targets []found
		missing error
	)
	for _, wanted := range selections {
		if wanted.name == "" {
			return fmt.Errorf("say which %s to describe; `kedge get %[1]s` lists them", wanted.kind)
		}
		matches, err := server.find(cmd.Context(), wanted)
		targets, missing = append(targets, matches...), errors.Join(missing, err)
	}
	described := []description{}
	for i, target := range targets {
		tree, err := server.ReadTree(cmd.Context(), target.Ref)
		if err != nil {
			return err
		}
		if tree.Object == nil {
			tree.Object = target.object // it has only just gone
		}
		records, err := recentDrift(cmd.Context(), server, tree)
		if err != nil {
			return err
		}
		detail, err := server.Detail(cmd.Context(), target.Ref)
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
		if output.isData() {
			described = append(described, description{detail, append([]object.Condition{}, object.Conditions(tree.Object)...), traced(tree), append([]drift.Record{}, records...)})
			continue
		}
		if i > 0 {
			fmt.Fprint(cmd.OutOrStdout(), "\n\n")
		}
		verified, err := verificationRows(cmd.Context(), server, tree)
		if err != nil {
			return err
		}
		printDescription(cmd.OutOrStdout(), tree, records, time.Now())
		printSection(cmd.OutOrStdout(), "Last verified", verified)
		printSection(cmd.OutOrStdout(), "Events", eventRows(detail.Events, time.Now()))
	}
	if output.isData() {
		return errors.Join(output.printData(cmd.OutOrStdout(), described), missing)
	}
	return missing
}

func verificationRows(ctx context.Context, server *remote, tree *lineage.Node) (rows [][]string, err error) {
	for _, n := range tree.BottomUp() {
		if !n.Resource.Is(schemas.Managed) {
			continue
		}
		verified, err := server.Verification(ctx, n.Ref)
		if err != nil {
			return nil, err
		}
		row := []string{n.Title(), ago(verified.At, time.Now())}
		if verified.Every != 0 {
			row = append(row, "checked every "+rounded(verified.Every).String())
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func recentDrift(ctx context.Context, server *remote, tree *lineage.Node) ([]drift.Record, error) {
	var recent []drift.Record
	for _, n := range tree.BottomUp() {
		if !n.Resource.Is(schemas.Managed) {
			continue
		}
		records, err := server.Drift(ctx, client.DriftQuery{Namespace: n.Namespace, Kind: n.Resource.Kind, Name: n.Name, Limit: describedDriftRecords})
		if err != nil {
			return nil, err
		}
		// The query cannot tell the groups that share a kind's name apart.
		recent = append(recent, slices.DeleteFunc(records, func(r drift.Record) bool {
			return schema.FromAPIVersionAndKind(r.Object.APIVersion, r.Object.Kind).Group != n.Resource.Group
		})...)
	}
	slices.SortStableFunc(recent, func(a, b drift.Record) int { return b.DetectedAt.Compare(a.DetectedAt) })
	return recent[:min(len(recent), describedDriftRecords)], nil
}
