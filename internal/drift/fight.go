package drift

import (
	"cmp"
	"slices"
	"time"
)

const (
	// fightRounds is how many repairs of one field, each soon after the last, make a fight.
	fightRounds = 5
	// fightGap outlasts the default sweep interval, so that a fight is seen without a feed too.
	fightGap = 90 * time.Second
	// The longest pause is also how long the other side's value can outlive the fight.
	firstPause, longestPause = time.Second, 30 * time.Second
)

// Bout is a run of repairs of one field.
type Bout struct {
	Field   string    `json:"field"`
	Repairs int       `json:"repairs"`
	Last    time.Time `json:"last"`
	// Actor is who last changed the field, if an audit event has said.
	Actor string `json:"actor,omitempty"`
}

// Ends returns when the bout is over, unless there is another repair.
func (b Bout) Ends() time.Time { return b.Last.Add(fightGap) }

// NextRepair returns the end of the pause that a fight calls for.
func (b Bout) NextRepair() time.Time {
	pause := firstPause
	for round := fightRounds; round < b.Repairs && pause < longestPause; round++ {
		pause *= 2
	}
	return b.Last.Add(min(pause, longestPause))
}

// Bouts are a resource's recent repairs, by field.
type Bouts []Bout

// Repaired returns the bouts with one more repair of a field.
func (all Bouts) Repaired(field, actor string, now time.Time) Bouts {
	next, others := Bout{Field: field, Repairs: 1, Last: now, Actor: actor}, Bouts{}
	for _, bout := range all {
		switch {
		case !now.Before(bout.Ends()):
		case bout.Field == field:
			next.Repairs, next.Actor = bout.Repairs+1, cmp.Or(actor, bout.Actor)
		default:
			others = append(others, bout)
		}
	}
	return append(others, next)
}

// Fights returns the bouts that are long enough to be fights, and are not over.
func (all Bouts) Fights(now time.Time) Bouts {
	return slices.DeleteFunc(slices.Clone(all), func(b Bout) bool { return b.Repairs < fightRounds || !now.Before(b.Ends()) })
}
