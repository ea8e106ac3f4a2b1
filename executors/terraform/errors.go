package terraform

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/executors/terraform/internal/plugin"
)

const maxMessage = 2000

// The protocol gives a failure only as text, in which the clouds' SDKs can be recognised.
var (
	throttled = regexp.MustCompile(`(?i)throttl|RequestLimitExceeded|rate ?(limit )?exceeded|too ?many ?requests|SlowDown|\b(status ?code|status|error|HTTP)[ :=]+429\b`)
	unsure    = regexp.MustCompile(`(?i)\b(status ?code|status|error|HTTP)[ :=]+(5\d\d|408|0)\b|timeout while|timed out|i/o timeout|deadline exceeded|context cancel|\bEOF\b|connection reset|broken pipe|send request failed|deserializ`)
	// unreachable never left, so it cannot have landed.
	unreachable = regexp.MustCompile(`(?i)connection refused|no such host`)
	denied      = regexp.MustCompile(`(?i)\b(status ?code|status|error|HTTP)[ :=]+40[13]\b|access ?denied|not authorized|unauthorized|forbidden|credentials|expired ?token`)
	// pastCreating is said of a step that follows the call which made the resource.
	pastCreating = regexp.MustCompile(`(?i)(^|: |; )(error )?(waiting|reading|retrieving|setting|updating|tagging|polling|listing tags|describing)\b`)
	notFound     = regexp.MustCompile(`(?i)not ?found|not exist|couldn't find|no such|empty result`)
)

// classify hides the secrets, and says what became of a call.
func classify(err error, secrets ...map[string]string) error {
	if _, classed := errors.AsType[*executors.Error](err); classed || err == nil {
		return err
	}
	message := err.Error()
	failure := &executors.Error{Class: executors.Refused, Message: fmt.Sprintf("%.*s", maxMessage, hide(message, secrets))}
	switch _, refused := errors.AsType[*plugin.Refusal](err); {
	case !refused:
		failure.Class = executors.Unknown
	case throttled.MatchString(message):
		failure.Class = executors.Throttled
	case unsure.MatchString(message) && !unreachable.MatchString(message):
		failure.Class = executors.Unknown
	}
	return failure
}

// beforeApply is classify for a step that changes nothing, whose failure leaves no doubt.
func beforeApply(err error, secrets ...map[string]string) error {
	if err == nil {
		return nil
	}
	failure := *executors.AsError(classify(err, secrets...))
	if failure.Class == executors.Unknown {
		failure.Class = executors.Refused
	}
	return &failure
}

// failedCreate doubts a create that left no state, unless it was the create itself that was refused.
func failedCreate(err error) error {
	failure := *executors.AsError(err)
	if pastCreating.MatchString(failure.Message) {
		failure.Class = executors.Unknown
	}
	return &failure
}

// isAnswer reports whether a failure is about what was asked, rather than about the asking.
func isAnswer(err error) bool {
	failure := executors.AsError(err)
	return failure.Class == executors.Refused && failure.RetryAfter == 0 && !denied.MatchString(failure.Message) && !unreachable.MatchString(failure.Message)
}

func hide(message string, secrets []map[string]string) string {
	var values []string
	for _, some := range secrets {
		values = slices.AppendSeq(values, maps.Values(some))
	}
	// Longest first, so that one secret inside another does not leave the rest showing.
	slices.SortFunc(values, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, value := range values {
		if spaced := strings.Join(strings.Fields(value), " "); spaced != "" {
			pairs = append(pairs, spaced, "[redacted]")
		}
	}
	return strings.NewReplacer(pairs...).Replace(message)
}

func invalidf(format string, args ...any) error {
	return &executors.Error{Class: executors.Invalid, Message: fmt.Sprintf(format, args...)}
}

func refusedf(format string, args ...any) error {
	return &executors.Error{Class: executors.Refused, Message: fmt.Sprintf(format, args...)}
}
