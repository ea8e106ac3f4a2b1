package transform

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/kedge/kedge/internal/composer/internal/pipeline"
	"github.com/kedge/kedge/internal/fieldpath"
)

// CheckFormat warns of a format that would put Go's complaints, such as %!d(float64=80), into
// its result. Crossplane lets those through, so they are not errors. The format is given that
// many values, and integer says whether any of them can be an int64.
func CheckFormat(format string, values int, integer bool, at fieldpath.Path, found *pipeline.Findings) {
	verbs, fits := readFormat(format, values)
	switch {
	case !fits:
		found.Warn(at, "does not fit the %d value(s) that it is given, so the result will hold \"%%!\"; give each one verb, and write a percent sign as %%%%", values)
	case !integer && slices.Contains(verbs, 'd'):
		found.Warn(at, "%%d prints %%!d(float64=…) here, as in Crossplane, since the value is not an integer; use %%.0f, or convert it to int64 first")
	}
}

// readFormat has fmt itself read the format, so that flags and argument indexes need no second parser.
func readFormat(format string, values int) (verbs []rune, fits bool) {
	probes := slices.Repeat([]any{probe{&verbs}}, values)
	// A percent sign that is meant as text must not be taken for the start of a complaint.
	result := fmt.Sprintf(strings.ReplaceAll(format, "%%", "_"), probes...)
	return verbs, !strings.Contains(result, "%!")
}

// probe is a value that notes the verbs that it is printed with.
type probe struct{ verbs *[]rune }

func (p probe) Format(state fmt.State, verb rune) {
	*p.verbs = append(*p.verbs, verb)
	_, _ = io.WriteString(state, "_")
}
