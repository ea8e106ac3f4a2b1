//go:build conformance

package main

import (
	"strings"
	"testing"
)

func TestACNAMEBesideOtherRecordsIsRefused(t *testing.T) {
	z := startKnot(t)
	create := func(id, value string) error {
		_, err := createRecord(t.Context(), z, resource{ID: id, Want: record{TTL: new(int64(60)), Values: []string{value}}})
		return err
	}
	must(0, create("alias/CNAME", "ns1.example.org"))
	for id, value := range map[string]string{"ns1/CNAME": "alias.example.org", "alias/A": "192.0.2.2"} {
		if err := create(id, value); err == nil || !strings.Contains(err.Error(), "CNAME beside") {
			t.Errorf("creating %s gave %v", id, err)
		}
	}
}
