package cli

import (
	"io"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/migrate"
	"github.com/kedge/kedge/internal/upbound"
)

func importTerraformCommand() *cobra.Command {
	var (
		in      importer
		options migrate.TerraformOptions
		configs []string
	)
	cmd := &cobra.Command{
		Use:   "terraform STATE",
		Short: "Write manifests for the resources in a Terraform or OpenTofu state",
		Long: "Write a manifest for each resource in a Terraform or OpenTofu state, or in standard input for -.\n" +
			"The manifests only observe. Passwords go straight into the server's store, and what cannot be\n" +
			"converted is listed on standard error.",
		Example: "  tofu state pull | kedge import terraform - >estate.yaml",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return usageError(cmd, "name one state file, or - for standard input")
			}
			state, err := readState(args[0], cmd.InOrStdin())
			if err != nil {
				return err
			}
			in.start(cmd)
			options.Options, options.Configs = in.Options, map[string]string{}
			options.KindOf = func(provider, typ string) schema.GroupKind { return upbound.OtherKind(provider, typ).GroupKind() }
			for _, config := range configs {
				if provider, name, forOne := strings.Cut(config, "="); forOne {
					options.Configs[provider] = name
				} else {
					options.Configs[""] = config
				}
			}
			return in.deliver(migrate.Terraform(state, options))
		},
	}
	in.addFlags(cmd)
	in.addPrefixFlag(cmd)
	in.addDryRunFlag(cmd)
	cmd.Flags().StringSliceVar(&configs, "provider-config", nil, "`name` of the ProviderConfig, or PROVIDER=NAME or PROVIDER.ALIAS=NAME for some (default \"default\")")
	cmd.Flags().StringVar(&options.Region, "region", "", "`region` of the AWS resources for which the state shows none")
	cmd.Flags().StringVar(&options.SecretNamespace, "secret-namespace", "crossplane-system", "`namespace` of the Secrets for passwords")
	return cmd
}

func readState(path string, stdin io.Reader) (*migrate.State, error) {
	var data []byte
	var err error
	if path == "-" {
		path = "<stdin>"
		data, err = io.ReadAll(io.LimitReader(stdin, migrate.MaxStateBytes+1))
	} else {
		data, err = readUpTo(path, migrate.MaxStateBytes+1)
	}
	if err != nil {
		return nil, err
	}
	return migrate.ReadState(path, data)
}
