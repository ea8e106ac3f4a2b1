package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kedge/kedge/internal/contract/baseline"
)

func TestContractOfFlags(t *testing.T) {
	baseline.Check(t, "../contract/testdata/flags.txt", promisesOf(rootCommand()))
}

func promisesOf(cmd *cobra.Command) []string {
	path := cmd.CommandPath()
	lines := []string{path}
	for _, alias := range cmd.Aliases {
		lines = append(lines, path+" is also "+alias)
	}
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		line := fmt.Sprintf("%s --%s %s %s default=%q", path, flag.Name, flag.Value.Type(), variableOf(flag), strings.Replace(flag.DefValue, defaultDataDir(), "DATA_DIR", 1))
		if flag.Annotations[cobra.BashCompOneRequiredFlag] != nil {
			line += " required"
		}
		lines = append(lines, line)
		if flag.Shorthand != "" {
			lines = append(lines, fmt.Sprintf("%s --%s is also -%s", path, flag.Name, flag.Shorthand))
		}
		if cmd.PersistentFlags().Lookup(flag.Name) != nil {
			lines = append(lines, fmt.Sprintf("%s --%s is inherited", path, flag.Name))
		}
	})
	for _, child := range cmd.Commands() {
		lines = append(lines, promisesOf(child)...)
	}
	return lines
}
