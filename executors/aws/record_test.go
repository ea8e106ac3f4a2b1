package aws

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestRecordKeysSurviveUnderscores(t *testing.T) {
	for _, key := range []recordKey{
		{"Z1", "_sip._tcp.a.test", "SRV", ""},
		{"Z1", "a_a.a.test", "A", "blue_A_1"},
		{"Z1", "", "MX", ""},
	} {
		if parsed, err := parseRecordKey(key.String()); parsed != key {
			t.Errorf("%s parsed as %#v, %v", key, parsed, err)
		}
	}
	if key, err := parseRecordKey("www.a.test"); err == nil {
		t.Errorf("a bare name parsed as %#v", key)
	}
}

func TestStoredNames(t *testing.T) {
	for name, want := range map[string]string{
		"":            "a.test.",
		"WWW":         "www.a.test.",
		"www.a.test.": "www.a.test.",
		"data.test":   "data.test.a.test.",
		"*":           `\052.a.test.`,
		`\052.a.test`: `\052.a.test.`,
	} {
		if got := storedName(qualifiedName(name, "a.test")); got != want {
			t.Errorf("%q is stored as %s, want %s", name, got, want)
		}
	}
}

func TestTextValues(t *testing.T) {
	full := strings.Repeat("k", longestTXTString)
	for text, want := range map[string]string{
		"":            `""`,
		"v=spf1 -all": `"v=spf1 -all"`,
		`"a" "b"`:     `"a" "b"`,
		`a""b`:        `"a""b"`,
		`say "hi" !`:  `"say \"hi\" !"`,
		full + "k":    `"` + full + `" "k"`,
	} {
		stored := storedValue("TXT", text)
		observed := observedValue("TXT", stored)
		if stored != want || storedValue("TXT", observed) != stored || canonicalValue("TXT", observed) != canonicalValue("TXT", text) {
			t.Errorf("%s is stored as %s and read as %s", text, stored, observed)
		}
	}
}

func TestARecordUpdateKeepsWhatIsNotDeclared(t *testing.T) {
	weighted := routing{Weighted: &weightedRouting{Weight: new(int64(5))}}
	have := record{TTL: new(int64(60)), Records: []string{"192.0.2.1"}, HealthCheckID: new("check"), routing: weighted}
	want := have
	want.TTL = new(int64(30))
	if diff := cmp.Diff(want, record{TTL: want.TTL}.over(have), cmp.AllowUnexported(record{})); diff != "" {
		t.Error(diff)
	}
	if aliased := (record{Alias: &alias{}}).over(have); aliased.TTL != nil || aliased.Records != nil {
		t.Errorf("an alias kept %+v", aliased)
	}
}
