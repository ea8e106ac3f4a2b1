// Package providertest holds a provider to the suite that kedge's own kinds pass. It runs kedge
// inside the test, and takes an example of each kind through its whole life against a real service
// or an emulator: create, rest, sweep, update, tag, repair, orphan and adopt, re-create, delete.
package providertest

import (
	"testing"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/loadtest/internal/suite"
)

// Suite is a provider with all that the tests need to know of it.
type Suite struct {
	Provider func() executors.Provider
	// Examples is a folder with a cluster-scoped manifest of each kind. A kind's namespaced twin,
	// whose group has ".m" in it, is tested with the same ones. Secrets there are applied too.
	Examples string
	// Region is the default of kinds that are not Global.
	Region string
	// Cases are keyed by a kind and the first label of its group, as in "Record.dns". One under
	// "Record.dns/OBJECT" replaces that for a single example.
	Cases map[string]Case
}

// Case says how one kind is tested.
type Case struct {
	// Edit is YAML for top-level fields to change, and to change back behind kedge's back. A kind
	// with nothing to change has "{}".
	Edit string
	// OneWay are the fields of Edit that the service cannot change back.
	OneWay []string
	// Locate are the fields that are needed beside an external name to find the resource.
	Locate []string
	// Leaf says that nothing stands on it, so it can be deleted behind kedge's back.
	Leaf bool
}

// Account is an empty account at the service.
type Account struct {
	// Config is YAML for a ProviderConfig's spec. The suite adds
	// `credentials: {source: Secret, secretRef: …}`, unless Config has its own.
	Config string
	// Credentials and Meddler are what that Secret holds for kedge, and for someone else.
	Credentials, Meddler string
}

// Run runs the suite. It calls open once for the cluster-scoped kinds and once for any namespaced
// ones, which run side by side. It fails if a kind lacks an example, a Case, its SweepCost or its
// Calls, or makes a call that it does not declare.
func (s Suite) Run(t *testing.T, open func(*testing.T) Account) {
	const ground = "the service"
	cloud := suite.Cloud{Provider: s.Provider, Examples: s.Examples, Region: s.Region, Cases: map[string]suite.Case{}}
	for name, c := range s.Cases {
		cloud.Cases[name] = suite.Case{On: []string{ground}, Edit: c.Edit, OneWay: c.OneWay, Locate: c.Locate, Leaf: c.Leaf}
	}
	if cloud.CheckCoverage(t); t.Failed() {
		return
	}
	cloud.Run(t, ground, func(t *testing.T) suite.Account {
		account := open(t)
		return suite.Account{Config: account.Config, Credentials: account.Credentials, Meddler: account.Meddler}
	})
}
