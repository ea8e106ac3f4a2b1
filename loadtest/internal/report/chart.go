package report

import (
	"fmt"
	"html"
)

// The rows and figures that the chart draws.
const (
	BaselineRow        = "baseline"
	RestWithoutFeedRow = "rest-sweep"
	RestWithFeedRow    = "rest-feed"
	CallsFigure        = "calls"
	OneCallEachFigure  = "at one call a resource"
)

const (
	chartWidth, margin    = 720, 20
	longestBar, barHeight = 560, 18
	firstBar, barPitch    = 78, 52
)

// The chart paints its own ground, since a page's theme need not be the reader's system's.
const chartStyle = `<style>
text{font:14px system-ui,sans-serif;fill:#1f2328}.ground{fill:#fff}.title{font-size:17px;font-weight:600}.note{font-size:12px;fill:#59636e}
.polling{fill:#818b98}.kedge{fill:#0969da}
@media(prefers-color-scheme:dark){text{fill:#e6edf3}.ground{fill:#0d1117}.note{fill:#9198a1}.kedge{fill:#4493f8}}
</style>
`

type bar struct{ label, class, row, figure string }

var bars = []bar{
	{"Polling each resource once a minute, with the provider's own reads", "polling", BaselineRow, CallsFigure},
	{"Polling each resource once a minute, if a read were one call", "polling", BaselineRow, OneCallEachFigure},
	{"kedge with no feed: everything verified every minute", "kedge", RestWithoutFeedRow, CallsFigure},
	{"kedge with a healthy feed: everything verified every 15 minutes", "kedge", RestWithFeedRow, CallsFigure},
}

// Chart returns the calls at rest as an SVG bar chart. A row that was not measured gets no bar.
func (r Report) Chart() []byte {
	longest := 1.0
	for _, b := range bars {
		value, _ := r.Row(b.row).Figure(b.figure)
		longest = max(longest, value)
	}
	const title = "Cloud calls a minute while nothing changes"
	height := firstBar + len(bars)*barPitch
	svg := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img">`+"\n", chartWidth, height)
	svg = fmt.Appendf(svg, "<title>%s</title>\n%s"+`<rect class="ground" width="100%%" height="100%%" rx="6"/>`+"\n", title, chartStyle)
	text := func(class string, x float64, y int, words string) {
		svg = fmt.Appendf(svg, `<text class="%s" x="%.1f" y="%d">%s</text>`+"\n", class, x, y, html.EscapeString(words))
	}
	text("title", margin, 30, title)
	text("note", margin, 49, r.chartNote())
	for i, b := range bars {
		y := firstBar + i*barPitch
		text("label", margin, y, b.label)
		value, found := r.Row(b.row).Figure(b.figure)
		if !found {
			text("note", margin, y+barHeight+3, "not measured")
			continue
		}
		length := value / longest * longestBar
		svg = fmt.Appendf(svg, `<rect class="%s" x="%d" y="%d" width="%.1f" height="%d"/>`+"\n", b.class, margin, y+7, length, barHeight)
		text("value", margin+length+6, y+barHeight+3, withUnit(value, ""))
	}
	return append(svg, "</svg>\n"...)
}

func (r Report) chartNote() string {
	resources := 0
	for _, b := range bars {
		method := r.Row(b.row).Method
		if method.Quick {
			return "A quick run, on a small estate with short intervals: the labels do not hold."
		}
		resources = max(resources, method.Resources)
	}
	return fmt.Sprintf("%d resources, counted by the sandbox cloud. Calls on the feed's queue are left out.", resources)
}
