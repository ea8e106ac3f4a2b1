package composer_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/kedge/kedge/internal/object"
)

func TestFormatWarnsExactlyWhenItGarblesANumber(t *testing.T) {
	pieces := rapid.SliceOfN(rapid.SampledFrom([]string{"a-", "%%", "%v", "%d", "%03d", "%.0f", "%[1]v", "%[2]v", "%[1]d"}), 0, 3)
	rapid.Check(t, func(r *rapid.T) {
		format := strings.Join(pieces.Draw(r, "pieces"), "") + rapid.SampledFrom([]string{"", "%"}).Draw(r, "end")
		spec := pipeline(transformed(text("type: Format, fmt: '" + format + "'")))
		result := object.String(render(t, spec, given(t, "in: 80")).Resources[0].Object, "spec", "out")
		if warnings := compile(t, spec).Warnings(); (len(warnings) > 0) != strings.Contains(result, "%!") {
			r.Fatalf("%q gives %q, with the warnings %q", format, result, warnings)
		}
	})
}
