package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/migrate"
	"github.com/kedge/kedge/internal/survey"
)

// orphan is one entry of `kedge orphans`. One that only an index of tags shows has no Kind.
type orphan struct {
	Cloud        string `json:"cloud"`
	Kind         string `json:"kind,omitempty"`
	Region       string `json:"region,omitempty"`
	ExternalName string `json:"externalName"`
	Owner        string `json:"owner"`
}

type orphanHunt struct {
	cloudImport
	output  outputFormat
	orphans []orphan
}

func orphansCommand() *cobra.Command {
	h := orphanHunt{orphans: []orphan{}}
	cmd := &cobra.Command{
		Use:   "orphans",
		Short: "List the resources that bear kedge's tag and have no object",
		Long: "It changes nothing. The tag does not say which installation wrote it, so where two share an\n" +
			"account, each lists the other's resources.",
		Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error { return h.run(cmd) },
	}
	h.output.addFlag(cmd, "json", "yaml")
	cmd.Flags().StringSliceVar(&h.clouds, "cloud", nil, "`cloud`: aws, gcp or azure (default: each that has the ProviderConfig)")
	cmd.Flags().StringSliceVar(&h.kinds, "kind", nil, "only this native `kind`, such as vpc or instance.rds")
	cmd.Flags().StringSliceVar(&h.options.Regions, "region", nil, "AWS `regions` (default: the ProviderConfig's, and those that have resources)")
	cmd.Flags().StringVar(&h.options.Config, "provider-config", "default", "`name` of the ProviderConfig")
	return cmd
}

func (h *orphanHunt) run(cmd *cobra.Command) error {
	if err := h.output.check(cmd); err != nil {
		return err
	}
	h.start(cmd)
	server, err := h.server()
	if err != nil {
		return err
	}
	kinds, err := h.chooseKinds(server)
	if err != nil {
		return err
	}
	if err := h.chooseRegions(server); err != nil {
		return err
	}
	// The index goes last, so that what a kind's own list has found is not named twice.
	indexed := map[string]bool{}
	for _, byTag := range []bool{false, true} {
		for _, kind := range kinds {
			for _, region := range h.regionsOf(kind) {
				if place := kind.Schema.Cloud + region; !byTag && kind.Tag != nil || byTag && !indexed[place] && len(h.kinds) == 0 {
					indexed[place] = byTag
					err = errors.Join(err, h.look(server, kind, survey.Query{Kind: kind.Schema.GroupKind(), Config: h.options.Config, Region: region, Unowned: byTag}))
				}
			}
		}
	}
	if failure := h.print(); failure != nil || err == nil && !h.incomplete {
		return failure
	}
	return errors.Join(err, errors.New("there may be more, since not everything could be read"))
}

func (h *orphanHunt) chooseRegions(server *remote) error {
	if len(h.options.Regions) > 0 {
		h.options.Regions = append(h.options.Regions, migrate.Global)
		return nil
	}
	h.options.Regions = []string{"", migrate.Global}
	marks, err := server.Freshness(h.cmd.Context())
	for _, mark := range marks {
		if mark.Scope.Cloud == "aws" {
			h.options.Regions = append(h.options.Regions, mark.Scope.Region)
		}
	}
	return err
}

func (h *orphanHunt) look(server *remote, kind *executors.Kind, query survey.Query) error {
	found, pace := orphan{Cloud: kind.Schema.Cloud, Region: query.Region}, newPace(h.cmd)
	if !query.Unowned {
		found.Kind = kind.Schema.GroupKind().String()
	}
	return server.Survey(h.cmd.Context(), query, func(line survey.Line) {
		pace.show("looking through %s", kind.Schema.GroupKind())
		// With no region of its own, a ProviderConfig has nothing in the default one.
		if problem := line.Unread + line.Error; problem != "" && (problem != survey.NoRegion || len(slices.DeleteFunc(h.regionsOf(kind), isEmpty)) == 0) {
			h.incomplete = true
			printLine(h.cmd.ErrOrStderr(), "%s %s: %s", cmp.Or(found.Kind, "the index of tags"), query.Region, problem)
		}
		var fields executors.Fields
		if line.Found == nil || line.Found.Object != "" || json.Unmarshal(line.Found.Fields, &fields) != nil {
			return
		}
		found.ExternalName, found.Owner = line.Found.ExternalName, drift.Tags(fields)[executors.OwnerTag]
		if found.Owner != "" && !slices.ContainsFunc(h.orphans, func(known orphan) bool {
			return known.Owner == found.Owner && (query.Unowned || known.ExternalName == found.ExternalName)
		}) {
			h.orphans = append(h.orphans, found)
		}
	})
}

func isEmpty(text string) bool { return text == "" }

func (h *orphanHunt) print() error {
	switch {
	case h.output.isData():
		return h.output.printData(h.cmd.OutOrStdout(), h.orphans)
	case len(h.orphans) == 0:
		printLine(h.cmd.ErrOrStderr(), "No orphan was found.")
		return nil
	}
	rows := [][]string{{"KIND", "REGION", "EXTERNAL-NAME"}}
	for _, one := range h.orphans {
		rows = append(rows, []string{cmp.Or(one.Kind, "(by its tag, in "+one.Cloud+")"), one.Region, one.ExternalName})
	}
	new(table).print(h.cmd.OutOrStdout(), rows...)
	printLine(h.cmd.ErrOrStderr(), "If another installation of kedge shares the account, its resources are among these. Check before you delete one.")
	return nil
}
