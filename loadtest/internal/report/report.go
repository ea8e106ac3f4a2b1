// Package report holds the results of load runs, and prints them as a table and a chart.
package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"time"
)

// Report is the rows of one run, or of several.
type Report struct {
	Rows []Row `json:"rows"`
}

// Row is one line of the table.
type Row struct {
	Name    string   `json:"name"`
	Title   string   `json:"title"`
	Verdict Verdict  `json:"verdict"`
	Figures []Figure `json:"figures,omitempty"`
	// Error says why there are no figures.
	Error  string `json:"error,omitempty"`
	Method Method `json:"method"`
	// Calls are the sandbox's counts over the method's duration, by operation.
	Calls map[string]int `json:"calls,omitempty"`
}

// Method is how a row was measured.
type Method struct {
	Conditions string   `json:"conditions,omitempty"`
	Flags      []string `json:"flags,omitempty"`
	Resources  int      `json:"resources,omitempty"`
	Seconds    float64  `json:"seconds,omitempty"`
	Samples    int      `json:"samples,omitempty"`
	// Quick rows are not from the reference estate, so its targets say nothing of them.
	Quick   bool      `json:"quick,omitempty"`
	Kedge   string    `json:"kedge,omitempty"`
	Machine string    `json:"machine,omitempty"`
	Ended   time.Time `json:"ended,omitzero"`
}

// Verdict says whether a row meets its targets.
type Verdict string

// The verdicts.
const (
	Met         Verdict = "met"
	Missed      Verdict = "MISSED"
	NoTarget    Verdict = "no target"
	NotJudged   Verdict = "not judged"
	NotMeasured Verdict = "NOT MEASURED"
)

// Judge returns the row's verdict. One figure off its target is a miss.
func (r Row) Judge() Verdict {
	switch {
	case len(r.Figures) == 0:
		return NotMeasured
	case r.Method.Quick:
		return NotJudged
	case slices.ContainsFunc(r.Figures, Figure.Misses):
		return Missed
	case slices.ContainsFunc(r.Figures, func(f Figure) bool { return f.Target != nil }):
		return Met
	}
	return NoTarget
}

// Row returns the row of that name, or an empty one.
func (r Report) Row(name string) Row {
	if at := slices.IndexFunc(r.Rows, func(row Row) bool { return row.Name == name }); at >= 0 {
		return r.Rows[at]
	}
	return Row{}
}

// Figure returns the value of the figure of that name.
func (r Row) Figure(name string) (value float64, found bool) {
	if at := slices.IndexFunc(r.Figures, func(f Figure) bool { return f.Name == name }); at >= 0 {
		return r.Figures[at].Value, true
	}
	return 0, false
}

// Add judges rows and adds them. Each replaces any row of its name, whether better or worse.
func (r *Report) Add(rows ...Row) {
	for _, row := range rows {
		row.Verdict = row.Judge()
		r.Rows = append(slices.DeleteFunc(r.Rows, func(old Row) bool { return old.Name == row.Name }), row)
	}
}

// Sort puts the rows in the order of names.
func (r *Report) Sort(names []string) {
	slices.SortStableFunc(r.Rows, func(a, b Row) int { return cmp.Compare(slices.Index(names, a.Name), slices.Index(names, b.Name)) })
}

// Read loads a file that holds a Report's JSON.
func Read(path string) (Report, error) {
	var r Report
	text, err := os.ReadFile(path)
	if err != nil {
		return r, err
	}
	if err := json.Unmarshal(text, &r); err != nil {
		return r, fmt.Errorf("%s is not a load report: %w", path, err)
	}
	if len(r.Rows) == 0 {
		return r, fmt.Errorf("%s holds no rows of a load report", path)
	}
	return r, nil
}
