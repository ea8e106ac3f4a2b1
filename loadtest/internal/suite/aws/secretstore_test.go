//go:build conformance

package aws

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/kedge/kedge/executors/aws"
	"github.com/kedge/kedge/internal/awshost"
	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/seal"
	"github.com/kedge/kedge/loadtest/internal/suite"
	"github.com/kedge/kedge/services"
)

// It is not parallel, since KMS is reached as the process's environment says.
func TestSecretsManagerAndKMSOnMoto(t *testing.T) {
	endpoint := suite.StartMoto(t)
	for name, value := range map[string]string{"AWS_ENDPOINT_URL_KMS": endpoint, "AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy", "AWS_EC2_METADATA_DISABLED": "true"} {
		t.Setenv(name, value)
	}
	var config *services.Config
	k := suite.Start(t, cloud, accountAt(endpoint), func(c *services.Config) { c.UnwrapKey, config = aws.UnwrapKey, c })
	ask := func(operation, more string) string {
		return askMoto(t, endpoint, region, "secretsmanager", "secretsmanager."+operation, "{"+more+"}")
	}
	const ours, theirs = `"SecretId": "platform/orders"`, `"SecretId": "platform/taken"`
	queue := func(name string) *object.Object {
		return k.ApplyText(fmt.Sprintf(`{apiVersion: sqs.aws.upbound.io/v1beta1, kind: Queue, metadata: {name: %[1]s},
			spec: {forProvider: {region: %[2]s}, publishConnectionDetailsTo: {name: %[1]s, metadata: {labels: {app: shop}}}}}`, name, region))[0]
	}
	published := func(o *object.Object, text string) {
		k.Await(o, text, func(o *object.Object) bool {
			return strings.Contains(fmt.Sprint(object.FindCondition(o, "Published")), text)
		})
	}
	expect := func(operation, text string, there bool) {
		t.Helper()
		k.Eventually(text, func() error {
			if got := ask(operation, ours); strings.Contains(got, text) != there {
				return fmt.Errorf("it is %s", got)
			}
			return nil
		})
	}
	ask("CreateSecret", `"Name": "platform/taken", "SecretString": "a-strangers"`)
	stores := string(suite.Must(os.ReadFile("../../../../examples/secrets/clouds.yaml")))
	k.ApplyText(strings.Replace(stores, "defaultScope: platform", "defaultScope: platform\n  refreshInterval: 300ms", 1))
	orders, taken := queue("orders"), queue("taken")
	published(orders, "Available")
	published(taken, "kedge did not make it")
	expect("GetSecretValue", `{\"url\":\"http`, true)
	expect("DescribeSecret", `"shop"`, true)

	var made struct{ KeyMetadata struct{ Arn string } }
	_ = json.Unmarshal([]byte(askMoto(t, endpoint, region, "kms", "TrentService.CreateKey", "{}")), &made)
	secret := seal.NewSecret()
	wrapped := suite.Must(awshost.WrapKey(t.Context(), made.KeyMetadata.Arn, secret))
	// The ciphertext is cut short, since moto does not look at the ARN.
	if _, err := k.API.RotateKey(t.Context(), insight.RotationRequest{Key: string(wrapped[:len(wrapped)-9])}); !strings.Contains(fmt.Sprint(err), "kms:Decrypt") {
		t.Errorf("a key that cannot be unwrapped was met with %v", err)
	}
	suite.Must(k.API.RotateKey(t.Context(), insight.RotationRequest{Key: string(wrapped)}))
	if kept := string(suite.Must(os.ReadFile(config.DataDir + "/key"))); kept != string(wrapped) || strings.Contains(kept, string(secret[:20])) {
		t.Errorf("the key file has %s", kept)
	}
	k.Restart()
	if _, err := k.API.RotateKey(t.Context(), insight.RotationRequest{Key: string(seal.NewSecret())}); !strings.Contains(fmt.Sprint(err), "wrapped by KMS") {
		t.Errorf("a plain key after a wrapped one was met with %v", err)
	}

	ask("PutSecretValue", ours+`, "SecretString": "{\"note\": \"by hand\"}"`)
	expect("GetSecretValue", `\"url\":\"http`, true)
	ask("DeleteSecret", ours)
	expect("DescribeSecret", `"DeletedDate": null`, true)
	// Once a tag is put back too, the restoring is over.
	ask("UntagResource", ours+`, "TagKeys": ["app"]`)
	expect("DescribeSecret", `"shop"`, true)
	expect("GetSecretValue", "by hand", true)
	ask("PutSecretValue", ours+`, "SecretString": "meddled"`)
	expect("GetSecretValue", `{\"url\":\"http`, true)
	k.Delete(orders, taken)
	expect("DescribeSecret", `"DeletedDate": null`, false)
	if got := ask("GetSecretValue", theirs); !strings.Contains(got, "a-strangers") {
		t.Errorf("the stranger's secret is %s", got)
	}
}
