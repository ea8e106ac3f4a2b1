package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
)

const contracts = "../../docs/contracts/"

// conformsTo returns a check against a committed schema, which must also name each top-level field.
func conformsTo(t *testing.T, file string) func(text []byte) {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema := compiler.MustCompile(contracts + file)
	return func(text []byte) {
		t.Helper()
		value := must(jsonschema.UnmarshalJSON(bytes.NewReader(text)))
		if err := schema.Validate(value); err != nil {
			t.Errorf("%s\n%v", text, err)
		}
		for name := range value.(map[string]any) {
			expect(t, fmt.Sprintf("whether %s names %s", file, name), schema.Properties[name] != nil, true)
		}
	}
}

func TestEveryTypeOfEventMeetsItsSchema(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{}, withoutSweeps, brakeAt(1))
	conn := s.nats()
	claims, outcomes := must(conn.SubscribeSync(events.AllClaims)), must(conn.SubscribeSync(events.AllOutcomes))
	s.apply(c.feed(), example("definition"), group("web"))
	names := s.groups(2)

	publisher, isClaim := must(events.NewClient(conn, "test")), conformsTo(t, "claim.schema.json")
	must(publisher.Apply(bounded(t), "shop", []byte(example("claim"))))
	must(publisher.Apply(bounded(t), "shop", []byte(claimJSON("typo", `"sise": "small"`))))
	must(publisher.Delete(bounded(t), "shop", []byte(example("claim"))))
	for range 3 {
		isClaim(must(claims.NextMsg(patience)).Data)
	}

	c.refuse("CreateVpc", http.StatusBadRequest, "InvalidParameterValue", saying("not that range"))
	s.apply(vpc("refused", network))
	s.shows("vpc/refused", "cannot create it")

	id := s.externalName(web)
	c.openSSH(id)
	s.drift(web, 1, drift.Repaired)
	c.intercept.Store(new(func(call sandbox.Call, serve func()) {
		if serve(); call.Operation == "RevokeSecurityGroupIngress" {
			c.openSSH(id)
		}
	}))
	c.openSSH(id)
	s.condition(web, object.Contested, "fight over ingress")
	for _, name := range names {
		s.requestDeletion(name)
	}

	var described struct {
		Channels map[string]struct{ Messages map[events.Type]any }
	}
	must(0, yaml.Unmarshal(must(os.ReadFile(contracts+"asyncapi.yaml")), &described))
	unheard, isOutcome := sets.KeySet(described.Channels["outcomes"].Messages), conformsTo(t, "outcome.schema.json")
	expect(t, "whether the document has outcomes", unheard.Has(events.Ready), true)
	for unheard.Len() > 0 {
		message, err := outcomes.NextMsg(patience)
		if err != nil {
			t.Fatalf("never heard %v: %v", sets.List(unheard), err)
		}
		isOutcome(message.Data)
		unheard.Delete(must(events.ParseOutcome(message.Data)).Type)
	}

	var records []json.RawMessage
	must(0, json.Unmarshal([]byte(s.run("drift", "-o", "json")), &records))
	expect(t, "whether drift was printed", len(records) > 0, true)
	isRecord := conformsTo(t, "drift.schema.json")
	for _, record := range records {
		isRecord(record)
	}
	expectText(t, s.run("schema", "--from-server"), `"#/definitions/platform.example.org.v1.Database"`, `"storageGB"`)
}
