package console

import (
	"fmt"
	"html/template"
	"net/url"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/lease"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
)

// tone is a class of the stylesheet that colours a state.
type tone string

const (
	good tone = "good"
	busy tone = "busy"
	idle tone = "idle"
	warn tone = "warn"
	bad  tone = "bad"
)

// tones are keyed by a level, an alarm, a drift's status or a feed's health.
var tones = map[string]tone{
	object.Well.String(): good, object.UnderWay.String(): busy, object.Failing.String(): bad, object.Stuck.String(): bad,
	object.DataLost: bad, object.Contested: warn, object.Drifted: warn, object.Held: busy,
	string(drift.Open): bad, string(drift.Repaired): good, string(drift.Recorded): warn, string(drift.Held): busy,
	drift.Healthy: good, drift.Quiet: warn, drift.Lagging: warn, drift.MissedDrift: warn,
}

func toneOf(state any) tone {
	if known, found := tones[fmt.Sprint(state)]; found {
		return known
	}
	return idle
}

func functions() template.FuncMap {
	return template.FuncMap{
		"tone": toneOf, "conditionTone": conditionTone, "spaced": spaced, "cloud": cloudName,
		"count": count, "plural": plural, "length": length, "ago": ago, "exact": exact, "percent": percent,
		"objectURL": objectURL, "targetKey": func(target drift.Target) store.Key { return store.Key(target) },
		"driftURL": driftURL, "keyOf": keyOf, "claimURL": claimURL,
		"value": showValue, "changes": changeLines, "lived": lived,
		// segments lets a long ARN wrap before its name, and not inside it.
		"segments": func(path string) []string { return strings.SplitAfter(path, "/") },
		"shards":   func() int { return lease.Shards },
		"short":    func(id string) string { return id[:min(len(id), 8)] },
	}
}

func conditionTone(condition object.Condition) tone {
	switch alarm, isAlarm := tones[condition.Type]; {
	case isAlarm && condition.Type != drift.Healthy:
		return alarm
	case condition.Type == object.Stalled, condition.Type == object.Synced && condition.Status == "False" &&
		condition.Reason != object.ReasonWaiting && condition.Reason != object.ReasonUpdating && condition.Reason != object.ReasonPaused:
		return bad
	case condition.Status == "True":
		return good
	}
	return warn
}

// spaced turns DataLost into "Data lost", and open into "Open".
func spaced(word any) string {
	var words strings.Builder
	for i, letter := range fmt.Sprint(word) {
		switch {
		case i == 0:
			words.WriteString(strings.ToUpper(string(letter)))
		case 'A' <= letter && letter <= 'Z':
			words.WriteString(" " + strings.ToLower(string(letter)))
		default:
			words.WriteRune(letter)
		}
	}
	return words.String()
}

func cloudName(cloud string) string {
	if cloud == "aws" || cloud == "gcp" {
		return strings.ToUpper(cloud)
	}
	return spaced(cloud)
}

func count(n int) string {
	digits := strconv.Itoa(n)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return count(n) + " " + noun
}

// length is a duration to two or three figures.
func length(d time.Duration) string {
	const day = 24 * time.Hour
	both := func(large, small time.Duration, largeUnit, smallUnit string) string {
		if rest := d % large / small; rest > 0 {
			return fmt.Sprintf("%d%s %d%s", d/large, largeUnit, rest, smallUnit)
		}
		return fmt.Sprintf("%d%s", d/large, largeUnit)
	}
	switch {
	case d <= 0:
		return "0"
	case d < time.Millisecond:
		return fmt.Sprintf("%dµs", d.Microseconds())
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case d < 10*time.Second:
		return strconv.FormatFloat(float64(d.Milliseconds()/100)/10, 'f', -1, 64) + "s"
	case d < time.Minute:
		return fmt.Sprintf("%ds", d/time.Second)
	case d < time.Hour:
		return both(time.Minute, time.Second, "m", "s")
	case d < day:
		return both(time.Hour, time.Minute, "h", "m")
	}
	return both(day, time.Hour, "d", "h")
}

func ago(at time.Time) string {
	since := time.Since(at)
	if since < time.Second {
		return "just now"
	}
	largest, _, _ := strings.Cut(length(since.Truncate(time.Second)), " ")
	return largest + " ago"
}

func exact(at time.Time) string { return at.UTC().Format("2006-01-02 15:04:05.000 UTC") }

// percent is a length for SVG, which stays inside its box whatever the figures.
func percent(fraction float64) string {
	if !(fraction > 0) {
		fraction = 0
	}
	return strconv.FormatFloat(100*min(fraction, 1), 'f', 2, 64) + "%"
}

// objectURL is empty for an object that has no page.
func objectURL(key store.Key) string {
	if key.Name == "" || key.Kind == "" || key.GroupKind() == object.SecretKind {
		return ""
	}
	path := "/objects/" + url.PathEscape(key.GroupKind().String())
	if key.Namespace != "" {
		path += "/" + url.PathEscape(key.Namespace)
	}
	return path + "/" + url.PathEscape(key.Name)
}

func driftURL(id string) string { return "/drift/" + url.PathEscape(id) }

// claimURL finds a claim, of which only "namespace/name" is known.
func claimURL(claim string) string {
	namespace, name, _ := strings.Cut(claim, "/")
	return "/search?" + url.Values{"namespace": {namespace}, "q": {name}}.Encode()
}

func keyOf(ref events.ObjectRef) store.Key {
	return store.NewKey(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind(), ref.Namespace, ref.Name)
}

// nameable reports whether text from an address could name something in the API.
func nameable(text string) bool {
	return text != "." && text != ".." && !strings.ContainsAny(text, "/%")
}
