package faults

import (
	"fmt"
	"strings"
	"time"
)

// Result is what came of a run. In JSON its times are in nanoseconds.
type Result struct {
	Violations []Violation `json:"violations"`
	// Events is how many were acknowledged. Resources is how many the claims hold at the end, and
	// Removals how many were deleted. Bystanders are those that belong to no claim.
	Events     int `json:"events"`
	Resources  int `json:"resources"`
	Removals   int `json:"removals"`
	Bystanders int `json:"bystanders"`

	Playing  time.Duration `json:"playing"`
	Settling time.Duration `json:"settling"`
	Landed   []Landing     `json:"landed"`
	Schedule Schedule      `json:"schedule"`
}

// Landing is a fault that happened.
type Landing struct {
	At     time.Duration `json:"at"`
	Kind   Kind          `json:"kind"`
	Victim string        `json:"victim"`
}

// String is the form for people.
func (r Result) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "seed %d: %d faults in %s, then %s of settling\n", r.Schedule.Seed, len(r.Landed), r.Playing.Round(time.Second), r.Settling.Round(time.Second))
	landed := map[Kind]int{}
	for _, landing := range r.Landed {
		landed[landing.Kind]++
	}
	for _, m := range mix {
		fmt.Fprintf(&text, "  %-16s%4d\n", m.kind, landed[m.kind])
	}
	fmt.Fprintf(&text, "%d claims, %d acknowledged events; %d resources stand and %d were deleted, beside %d that are no claim's\n",
		len(r.Schedule.Work), r.Events, r.Resources, r.Removals, r.Bystanders)
	details := map[Verdict][]string{}
	for _, violation := range r.Violations {
		details[violation.Verdict] = append(details[violation.Verdict], "    "+violation.Detail+"\n")
	}
	for _, verdict := range verdicts {
		fmt.Fprintf(&text, "  %-16s%4d\n%s", verdict, len(details[verdict]), strings.Join(details[verdict], ""))
	}
	return text.String()
}
