package composer

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/kedge/kedge/internal/composer/internal/pipeline"
	"github.com/kedge/kedge/internal/model"
)

const (
	// minSecret spares values such as a port or "true", whose masking would garble messages.
	minSecret  = 6
	maxMessage = 4096
	masked     = "(secret)"
)

// secrets keeps what one render was given out of what it says.
type secrets struct {
	state    *pipeline.State
	lookedUp []map[string]any
	// replacer is made only if there is something to mask.
	replacer func() *strings.Replacer
}

func watchSecrets(state *pipeline.State) *secrets {
	s, lookup := &secrets{state: state}, state.Lookup
	s.replacer = sync.OnceValue(s.newReplacer)
	state.Lookup = func(ctx context.Context, wanted pipeline.Selector) ([]map[string]any, error) {
		found, err := lookup(ctx, wanted)
		s.lookedUp = append(s.lookedUp, found...)
		return found, err
	}
	return s
}

// secretData returns the content of an object, if it is a Secret.
func secretData(fields map[string]any) map[string][]byte {
	if fields["apiVersion"] != "v1" || fields["kind"] != "Secret" {
		return nil
	}
	content := map[string][]byte{}
	encoded, _ := fields["data"].(map[string]any)
	for key, value := range encoded {
		text, _ := value.(string)
		content[key], _ = base64.StdEncoding.DecodeString(text)
	}
	plain, _ := fields["stringData"].(map[string]any)
	for key, value := range plain {
		text, _ := value.(string)
		content[key] = []byte(text)
	}
	return content
}

func (s *secrets) newReplacer() *strings.Replacer {
	var forms []string
	add := func(content map[string][]byte) {
		for _, value := range content {
			if text := strings.TrimSpace(string(value)); len(text) >= minSecret {
				quoted := strconv.Quote(text)
				forms = append(forms, text, quoted[1:len(quoted)-1], base64.StdEncoding.EncodeToString(value), fmt.Sprintf("%d", value))
			}
		}
	}
	add(s.state.ObservedConnection)
	add(s.state.Connection)
	for _, observed := range s.state.Observed {
		add(observed.Connection)
		add(secretData(observed.Fields))
	}
	for _, desired := range s.state.Desired {
		add(secretData(desired.Fields))
	}
	for _, fields := range s.lookedUp {
		add(secretData(fields))
	}
	// The longest goes first, so that a secret that starts with another is masked whole.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	var pairs []string
	for _, form := range slices.Compact(forms) {
		pairs = append(pairs, form, masked)
	}
	return strings.NewReplacer(pairs...)
}

// mask also shortens the text. Done any earlier, that could leave half a secret in it.
func (s *secrets) mask(text string) string {
	if text = s.replacer().Replace(text); len(text) > maxMessage {
		return strings.ToValidUTF8(text[:maxMessage], "") + "…"
	}
	return text
}

func (s *secrets) maskOutput(out *Output) {
	for i := range out.Results {
		out.Results[i].Message = s.mask(out.Results[i].Message)
	}
	for i := range out.Conditions {
		condition := &out.Conditions[i]
		condition.Reason, condition.Message = s.mask(condition.Reason), s.mask(condition.Message)
	}
}

func (s *secrets) maskError(err error) error {
	problems, _ := errors.AsType[model.Problems](err)
	problems = slices.Clone(problems)
	for i := range problems {
		problems[i].Message = s.mask(problems[i].Message)
	}
	if _, bare := err.(model.Problems); bare { //nolint:errorlint // What wraps Problems has more to unwrap.
		return problems
	}
	return &maskedError{text: s.mask(err.Error()), problems: problems, cause: err}
}

type maskedError struct {
	text     string
	problems model.Problems
	cause    error
}

func (e *maskedError) Error() string { return e.text }

// Unwrap puts the masked problems first, so that errors.As never reaches the cause's own.
func (e *maskedError) Unwrap() []error {
	if e.problems == nil {
		return []error{e.cause}
	}
	return []error{e.problems, e.cause}
}
