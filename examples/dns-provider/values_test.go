package main

import (
	"slices"
	"testing"
)

func TestValuesAreComparedByMeaning(t *testing.T) {
	for rrtype, c := range map[string]struct{ declared, read []string }{
		"AAAA": {[]string{"2001:DB8:0:0::1", "2001:db8::1"}, []string{"2001:db8::1"}},
		"MX":   {[]string{"20  Spare.example.org", "10 mail.example.org."}, []string{"10 mail.example.org.", "20 spare.example.org."}},
		"TXT":  {[]string{`"v=DKIM1; k=rsa"`, "Token"}, []string{`"Token"`, `"v=DKIM1; k=rsa"`}},
	} {
		if got := respelled(rrtype, c.declared); !slices.Equal(got, c.read) {
			t.Errorf("%s %q reads as %q, want %q", rrtype, c.declared, got, c.read)
		}
	}
}

func TestWhatWouldBeMisreadIsRefused(t *testing.T) {
	for _, c := range [][2]string{
		{"dkim/TXT", "v=DKIM1; k=rsa"}, {"www/A", "192.0.2.1\nother 0 IN A 192.0.2.2"}, {"www/A", "192.0.2.256"}, {"www/A", " "},
		{"www.example.org./A", "192.0.2.1"}, {"@/SOA", "a. b. 1 1 1 1 1"},
	} {
		if set, err := parseSet("example.org.", c[0], 60, c[1:]); err == nil {
			t.Errorf("%q was taken as %v", c, set)
		}
	}
}
