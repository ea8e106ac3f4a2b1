package checkup

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/object"
)

// Verdict is how much a finding matters.
type Verdict string

// A Problem can lose data or leaves resources untended. A Warning costs only speed or certainty.
const (
	OK      Verdict = "ok"
	Warning Verdict = "warning"
	Problem Verdict = "problem"
)

// Finding is the result of one check.
type Finding struct {
	Verdict Verdict `json:"verdict"`
	Subject string  `json:"subject"`
	Message string  `json:"message"`
	Fix     string  `json:"fix,omitempty"`
}

// Judge returns the findings, from the store outwards.
func Judge(f Facts) []Finding {
	findings := slices.Concat(judgeSync(f.Bus), judgeStreams(f.Bus))
	for _, service := range f.Services {
		findings = append(findings, judgeService(service))
	}
	if len(f.Configs) == 0 {
		findings = append(findings, Finding{Warning, "ProviderConfigs", "there is none, so kedge can reach no cloud", "apply one; docs/aws.md, docs/gcp.md and docs/azure.md show how"})
	}
	for _, config := range f.Configs {
		findings = append(findings, judgeConfig(config))
	}
	for _, feed := range f.Feeds {
		findings = append(findings, judgeFeed(feed, f.Running("watcher", feed.Cloud))...)
	}
	return slices.Concat(findings, judgeCoverage(f.Marks), judgeSweeps(f.Marks))
}

// Running reports whether a role has a replica for the cloud.
func (f Facts) Running(role, cloud string) bool {
	return slices.ContainsFunc(f.Services, func(s Service) bool { return s.Role == role && s.Cloud == cloud && s.Replicas > 0 })
}

func judgeService(s Service) Finding {
	subject, command := s.Role, "kedge serve --roles "+s.Role
	if s.Cloud != "" {
		subject, command = s.Role+" for "+s.Cloud, command+" --clouds "+s.Cloud
	}
	if s.Replicas == 0 {
		return Finding{Problem, subject, "no replica is running", "start one, with the same --nats and key: " + command}
	}
	return Finding{OK, subject, fmt.Sprintf("%d running", s.Replicas), ""}
}

// configPages says where the manual describes each built-in provider's ProviderConfig.
var configPages = map[string]string{
	"aws": "docs/reference/aws.md", "gcp": "docs/reference/gcp.md", "azure": "docs/reference/azure.md",
	"kubernetes": "docs/reference/kubernetes.md", "terraform": "docs/reference/workspaces.md",
}

func judgeConfig(c Config) Finding {
	switch {
	case !c.Tried:
		return Finding{Problem, c.Name, "no executor tried it in time", "see that an executor for " + c.Cloud + " is running, and that it can reach the cloud"}
	case c.Ready.Status == metav1.ConditionTrue:
		return Finding{OK, c.Name, "leads to " + c.Account, ""}
	}
	// The message starts by naming the ProviderConfig, which the subject does already.
	kind, _, _ := strings.Cut(c.Name, ".")
	_, name, _ := strings.Cut(c.Name, " ")
	return Finding{Problem, c.Name, strings.TrimPrefix(c.Ready.Message, kind+" "+name+": "), map[string]string{
		object.ReasonWaiting:     "apply what it waits for",
		ReasonInvalid:            "mend its spec or its Secret, as " + cmp.Or(configPages[c.Cloud], "docs/reference/resources.md#providerconfigs") + " describes",
		ReasonCredentialsRefused: "put working credentials in its Secret, which needs no restart; or give the executor an identity that the cloud trusts",
		ReasonUnreachable:        "see that the executor can reach the cloud: its network, its proxy and any endpoint in the spec",
	}[c.Ready.Reason]}
}

func wiring(cloud string) string { return "deploy/" + cloud + " has the wiring" }

func judgeFeed(f Feed, watched bool) (findings []Finding) {
	subject := "AuditFeed " + f.Name
	add := func(verdict Verdict, message, fix string) {
		findings = append(findings, Finding{verdict, subject, message, fix})
	}
	switch {
	case !watched || f.Ready.Status == "":
		add(Problem, "no watcher is reading it", "see that a watcher for "+f.Cloud+" is running")
	case f.Ready.Status != metav1.ConditionTrue:
		add(Problem, f.Ready.Message, "see that the queue exists, and that the feed's ProviderConfig works and may receive from it; "+wiring(f.Cloud))
	case f.Healthy.Status == metav1.ConditionTrue:
		add(OK, "events arrive in time", "")
	case f.Healthy.Reason == drift.Lagging:
		add(Warning, f.Healthy.Message, "look for a backlog on its queue; if the cloud is this slow, raise --feed-patience")
	case f.Healthy.Reason == drift.MissedDrift:
		add(Warning, f.Healthy.Message, "see that its filter passes every service that kedge manages, and that nothing else reads its queue")
	default:
		add(Warning, f.Healthy.Message, "a new feed needs a few minutes; otherwise see that the audit log is on and reaches the queue; "+wiring(f.Cloud))
	}
	if f.SetAside > 0 {
		add(Warning, "it has carried messages that are no audit events", "see what sends them: kedge feed set-aside "+f.Name)
	}
	return findings
}

// judgeCoverage finds the places that have resources, and that no feed has ever spoken of.
func judgeCoverage(marks []drift.Mark) (findings []Finding) {
	unheard := map[drift.Place]int{}
	for _, mark := range marks {
		if mark.Feed.Reason == drift.NoEvidence {
			unheard[mark.Scope.Place] += mark.Resources
		}
	}
	for _, place := range slices.SortedFunc(maps.Keys(unheard), func(a, b drift.Place) int { return cmp.Compare(nameOf(a), nameOf(b)) }) {
		findings = append(findings, Finding{
			Warning, nameOf(place), fmt.Sprintf("no audit event comes from here, so changes to %s wait for a sweep and name no actor", counted(unheard[place], "resource")),
			"send its audit log to the queue of an AuditFeed; " + wiring(place.Cloud),
		})
	}
	return findings
}

func judgeSweeps(marks []drift.Mark) (findings []Finding) {
	for _, mark := range marks {
		subject := mark.Scope.Kind + " in " + nameOf(mark.Scope.Place)
		if mark.Error != "" {
			findings = append(findings, Finding{
				Problem, subject, "the last sweep failed: " + mark.Error,
				"if the call was denied, give " + mark.Scope.Config + " the policy in deploy/" + mark.Scope.Cloud,
			})
		} else if mark.OverBudget() {
			findings = append(findings, Finding{
				Warning, subject, fmt.Sprintf("the call budget cannot sweep it every %s", mark.Interval), "raise --budget-share, or ask for a longer interval",
			})
		}
	}
	return findings
}

func nameOf(place drift.Place) string { return strings.TrimSuffix(place.Cloud+" "+place.String(), "/") }

func counted(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}
