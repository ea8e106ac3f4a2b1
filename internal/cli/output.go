package cli

import (
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"
)

// outputFormat is the -o flag. Its value is empty for the form that people read.
type outputFormat struct {
	value   string
	choices []string
}

func (f *outputFormat) addFlag(cmd *cobra.Command, choices ...string) {
	f.choices = choices
	cmd.Flags().StringVarP(&f.value, "output", "o", "", "`format`: "+strings.Join(choices, ", "))
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
}

func (f *outputFormat) check(cmd *cobra.Command) error {
	if f.value != "" && !slices.Contains(f.choices, f.value) {
		return usageError(cmd, "there is no output format %q: use %s", f.value, strings.Join(f.choices, ", "))
	}
	return nil
}

func (f *outputFormat) isData() bool { return f.value == "json" || f.value == "yaml" }

// printData prints a value in a format for which isData holds.
func (f *outputFormat) printData(w io.Writer, value any) error {
	if f.value == "json" {
		return printJSON(w, value)
	}
	text, err := yaml.Marshal(value)
	if err == nil {
		_, err = w.Write(text)
	}
	return err
}

func printJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
