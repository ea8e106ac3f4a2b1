package migrate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/terminal"
)

// YAML returns the manifests as one file. Each says where it is from, and what it leaves out.
func (r *Result) YAML() ([]byte, error) {
	notes := map[string][]Omission{}
	for _, omission := range r.Omissions {
		notes[omission.Source] = append(notes[omission.Source], omission)
	}
	var file bytes.Buffer
	comment := func(text string) {
		fmt.Fprintf(&file, "# %s\n", strings.Join(strings.Fields(terminal.Clean(text)), " "))
	}
	for i, m := range r.Manifests {
		if i > 0 {
			file.WriteString("---\n")
		}
		if m.Source != refOf(m.Object).String() {
			comment(m.Source)
		}
		for _, note := range notes[m.Source] {
			comment("Not converted: " + note.Field + ": " + note.Reason)
		}
		text, err := encode(m.Object.Object)
		if err != nil || !readsAs(text, m.Object.Object) {
			// YAML's library garbles a few texts, such as lines that start with white space.
			if text, err = json.MarshalIndent(m.Object.Object, "", "  "); err != nil {
				return nil, err
			}
			text = append(text, '\n')
		}
		file.Write(text)
	}
	return file.Bytes(), nil
}

func encode(documents ...any) ([]byte, error) {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	for _, document := range documents {
		if err := encoder.Encode(document); err != nil {
			return nil, err
		}
	}
	err := encoder.Close()
	return text.Bytes(), err
}

func readsAs(text []byte, objects ...map[string]any) bool {
	documents, err := manifest.Parse("", text)
	if err != nil || len(documents) != len(objects) {
		return false
	}
	for i, document := range documents {
		if digest.Of(document.Object.Object) != digest.Of(objects[i]) {
			return false
		}
	}
	return true
}
