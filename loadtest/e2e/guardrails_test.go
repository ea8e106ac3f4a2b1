package e2e

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/sandbox"
)

const wrongRegion, untagged = "policy allowed-regions: the region must be one of us-east-1", "policy mandatory-tags: spec.forProvider.tags needs cost-centre"

func TestTheExampleGuardrailsHoldOnEveryWayIn(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{}, onEveryCloud)
	platform := []string{exampleFile("guardrails/allowed-regions.yaml"), exampleFile("guardrails/mandatory-tags.yaml"), example("definition"), example("composition")}
	s.apply(platform...)
	s.connect()
	far := claimJSON("far", `"region": "ap-south-1"`)
	withFar := strings.Join(append(platform, far), "\n---\n")
	runStages(t, &s.user, []stage{{"the API", func() {
		s.refused(vpc("far", network+", region: ap-south-1"), wrongRegion)
		s.refused(managed("s3", "Bucket", "name: bare", "forProvider: {}"), untagged)
		const config = "apiVersion: aws.m.upbound.io/v1beta1\nkind: ProviderConfig\nmetadata: {name: own}\nspec: {%scredentials: {source: Secret, secretRef: {namespace: default, name: own, key: k}}}"
		s.refused(fmt.Sprintf(config, "region: ap-south-1, "), wrongRegion)
		s.refused(fmt.Sprintf(config, ""), "spec.region is required")
		s.apply(fmt.Sprintf(config, "region: us-east-1, "))
		s.refused("apiVersion: storage.gcp.upbound.io/v1beta1\nkind: Bucket\nmetadata: {name: initial}\nspec: {initProvider: {location: asia}}", wrongRegion)
		const classic = "apiVersion: database.aws.crossplane.io/v1beta1\nkind: RDSInstance\nmetadata: {name: classic}\nspec: {managementPolicies: [], forProvider: {engine: postgres, dbInstanceClass: db.t4g.micro%s}}"
		s.refused(fmt.Sprintf(classic, ""), untagged)
		s.refused(fmt.Sprintf(classic, ", tags: [{key: cost-centre, value: ''}]"), untagged)
		s.apply(fmt.Sprintf(classic, ", tags: [{key: cost-centre, value: shop}]"))
		s.apply(managed("s3", "Bucket", "name: tagged", "forProvider: {tags: {cost-centre: shop}}"))
		s.refused(managed("s3", "Bucket", "name: tagged", "forProvider: {}"), untagged)
		expectText(s.t, strings.Join(s.audited(insight.AuditQuery{Name: "far"}), "\n"), "admin denied create VPC far "+wrongRegion)
	}}, {"NATS", func() {
		client := must(events.NewClient(s.nats(), "test"))
		manifest := "apiVersion: s3.aws.m.upbound.io/v1beta1\nkind: Bucket\nmetadata: {name: bare}\nspec: {providerConfigRef: {kind: ProviderConfig, name: own}, forProvider: {}}"
		_, err := client.Wait(bounded(s.t), must(client.Apply(bounded(s.t), "shop", []byte(manifest))), events.Accepted)
		expectText(s.t, fmt.Sprint(err), "rejected", untagged)
	}}, {"validate and diff", func() {
		output, ok := s.try(withFar, "validate", "-f", "-")
		expect(s.t, "whether it validates", ok, false)
		expectText(s.t, output, "resource firewall (SecurityGroup): "+wrongRegion, "resource server (Instance): "+untagged)
		output, _ = s.try(far, "diff", "-f", "-")
		expectText(s.t, output, "Would fail", wrongRegion)
	}}, {"a Composition", func() {
		s.apply(far)
		s.shows("database/default/far", wrongRegion)
		c.wantCalls("ec2:CreateSecurityGroup", 0)
		c.wantCalls("rds:CreateDBInstance", 0)
		s.apply(claimJSON("near", ""))
		s.shows("database/default/near", untagged)
	}}, {"a namespace that is only warned", func() {
		s.apply(`{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "default", "labels": {"stage": "sandbox"}}}`)
		s.settled("database/default/near")
		expectText(s.t, strings.Join(s.audited(insight.AuditQuery{User: "system:kedge:composer"}), "\n"), "allowed create Instance", untagged)
		output, _ := s.try(claimJSON("other", ""), "diff", "-f", "-")
		expectText(s.t, output, "Guardrails warn", untagged)
	}}, {"an expression that does not compile", func() {
		s.refused(strings.Replace(platform[1], "size(variables.missing)", "size(variables.mising)", 1), "spec.validations[0].expression", "mising")
	}}})
}

func TestAWebhookJudgesChangesAndRepairsDoNotNeedIt(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	var dryRuns, asked atomic.Int32
	hook := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			t.Error(err)
		}
		request := review.Request
		if asked.Add(1); *request.DryRun {
			dryRuns.Add(1)
		}
		review.Request, review.Response = nil, &admissionv1.AdmissionResponse{UID: request.UID, Allowed: true, Warnings: []string{"seen from " + request.UserInfo.Username}}
		switch {
		case request.Name == "confused":
			review.Response.UID = "another"
		case request.Operation == admissionv1.Delete && strings.Contains(string(request.OldObject.Raw), "443"), strings.Contains(string(request.Object.Raw), "0.0.0.0/0"):
			review.Response.Allowed, review.Response.Result = false, &metav1.Status{Message: "not " + string(request.Operation)}
		}
		_ = json.NewEncoder(w).Encode(review)
	}))
	defer hook.Close()
	configuration := fmt.Sprintf(`apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: firewalls}
webhooks:
- name: firewalls.example.org
  clientConfig: {url: %q, caBundle: %s}
  rules: [{apiGroups: [ec2.aws.upbound.io], apiVersions: ["*"], resources: [securitygroups], operations: ["*"]}]
  matchConditions: [{name: not-exempt, expression: "request.name != 'exempt'"}]
  sideEffects: None
  admissionReviewVersions: [v1]
`, hook.URL+"/hidden-path", base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: hook.Certificate().Raw})))
	s.apply(configuration, example("definition"), example("composition"), group("exempt"))
	expect(t, "reviews of the exempt", asked.Load(), 0)

	output, _ := s.try(group("web"), "apply", "-f", "-")
	expectText(t, output, "webhook firewalls.example.org: seen from admin")
	s.refused(strings.Replace(group("web"), "10.0.0.0/8", "0.0.0.0/0", 1), "webhook firewalls.example.org: not UPDATE")
	s.refused(group("confused"), "another request's uid")
	output, _ = s.try("", "delete", "securitygroup", "web")
	expectText(t, output, "not DELETE")
	output, _ = s.try(claimJSON("orders", ""), "diff", "-f", "-")
	expectText(t, output, "seen from system:kedge:composer")
	expect(t, "whether a preview's reviews are dry runs", dryRuns.Load() > 0, true)
	s.apply(example("claim"))
	s.settled("database/default/orders")

	hook.Close()
	s.restart()
	firewall := s.only("securitygroup.ec2.aws.upbound.io", ofOrders)
	c.openSSH(s.externalName(firewall))
	s.drift(firewall, 1, drift.Repaired)
	s.settled("database/default/orders")
	output, ok := s.try(group("later"), "apply", "-f", "-")
	expectText(t, output, "cannot be asked")
	expect(t, "whether it was applied, or the URL shown", ok || strings.Contains(output, "hidden-path"), false)
	s.apply(configuration + "  failurePolicy: Ignore\n")
	s.apply(group("later"))
}
