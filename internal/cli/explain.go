package cli

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kedge/kedge/internal/client"
	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/schemas"
)

func explainCommand() *cobra.Command {
	var (
		output    outputFormat
		recursive bool
	)
	cmd := &cobra.Command{
		Use:     "explain KIND[.FIELD...]",
		Short:   "Describe a kind's fields",
		Example: "  kedge explain database.spec\n  kedge explain instance.rds.spec.forProvider",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return usageError(cmd, "name one kind, as in instance.rds or instance.rds.spec.forProvider")
			}
			return output.check(cmd)
		},
		ValidArgsFunction: completeObjects,
		RunE: func(cmd *cobra.Command, args []string) error {
			server, err := connect(cmd)
			if err != nil {
				return err
			}
			if err := server.activate(cmd.Context(), upboundKindsIn(args[0])...); err != nil {
				return err
			}
			resource, path, err := splitFieldPath(server.Resources, args[0])
			if err != nil {
				return err
			}
			kind, err := server.Explain(cmd.Context(), resource)
			if err != nil {
				return err
			}
			field := kind.Find(path)
			switch {
			case field == nil:
				return fmt.Errorf("%s has no field %.200q; `kedge explain %s --recursive` lists all that it has", kind.Name, path, resource.FullName())
			case output.isData():
				return output.printData(cmd.OutOrStdout(), field)
			}
			printExplanation(cmd.OutOrStdout(), kind, path, recursive)
			return nil
		},
	}
	output.addFlag(cmd, "json", "yaml")
	cmd.Flags().BoolVar(&recursive, "recursive", false, "show the fields at every depth")
	return cmd
}

// splitFieldPath takes as much of the argument for the kind as names one, since groups have dots too.
func splitFieldPath(resources client.Resources, argument string) (resource *client.Resource, path string, err error) {
	words := strings.Split(argument, ".")
	for end := len(words); end > 0; end-- {
		var matches client.Resources
		if matches, err = resources.Match(strings.Join(words[:end], ".")); err != nil {
			continue
		}
		// A platform's own kind comes before a cloud's namesake, whose namespaced twin has the same fields.
		if own := slices.DeleteFunc(slices.Clone(matches), func(r *client.Resource) bool { return !r.Is(schemas.Claim) && !r.Is(schemas.Composite) }); len(own) > 0 {
			matches = own
		} else if distinct := slices.DeleteFunc(slices.Clone(matches), func(r *client.Resource) bool { return r.Namespaced }); len(distinct) > 0 {
			matches = distinct
		}
		if len(matches) > 1 {
			return nil, "", fmt.Errorf("that could be %s or %s; give the kind with its group", matches[0].FullName(), matches[1].FullName())
		}
		return matches[0], strings.Join(words[end:], "."), nil
	}
	return nil, "", err
}

func printExplanation(w io.Writer, kind insight.Field, path string, recursive bool) {
	field := kind.Find(path)
	head := [][]string{{"Kind:", kind.Name + " (" + kind.Type + ")"}}
	if path != "" {
		head = append(head, []string{"Field:", path + " <" + field.Type + ">"})
	}
	if about := aboutField(*field); about != "" {
		head = append(head, []string{"About:", about})
	}
	new(table).print(w, head...)
	// A kind alone would show only spec and status.
	depth := 1
	if recursive {
		depth = math.MaxInt
	} else if path == "" {
		depth = 2
	}
	printSection(w, "Fields", fieldRows(field.Fields, "", depth))
}

func fieldRows(fields []insight.Field, indent string, depth int) (rows [][]string) {
	for _, field := range fields {
		if rows = append(rows, []string{indent + field.Name, field.Type, aboutField(field)}); depth > 1 {
			rows = append(rows, fieldRows(field.Fields, indent+sectionIndent, depth-1)...)
		}
	}
	return rows
}

func aboutField(field insight.Field) string {
	about := strings.Join(field.Notes, "; ")
	if about != "" && field.Description != "" {
		about += ". "
	}
	return about + strings.Join(strings.Fields(field.Description), " ")
}
