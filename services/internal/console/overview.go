package console

import (
	"net/url"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/schemas"
)

const (
	recentDrifts = 4
	budgetsShown = 6
)

var driftStatuses = []drift.Status{drift.Repaired, drift.Resolved, drift.Held, drift.Recorded, drift.Open}

type overviewData struct {
	insight.Status
	Claims, Resources tally
	Chart             chart
	Recent            []drift.Record
	// Oldest is the stalest check of any place, and Unverified counts the resources that have none.
	Oldest     time.Time
	Unverified int
	// Troubles are those of the installation itself.
	Troubles                     []trouble
	FullestBudgets, OtherBudgets []insight.Budget
}

type trouble struct {
	Tone             tone
	Title, Text, URL string
}

func overview(v *visit) (page, error) {
	status, err := v.api.Status(v.Context())
	if apierrors.IsForbidden(err) {
		// The installation's state is not a team's to see, and its resources are ranked by trouble too.
		return search(v)
	}
	if err != nil {
		return page{}, err
	}
	shown := min(len(status.Budgets), budgetsShown)
	data := overviewData{
		Status: status, Claims: tallyOf(status, schemas.Claim), Resources: tallyOf(status, schemas.Managed), Chart: chartOf(status.Drift),
		Troubles: troublesOf(status), FullestBudgets: status.Budgets[:shown], OtherBudgets: status.Budgets[shown:],
	}
	for _, place := range status.Freshness {
		if data.Unverified += place.Unverified; data.Oldest.IsZero() || !place.Oldest.IsZero() && place.Oldest.Before(data.Oldest) {
			data.Oldest = place.Oldest
		}
	}
	data.Recent, err = v.api.Drift(v.Context(), insight.DriftQuery{Limit: recentDrifts})
	return page{Template: "overview", Title: "Overview", Section: "overview", Data: data}, err
}

// Needs counts all that the overview calls attention to.
func (d overviewData) Needs() int { return d.NeedingAttention + len(d.Troubles) }

func troublesOf(status insight.Status) (troubles []trouble) {
	if !status.BrakeEngagedAt.IsZero() {
		troubles = append(troubles, trouble{bad, "The brake is on",
			"Deletions and re-creations have waited since " + exact(status.BrakeEngagedAt) + ". `kedge brake` lists them, and `kedge release brake` lets them go.", ""})
	}
	if silent := slices.DeleteFunc(slices.Clone(status.Replicas), func(r insight.Replica) bool { return !r.Silent }); len(silent) > 0 {
		troubles = append(troubles, trouble{bad, plural(len(silent), "replica") + " did not answer", "Other replicas of the same role take over when the leases end.", "#replicas"})
	}
	if len(status.Breakers) > 0 {
		troubles = append(troubles, trouble{warn, plural(len(status.Breakers), "breaker") + " tripped", "Calls to a cloud service kept failing, so kedge has paused them.", "#breakers"})
	}
	if at := slices.IndexFunc(status.Freshness, func(f insight.Freshness) bool { return f.Error != "" }); at >= 0 {
		troubles = append(troubles, trouble{warn, "Sweeps fail in " + status.Freshness[at].String(), status.Freshness[at].Error, "#freshness"})
	}
	for _, feed := range status.Feeds {
		if feed.Ready.Status == "False" {
			troubles = append(troubles, trouble{warn, "The audit feed " + feed.Name + " cannot be read", feed.Ready.Message, "#feeds"})
		}
	}
	return troubles
}

// tally counts one class of objects by level.
type tally struct {
	Total int
	URL   string
	Parts []part
}

// part is one stretch of a stacked bar. From and Size are fractions of the bar.
type part struct {
	Name       string
	Count      int
	From, Size float64
	URL        string
}

func tallyOf(status insight.Status, class schemas.Class) tally {
	counts, t := status.Counts[string(class)], tally{URL: searchURL(insight.Search{Class: string(class)})}
	for level := object.Well; level <= object.Stuck; level++ {
		t.Total += counts[level.String()]
	}
	var from float64
	for level := object.Well; level <= object.Stuck; level++ {
		if n := counts[level.String()]; n > 0 {
			size := float64(n) / float64(t.Total)
			t.Parts = append(t.Parts, part{level.String(), n, from, size, searchURL(insight.Search{Class: string(class), State: level.String()})})
			from += size
		}
	}
	return t
}

// chart is drift by the hour. Its bars' parts are measured from the top.
type chart struct {
	Total, Top int
	Legend     []part
	Bars       []bar
}

type bar struct {
	Start      time.Time
	Total      int
	From, Size float64
	URL        string
	Parts      []part
}

func chartOf(hours []insight.DriftHour) (c chart) {
	totals := map[drift.Status]int{}
	for i, hour := range hours {
		slot := 1 / float64(len(hours))
		b := bar{Start: hour.Start, From: (float64(i) + 0.14) * slot, Size: 0.72 * slot}
		b.URL = "/drift?" + insight.DriftQuery{Since: hour.Start, Until: hour.Start.Add(time.Hour)}.Query().Encode()
		for status, n := range hour.Counts {
			b.Total, totals[status] = b.Total+n, totals[status]+n
		}
		c.Bars, c.Total, c.Top = append(c.Bars, b), c.Total+b.Total, max(c.Top, b.Total)
	}
	for i, hour := range hours {
		from := 1.0
		for _, status := range driftStatuses {
			if n := hour.Counts[status]; n > 0 {
				size := float64(n) / float64(c.Top)
				from -= size
				c.Bars[i].Parts = append(c.Bars[i].Parts, part{Name: string(status), Count: n, From: from, Size: size})
			}
		}
	}
	for _, status := range driftStatuses {
		if totals[status] > 0 {
			c.Legend = append(c.Legend, part{Name: string(status), Count: totals[status], URL: "/drift?" + url.Values{"status": {string(status)}, "last": {"24h"}}.Encode()})
		}
	}
	return c
}

// Labelled reports whether the axis names the bar's hour.
func (b bar) Labelled() bool { return b.Start.UTC().Hour()%6 == 0 && b.From < 0.93 }
