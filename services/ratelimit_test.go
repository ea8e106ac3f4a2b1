package services

import (
	"testing"

	"github.com/kedge/kedge/internal/drift"
)

func TestParseRateLimit(t *testing.T) {
	for text, want := range map[string]drift.Budget{
		"rds=20:40": {PerSecond: 20, Burst: 40}, "ec2/CreateVpc=0.5": {PerSecond: 0.5, Burst: 0.5}, "*=1000": {PerSecond: 1000, Burst: 1000},
	} {
		if got, err := parseRateLimit(text); err != nil || got.Budget != want {
			t.Errorf("%s: got %v and %v", text, got, err)
		}
	}
	for _, text := range []string{"", "rds", "=1", "rds=0", "rds=-1", "rds=NaN", "rds=Inf", "rds=1:", "rds=1:0", "rds=fast"} {
		if _, err := parseRateLimit(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
