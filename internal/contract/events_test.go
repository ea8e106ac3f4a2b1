package contract

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/internal/contract/baseline"
)

func TestContractOfEvents(t *testing.T) {
	files := must(documents(root))
	var lines []string
	for _, name := range []string{claimFile, outcomeFile, driftFile} {
		var described schema
		must(0, json.Unmarshal(files[name], &described))
		lines = append(lines, described.promises(strings.TrimSuffix(name, ".schema.json"), name == claimFile)...)
	}
	baseline.Check(t, "testdata/events.txt", lines)
}

// promises depends on direction: kedge may always send one more field, but never demand one more.
func (s *schema) promises(at string, received bool) []string {
	rules := string(must(json.Marshal(schema{Type: s.Type, Format: s.Format, Const: s.Const, MinLength: s.MinLength})))
	if received {
		rules += fmt.Sprintf(" needs %v, enumerated=%t", slices.Sorted(slices.Values(s.Required)), s.Enum != nil)
	}
	lines := []string{at + " " + rules}
	for _, value := range s.Enum {
		lines = append(lines, at+" can be "+value)
	}
	for name, field := range s.Properties {
		if lines = append(lines, field.promises(at+"."+name, received)...); !received && slices.Contains(s.Required, name) {
			lines = append(lines, at+"."+name+" is always sent")
		}
	}
	if s.Items != nil {
		lines = append(lines, s.Items.promises(at+"[]", received)...)
	}
	for i, choice := range s.AnyOf {
		lines = append(lines, choice.promises(fmt.Sprintf("%s(%d)", at, i), received)...)
	}
	return lines
}

var subjectConstant = regexp.MustCompile(`\w+(?:Subject|Prefix) += "(kedge\.[\w.]+)"`)

// The roles' own subjects count too: a provider built on an earlier release still uses them.
func TestContractOfSubjects(t *testing.T) {
	lines := []string{
		"claims " + claimAddress, "outcomes " + outcomeAddress, "a namespace's outcomes " + parameters.Replace(events.NamespaceOutcomes("NAMESPACE")),
		"encoding " + events.OutcomeSubject(events.Ready, events.ObjectRef{Kind: "VPC", Name: "a-1.b_c*é"}),
	}
	for _, text := range sources(t) {
		for _, found := range subjectConstant.FindAllSubmatch(text, -1) {
			lines = append(lines, "in use "+string(found[1]))
		}
	}
	baseline.Check(t, "testdata/subjects.txt", lines)
}

// sources returns the text of the module's Go files, but for tests and examples.
func sources(t *testing.T) map[string][]byte {
	module, files := os.DirFS(root), map[string][]byte{}
	err := fs.WalkDir(module, ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || file == ".":
		case entry.IsDir() && (file == "examples" || entry.Name() == "testdata" || strings.ContainsAny(entry.Name()[:1], "._")):
			return fs.SkipDir
		case path.Ext(file) == ".go" && !strings.HasSuffix(file, "_test.go"):
			files[file], err = fs.ReadFile(module, file)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}
