package cli

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/lineage"
	"github.com/kedge/kedge/internal/mask"
	"github.com/kedge/kedge/internal/object"
)

const (
	sectionIndent = "  "
	// lastApplied is kubectl's copy of a whole manifest.
	lastApplied = "kubectl.kubernetes.io/last-applied-configuration"
)

func printDescription(w io.Writer, tree *lineage.Node, records []drift.Record, now time.Time) {
	o := tree.Object
	new(table).print(w, summaryRows(tree, now)...)
	printSection(w, "Conditions", conditionRows(o, now))
	if isSecret(tree) {
		printSection(w, "Data", secretRows(o))
	}
	printFields(w, "Spec", object.Map(o, "spec"))
	status := maps.Clone(object.Map(o, "status"))
	delete(status, "conditions")
	printFields(w, "Status", status)
	if len(tree.Children) > 0 {
		printSection(w, "Resources", append([][]string{treeHeader}, treeRows(tree, "", "")...))
	}
	if len(records) > 0 {
		printSection(w, "Recent drift", driftRows(records, now))
	}
}

func isSecret(n *lineage.Node) bool {
	return n.Resource.GroupKind() == object.SecretKind
}

func summaryRows(tree *lineage.Node, now time.Time) [][]string {
	o := tree.Object
	var rows [][]string
	add := func(label string, values ...string) {
		for _, value := range values {
			if value != "" {
				rows, label = append(rows, []string{label, value}), ""
			}
		}
	}
	if cause := tree.RootCause(); cause != nil {
		add("Root cause:", fmt.Sprintf("%s: %s", cause.Title(), cause.State()))
	}
	for _, conditionType := range []string{object.DataLost, object.Contested, object.Held, object.Drifted} {
		var lines []string
		for _, n := range tree.Managed() {
			if n.Shows(conditionType) {
				lines = append(lines, n.Title()+": "+object.FindCondition(n.Object, conditionType).Message)
			}
		}
		add(conditionType+":", lines...)
	}
	add("Name:", o.GetName())
	add("Namespace:", o.GetNamespace())
	add("Kind:", fmt.Sprintf("%s (%s)", o.GetKind(), o.GetAPIVersion()))
	add("State:", tree.State().Word)
	add("Age:", age(o.GetCreationTimestamp().Time, now))
	add("Labels:", pairs(o.GetLabels())...)
	if !isSecret(tree) { // tools copy a Secret's values into its annotations
		annotations := o.GetAnnotations()
		delete(annotations, lastApplied)
		add("Annotations:", pairs(annotations)...)
	} else {
		add("Type:", object.String(o, "type"))
	}
	return rows
}

func pairs(values map[string]string) []string {
	var lines []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		lines = append(lines, fmt.Sprintf("%s=%s", key, mask.Value(key, values[key])))
	}
	return lines
}

func conditionRows(o *object.Object, now time.Time) [][]string {
	conditions := object.Conditions(o)
	if len(conditions) == 0 {
		return nil
	}
	rows := [][]string{{"TYPE", "STATUS", "REASON", "AGE", "MESSAGE"}}
	for _, c := range conditions {
		rows = append(rows, []string{c.Type, string(c.Status), c.Reason, age(c.LastTransitionTime.Time, now), c.Message})
	}
	return rows
}

func secretRows(o *object.Object) [][]string {
	var rows [][]string
	for _, key := range slices.Sorted(maps.Keys(object.Map(o, "data"))) {
		value, _ := base64.StdEncoding.DecodeString(object.String(o, "data", key)) // the server checked it
		rows = append(rows, []string{key + ":", fmt.Sprintf("%d bytes", len(value))})
	}
	return rows
}

var treeHeader = []string{"NAME", "READY", "SYNCED", "STATE"}

func eventRows(events []insight.Event, now time.Time) [][]string {
	return rowsOf(events[:min(len(events), describedEvents)], "AGE OBJECT EVENT MESSAGE", func(e insight.Event) []string {
		return []string{age(e.At, now), e.Object.Kind + "/" + e.Object.Name, e.Type, e.Message}
	})
}

// treeRows draws a node after its own branch, and its children after the trunk that passes it.
func treeRows(n *lineage.Node, branch, trunk string) [][]string {
	status := func(conditionType string) string {
		if n.Object == nil {
			return "-"
		}
		return cmp.Or(string(object.FindCondition(n.Object, conditionType).Status), "-")
	}
	rows := [][]string{{branch + n.Title(), status(object.Ready), status(object.Synced), n.State().String()}}
	for i, child := range n.Children {
		if i < len(n.Children)-1 {
			rows = append(rows, treeRows(child, trunk+"├─ ", trunk+"│  ")...)
		} else {
			rows = append(rows, treeRows(child, trunk+"└─ ", trunk+"   ")...)
		}
	}
	return rows
}

func printSection(w io.Writer, heading string, rows [][]string) {
	if len(rows) > 0 {
		fmt.Fprintf(w, "\n%s:\n", heading)
		(&table{indent: sectionIndent}).print(w, rows...)
	}
}

func printFields(w io.Writer, heading string, fields map[string]any) {
	if len(fields) == 0 {
		return
	}
	text, _ := yaml.Marshal(mask.Value("", fields)) // it came from JSON
	fmt.Fprintf(w, "\n%s:\n", heading)
	for line := range strings.Lines(string(text)) {
		printLine(w, "%s%s", sectionIndent, strings.TrimSuffix(line, "\n"))
	}
}
