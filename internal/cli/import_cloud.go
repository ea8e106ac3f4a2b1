package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/migrate"
	"github.com/kedge/kedge/internal/survey"
)

// cloudImport is one run of `kedge import cloud`.
type cloudImport struct {
	importer
	options             migrate.CloudOptions
	clouds, kinds, tags []string

	found     []migrate.Found
	omissions []migrate.Omission
	// incomplete says that something which exists may be missing from the result.
	incomplete bool
}

func importCloudCommand() *cobra.Command {
	c := cloudImport{importer: importer{mayFindNothing: true}}
	cmd := &cobra.Command{
		Use:   "cloud",
		Short: "Write manifests for the resources that a cloud account holds",
		Long: "Have the server list a cloud account, inside its budget of calls, and write a manifest that only\n" +
			"observes for each resource. It is for administrators. The kinds that cannot be listed are named on\n" +
			"standard error, and the command fails if a list or a read did.",
		Example: "  kedge import cloud --tag team=shop --region eu-west-1 --region global >shop.yaml\n  kedge import cloud --kind vpc --kind subnet.ec2",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return c.run(cmd) },
	}
	c.addFlags(cmd)
	c.addPrefixFlag(cmd)
	cmd.Flags().StringSliceVar(&c.clouds, "cloud", nil, "`cloud`: aws, gcp or azure (default: each that has the ProviderConfig)")
	cmd.Flags().StringSliceVar(&c.kinds, "kind", nil, "`kind`, such as vpc or instance.rds (default: all)")
	cmd.Flags().StringSliceVar(&c.options.Regions, "region", nil, "`region`, or global (default: on AWS, global and the ProviderConfig's; elsewhere, all)")
	cmd.Flags().StringArrayVar(&c.tags, "tag", nil, "`KEY=VALUE`, or KEY for any value, that a resource must have")
	cmd.Flags().StringVar(&c.options.Config, "provider-config", "default", "`name` of the ProviderConfig")
	return cmd
}

func (c *cloudImport) run(cmd *cobra.Command) error {
	c.start(cmd)
	c.options.Options, c.options.Tags = c.Options, map[string]string{}
	for _, tag := range c.tags {
		key, value, _ := strings.Cut(tag, "=")
		c.options.Tags[key] = value
	}
	server, err := c.server()
	if err != nil {
		return err
	}
	kinds, err := c.chooseKinds(server)
	if err != nil {
		return err
	}
	for _, kind := range kinds {
		for _, region := range c.regionsOf(kind) {
			if err := c.survey(server, kind, region); err != nil {
				return err
			}
		}
	}
	result := migrate.Cloud(c.found, c.options)
	result.Omissions = append(result.Omissions, slices.Compact(c.omissions)...)
	if err := c.deliver(result); err != nil || !c.incomplete {
		return err
	}
	return errors.New("the manifests may lack resources, since not everything could be read")
}

func (c *cloudImport) chooseKinds(server *remote) (chosen []*executors.Kind, err error) {
	var all []*executors.Kind
	for _, provider := range providers() {
		if len(provider.Discoveries) == 0 || len(c.clouds) > 0 && !slices.Contains(c.clouds, provider.Name) {
			continue
		}
		configs := server.Resources.Kind(provider.Configs[0].GroupKind())
		if configs == nil {
			continue
		}
		config, err := server.Get(c.cmd.Context(), configs.Ref("", c.options.Config))
		if err != nil {
			return nil, err
		}
		for i := range provider.Kinds {
			if kind := &provider.Kinds[i]; config != nil && kind.Schema.Config == provider.Configs[0].GroupKind() {
				all = append(all, kind)
			}
		}
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("no cloud that was asked for has a ProviderConfig called %q; apply one, or check --cloud and --provider-config", c.options.Config)
	}
	if len(c.kinds) == 0 {
		c.omissions = append(c.omissions, migrate.Omission{Source: "Kinds that a Terraform provider serves", Reason: "they cannot be listed; adopt each by its external name"})
		return all, nil
	}
	for _, name := range c.kinds {
		named := slices.DeleteFunc(slices.Clone(all), func(kind *executors.Kind) bool { return !isCalled(kind, name) })
		if len(named) == 0 {
			return nil, fmt.Errorf("%q is no kind that can be listed with the ProviderConfig %q; only built-in kinds can, such as vpc or instance.rds", name, c.options.Config)
		}
		for _, kind := range named {
			if !slices.Contains(chosen, kind) {
				chosen = append(chosen, kind)
			}
		}
	}
	return chosen, nil
}

func isCalled(kind *executors.Kind, name string) bool {
	name, group, _ := strings.Cut(strings.ToLower(name), ".")
	return (name == strings.ToLower(kind.Schema.Kind) || name == kind.Schema.Plural) && (group == "" || strings.HasPrefix(kind.Schema.Group+".", group+"."))
}

// regionsOf has "" for the ProviderConfig's own, and for a kind that is listed everywhere at once.
func (c *cloudImport) regionsOf(kind *executors.Kind) []string {
	regions := slices.Compact(slices.Sorted(slices.Values(c.options.Regions)))
	switch {
	case len(regions) == 0, kind.Global && (kind.Schema.Cloud != "aws" || len(c.kinds) > 0 || slices.Contains(regions, migrate.Global)):
		return []string{""}
	case kind.Global:
		return nil
	}
	return slices.DeleteFunc(regions, func(region string) bool { return region == migrate.Global })
}

func (c *cloudImport) survey(server *remote, kind *executors.Kind, region string) error {
	subject, count, pulses := strings.TrimSpace(kind.Schema.GroupKind().String()+" "+region), 0, 0
	omit := func(reason string) {
		c.omissions = append(c.omissions, migrate.Omission{Source: subject, Reason: reason})
	}
	query := survey.Query{Kind: kind.Schema.GroupKind(), Config: c.options.Config, Region: region}
	return server.Survey(c.cmd.Context(), query, func(line survey.Line) {
		switch {
		case line.Found != nil:
			c.found, count = append(c.found, migrate.Found{Resource: *line.Found, Kind: &kind.Schema}), count+1
		case line.Unread+line.Error != "":
			c.incomplete = true
			omit(line.Unread + line.Error)
		case line.Instead != "":
			subject = kind.Schema.GroupKind().String()
			omit("it cannot be listed: " + line.Instead)
		case line.Done && count > 0:
			printLine(c.cmd.ErrOrStderr(), "%s: %d found", subject, count)
		case !line.Done:
			if pulses++; pulses%progressEvery == 0 {
				printLine(c.cmd.ErrOrStderr(), "%s: %d so far", subject, count)
			}
		}
	})
}
