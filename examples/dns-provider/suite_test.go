//go:build conformance

package main

import (
	"testing"

	"github.com/kedge/kedge/loadtest/providertest"
)

func TestSuiteOnKnot(t *testing.T) {
	t.Parallel()
	suite := providertest.Suite{Provider: provider, Examples: "manifests", Cases: map[string]providertest.Case{
		"Record.dns":     {Edit: "{ttl: 60}", Leaf: true},
		"Record.dns/www": {Edit: "{ttl: 60, values: [192.0.2.11, 192.0.2.12]}", Leaf: true},
	}}
	suite.Run(t, func(t *testing.T) providertest.Account {
		return providertest.Account{Config: configFor(startKnot(t)), Credentials: kedgesKey, Meddler: meddlersKey}
	})
}
