package gotemplate

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	yamlv2 "go.yaml.in/yaml/v2"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/kedge/kedge/internal/composer/internal/pipeline"
)

// document is one of a template's output.
type document struct {
	text []byte
	// line is the output's line at which it starts.
	line int
}

// splitDocuments cuts where Kubernetes does: at each line that starts with three dashes.
func splitDocuments(output string) ([]document, error) {
	documents, number := []document{{line: 1}}, 0
	for line := range strings.Lines(output) {
		number++
		line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		last := &documents[len(documents)-1]
		rest, separates := strings.CutPrefix(line, "---")
		switch rest = strings.TrimSpace(rest); {
		case !separates:
			last.text = append(append(last.text, line...), '\n')
		case rest != "" && rest[0] != '#':
			return nil, fmt.Errorf("line %d of the output has text after ---; look for a {{- or -}} that trims the line break", number)
		case len(bytes.TrimSpace(last.text)) == 0:
			*last = document{line: number + 1}
		default:
			documents = append(documents, document{line: number + 1})
		}
	}
	return documents, nil
}

var namedBy = regexp.MustCompile(regexp.QuoteMeta(nameAnnotation) + `["']?: *["']?([\w.-]{1,253})`)

// describe says which document this is, even if it cannot be parsed.
func (d document) describe() string {
	if name := namedBy.FindSubmatch(d.text); name != nil {
		return fmt.Sprintf("resource %q, from line %d of the output", name[1], d.line)
	}
	return fmt.Sprintf("the document from line %d of the output", d.line)
}

// values returns the document's one value, or several if it is a stream of JSON. What they take
// is added to size.
func (d document) values(size *int) ([]any, error) {
	if stream, isJSON := jsonStream(d.text); isJSON {
		return stream, nil
	}
	// Aliases are cheap until they are converted.
	if bytes.ContainsRune(d.text, '&') && bytes.ContainsRune(d.text, '*') {
		var aliased any
		_ = yamlv2.Unmarshal(d.text, &aliased)
		expanded, err := sizeOf(aliased)
		if *size += expanded; err != nil || *size > 2*maxValue {
			return nil, cmp.Or(err, error(errLongOutput))
		}
	}
	var value any
	text, err := yaml.YAMLToJSON(d.text)
	if err == nil {
		err = kjson.Unmarshal(text, &value)
	}
	if err != nil {
		line, fault := yamlFault(err)
		return nil, fmt.Errorf("is not valid YAML near line %d of the output: %s", d.line+line-1, fault)
	}
	return []any{pipeline.AsStored(value)}, nil
}

func jsonStream(text []byte) (values []any, ok bool) {
	if !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		return nil, false
	}
	for decoder := json.NewDecoder(bytes.NewReader(text)); ; {
		var raw json.RawMessage
		var value any
		if err := decoder.Decode(&raw); err != nil || kjson.Unmarshal(raw, &value) != nil {
			return values, errors.Is(err, io.EOF)
		}
		values = append(values, pipeline.AsStored(value))
	}
}

// syntaxFault finds the parser's messages that are fixed text. Its others quote the document.
var syntaxFault = regexp.MustCompile(`^yaml: (?:line (\d+): )?((?:did not|could not|found|mapping|block|control|invalid (?:leading|trailing)|exceeded|document) .*)$`)

func yamlFault(err error) (line int, fault string) {
	match := syntaxFault.FindStringSubmatch(err.Error())
	if match == nil {
		return 1, "it has a key, tag, alias or number that cannot be read; quote values that start with a sign such as * ! or {"
	}
	line, _ = strconv.Atoi(match[1])
	return max(line, 1), match[2]
}
