//go:build conformance

package aws

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/loadtest/internal/suite"
)

func TestASecretsValueIsKeptAndNeverShownOnMoto(t *testing.T) {
	t.Parallel()
	endpoint := suite.StartMoto(t)
	k := suite.Start(t, cloud, accountAt(endpoint))
	examples := applyExamples(k, "secret")
	secret, version := examples["Secret/shop-payments"], examples["SecretVersion/shop-payments"]
	expectValue := func(want string) {
		t.Helper()
		k.Eventually("the value "+want, func() error {
			if got := askMoto(t, endpoint, region, "secretsmanager", "secretsmanager.GetSecretValue", `{"SecretId": "shop/payments"}`); !strings.Contains(got, want) {
				return fmt.Errorf("it is %s", got)
			}
			return nil
		})
		if strings.Contains(k.Log()+fmt.Sprint(k.Settled(version), k.Drifts(version)), want) {
			t.Errorf("%s is shown", want)
		}
	}
	expectValue("replace-me")

	source := examples["Secret/shop-payments-key"]
	object.Set(source, "second-value", "stringData", "key")
	k.Apply(source)
	expectValue("second-value")
	// A change that lands before kedge has read its own write back is put right as part of that edit, with no record.
	k.AfterSweeps(version)

	askMoto(t, endpoint, region, "secretsmanager", "secretsmanager.PutSecretValue", `{"SecretId": "shop/payments", "SecretString": "meddled"}`)
	k.Repaired(version, 0)
	expectValue("second-value")

	askMoto(t, endpoint, region, "secretsmanager", "secretsmanager.DeleteSecret", `{"SecretId": "shop/payments"}`)
	if k.Repaired(secret, 0); !slices.Contains(k.Mutations(), "secretsmanager:RestoreSecret") {
		t.Errorf("kedge sent %v", k.Mutations())
	}
	expectValue("second-value")
}
