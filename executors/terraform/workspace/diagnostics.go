package workspace

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
)

const (
	maxErrors  = 3
	maxMessage = 3000
	// minSecretPart keeps a secret file's small words, such as true, from blanking out a message.
	minSecretPart = 5
)

// runLog takes the program's JSON log, which terraform-exec writes a line at a time.
type runLog struct {
	errors []string
	// creating are the addresses whose creation has begun.
	creating        []string
	providerCrashed bool
}

var providerCrash = regexp.MustCompile(`(?i)^(plugin did not respond|plugin error|request cancell?ed)`)

func (l *runLog) Write(line []byte) (int, error) {
	var entry struct {
		Type       string            `json:"type"`
		Diagnostic tfjson.Diagnostic `json:"diagnostic"`
		Hook       struct {
			Action   string `json:"action"`
			Resource struct {
				Address string `json:"addr"`
			} `json:"resource"`
		} `json:"hook"`
	}
	_ = json.Unmarshal(line, &entry) // any other line says nothing that is needed
	switch problem := entry.Diagnostic; {
	case entry.Type == "apply_start" && (entry.Hook.Action == "create" || entry.Hook.Action == "replace"):
		l.creating = append(l.creating, entry.Hook.Resource.Address)
	case problem.Severity == tfjson.DiagnosticSeverityError:
		l.providerCrashed = l.providerCrashed || providerCrash.MatchString(problem.Summary)
		if len(l.errors) < maxErrors {
			l.errors = append(l.errors, describe(problem))
		}
	}
	return len(line), nil
}

// describe leaves out the lines and values that a diagnostic quotes.
func describe(problem tfjson.Diagnostic) string {
	text := problem.Summary
	if problem.Detail != "" {
		text += ": " + problem.Detail
	}
	if at := problem.Range; at != nil {
		text = fmt.Sprintf("%s:%d: %s", path.Base(at.Filename), at.Start.Line, text)
	}
	return text
}

// failed says why a command did, in the program's own words if it had any.
func failed(ctx context.Context, what string, diagnostics []string, err error) error {
	switch {
	case ctx.Err() != nil:
		return refusedf("%s was interrupted: %v", what, context.Cause(ctx))
	case len(diagnostics) > 0:
		return refusedf("%s failed: %s", what, strings.Join(diagnostics, "; "))
	}
	return refusedf("%s failed: %s", what, strings.TrimPrefix(err.Error(), "exit status 1\n"))
}

// secretsOf returns the texts that a run's messages must not show.
func (s *session) secretsOf(in inputs, current []byte) []string {
	texts := slices.Collect(maps.Values(s.credentials))
	for _, known := range in.Secrets {
		texts = append(texts, known.Value)
	}
	parsed, _ := parseState(current)
	for name, value := range parsed.connection() {
		if parsed.Outputs[name].Sensitive {
			texts = append(texts, value)
		}
	}
	return texts
}

// secretPart finds the values in a file of settings: in quotes, after an equals sign, in a URL, or alone on a line.
var secretPart = regexp.MustCompile(`(?m)("(?:[^"\\\n]|\\.)*")(\s*:)?|=[ \t]*([^\s"]+)|://[^\s:@]*:([^\s@]+)@|^[ \t]*([^\s"=:]+=*)[ \t\r]*$`)

// redact hides each secret, and each value in one that is a file. It also makes one line of the message.
func redact(message string, secrets []string) string {
	var hidden []string
	for _, text := range secrets {
		hidden = append(hidden, strings.TrimSpace(text))
		for _, found := range secretPart.FindAllStringSubmatch(text, -1) {
			part := cmp.Or(strings.Trim(found[1], `"`), found[3], found[4], found[5])
			if isKey := found[2] != ""; !isKey && len(part) >= minSecretPart {
				unquoted, _ := strconv.Unquote(found[1])
				hidden = append(hidden, part, unquoted)
			}
		}
	}
	// Longest first, so that one secret inside another does not leave the rest showing.
	slices.SortFunc(hidden, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, text := range hidden {
		if quoted := strconv.Quote(text); oneLine(text) != "" {
			pairs = append(pairs, oneLine(text), "[redacted]", oneLine(quoted[1:len(quoted)-1]), "[redacted]")
		}
	}
	return strings.NewReplacer(pairs...).Replace(oneLine(message))
}

// oneLine undoes the program's wrapping, which could break a secret in two.
func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
