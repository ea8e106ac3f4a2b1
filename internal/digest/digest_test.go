package digest

import "testing"

// These were worked out apart from this code, from the JSON beside each. If one changes, every
// installation loses track of its resources: mend the code, never the value.
func TestPinnedValues(t *testing.T) {
	for _, c := range []struct{ json, got, want string }{
		{`["a","bc"]`, Of("a", "bc"), "iktph5cl4cvpepetnmkupxk6"},
		{`["ab","c"]`, Of("ab", "c"), "qjmckampldtzllrnhwg7nkdz"},
		{`[1,"1",true,null]`, Of(1, "1", true, nil), "wrsarbuca7yhzsnk753vxwm7"},
		{`[{"a":1,"b":2}]`, Of(map[string]any{"b": 2.0, "a": int64(1)}), "itd552ws5wbrhuuwkxsfydiu"},
		{`["\u003cé\u0026"]`, Of("<é&"), "kf3vrwg3tn7arwu7n5antbsa"},
	} {
		if c.got != c.want {
			t.Errorf("the digest of %s is %s, want %s", c.json, c.got, c.want)
		}
	}
}
