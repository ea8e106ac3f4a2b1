//go:build conformance

package workspace

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/loadtest/internal/suite"
	"github.com/kedge/kedge/services"
)

func TestAModuleOnMotoHasItsDriftRepaired(t *testing.T) {
	t.Parallel()
	endpoint := suite.StartMoto(t)
	ssm := func(operation, body string) string {
		request := suite.Must(http.NewRequest(http.MethodPost, endpoint, strings.NewReader(body)))
		request.Header = http.Header{
			"X-Amz-Target": {"AmazonSSM." + operation}, "Content-Type": {"application/x-amz-json-1.1"},
			"Authorization": {"AWS4-HMAC-SHA256 Credential=dummy/20200101/us-east-1/ssm/aws4_request, SignedHeaders=host, Signature=0"},
		}
		response, err := http.DefaultClient.Do(request)
		suite.Must(0, err)
		defer response.Body.Close()
		return string(suite.Must(io.ReadAll(response.Body)))
	}
	s := start(t, "{credentials: []}", "unused", func(c *services.Config) { c.SweepInterval = time.Hour })
	s.ApplyText(example("aws.yaml"))
	w := s.ApplyText(fmt.Sprintf(`
apiVersion: tf.upbound.io/v1beta1
kind: Workspace
metadata: {name: setting}
spec:
  providerConfigRef: {name: aws}
  forProvider:
    source: Inline
    env: [{name: AWS_ENDPOINT_URL, value: %q}, {name: AWS_EC2_METADATA_DISABLED, value: "true"}]
    module: |
      resource "aws_ssm_parameter" "mode" {
        name  = "mode"
        type  = "String"
        value = "declared"
      }`, endpoint))[0]
	s.ApplyText(`{apiVersion: v1, kind: Secret, metadata: {name: aws, namespace: crossplane-system}, stringData: {credentials: "[default]\naws_access_key_id = dummy\naws_secret_access_key = dummy\n"}}`)
	s.Settled(w)

	ssm("PutParameter", `{"Name": "mode", "Type": "String", "Value": "meddled", "Overwrite": true}`)
	// Lifting a pause has it read, with none of the plans that sweeps would cost.
	for _, paused := range []string{"true", "false"} {
		object.Set(w, paused, "metadata", "annotations", object.PausedAnnotation)
		if s.Apply(w); paused == "true" {
			s.Shows(w, "paused")
		}
	}
	if record := s.Repaired(w, 0); record.Fields[0].Actual != "aws_ssm_parameter.mode differs in value" {
		t.Errorf("the drift is %+v", record.Fields)
	}
	if got := ssm("GetParameter", `{"Name": "mode"}`); !strings.Contains(got, `"declared"`) {
		t.Errorf("the parameter is %s", got)
	}
	s.Delete(w)
	if got := ssm("GetParameter", `{"Name": "mode"}`); !strings.Contains(got, "ParameterNotFound") {
		t.Errorf("after the deletion the parameter is %s", got)
	}
}
