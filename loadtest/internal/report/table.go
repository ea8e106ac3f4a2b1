package report

import (
	"fmt"
	"strings"
	"text/tabwriter"
)

// Table returns the figures against their targets, and then each row's method.
func (r Report) Table() string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, "ROW\tMEASURED\tTARGET\tVERDICT")
	for _, row := range r.Rows {
		fmt.Fprintf(columns, "%s: %s\t\t\t%s\n", row.Name, row.Title, row.Verdict)
		for _, figure := range row.Figures {
			mark := ""
			if row.Verdict == Missed && figure.Misses() {
				mark = "← missed"
			}
			fmt.Fprintf(columns, "    %s\t%s\t%s\t%s\n", figure.Name, figure.measured(), figure.target(), mark)
		}
	}
	_ = columns.Flush()

	var table strings.Builder
	for line := range strings.Lines(text.String()) {
		table.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	table.WriteString("\nMETHOD\n")
	for _, row := range r.Rows {
		fmt.Fprintf(&table, "%s: %s\n", row.Name, row.explain())
	}
	return table.String()
}

func (r Row) explain() string {
	if r.Error != "" {
		return r.Error
	}
	m := r.Method
	facts := []string{fmt.Sprint(m.Resources, " resources"), withUnit(m.Seconds, "s")}
	if m.Samples > 0 {
		facts = append(facts, fmt.Sprint(m.Samples, " samples"))
	}
	if len(m.Flags) > 0 {
		facts = append(facts, "serve "+strings.Join(m.Flags, " "))
	}
	return m.Conditions + "\n    " + strings.Join(append(facts, m.Machine), "; ")
}

// Summary returns the row's verdict and figures on one line.
func (r Row) Summary() string {
	parts := []string{string(r.Judge())}
	for _, figure := range r.Figures {
		parts = append(parts, figure.Name+" "+figure.measured())
	}
	return strings.Join(parts, "; ")
}
