package report

import (
	"encoding/xml"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestJudge(t *testing.T) {
	one := Of("n", 1, "")
	for name, c := range map[string]struct {
		row  Row
		want Verdict
	}{
		"on an upper bound":   {Row{Figures: []Figure{one.AtMost(1)}}, Met},
		"on a lower bound":    {Row{Figures: []Figure{one.AtLeast(1)}}, Met},
		"on a strict bound":   {Row{Figures: []Figure{one.Below(1)}}, Missed},
		"one of two is short": {Row{Figures: []Figure{one.AtMost(2), one.AtLeast(2)}}, Missed},
		"over":                {Row{Figures: []Figure{one.AtMost(0)}}, Missed},
		"nothing to meet":     {Row{Figures: []Figure{one}}, NoTarget},
		"a small estate":      {Row{Figures: []Figure{one.AtMost(2)}, Method: Method{Quick: true}}, NotJudged},
		"a quick run failed":  {Row{Error: "no disk", Method: Method{Quick: true}}, NotMeasured},
	} {
		if got := c.row.Judge(); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestTheChartIsToScaleAndDrawsOnlyWhatWasMeasured(t *testing.T) {
	chart := Report{Rows: []Row{
		{Name: BaselineRow, Figures: []Figure{Of(CallsFigure, 4000, ""), Of(OneCallEachFigure, 2000, "")}},
		{Name: RestWithFeedRow, Figures: []Figure{Of(CallsFigure, 20, "")}},
	}}.Chart()
	var svg struct {
		Rects []struct {
			Width string `xml:"width,attr"`
		} `xml:"rect"`
	}
	if err := xml.Unmarshal(chart, &svg); err != nil {
		t.Fatal(err)
	}
	var widths []string
	for _, rect := range svg.Rects[1:] {
		widths = append(widths, rect.Width)
	}
	if diff := cmp.Diff([]string{"560.0", "280.0", "2.8"}, widths); diff != "" || strings.Count(string(chart), "not measured") != 1 {
		t.Errorf("%s\n%s", diff, chart)
	}
}
