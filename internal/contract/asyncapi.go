package contract

import (
	"strings"

	"github.com/cloudevents/sdk-go/v2/event"

	"github.com/kedge/kedge/events"
)

type node = map[string]any

var summaries = map[events.Type]string{
	events.Accepted:      "The change is stored.",
	events.Rejected:      "Nothing was stored, and problems says why.",
	events.Ready:         "The object is Ready and Synced for its present spec.",
	events.Failed:        "Its reconcile failed. Unless it is stalled, kedge keeps trying.",
	events.Deleted:       "The object and all that it made are gone.",
	events.DriftDetected: "A cloud resource was changed behind kedge's back.",
	events.DriftRepaired: "A cloud resource was put right.",
	events.Contested:     "Something has begun to undo kedge's repairs.",
	events.Braked:        "The brake has come on.",
}

// The addresses come from the functions that make real subjects.
var (
	parameters     = strings.NewReplacer("TYPE", "{type}", "NAMESPACE", "{namespace}", "KIND", "{kind}", "NAME", "{name}")
	claimAddress   = parameters.Replace(events.ClaimSubject("NAMESPACE"))
	outcomeAddress = parameters.Replace(events.OutcomeSubject("TYPE", events.ObjectRef{Namespace: "NAMESPACE", Kind: "KIND", Name: "NAME"}))
)

func ref(path string) node { return node{"$ref": path} }

// asyncAPI describes kedge, so its actions are from kedge's side.
func asyncAPI(types []events.Type) node {
	const encoded = " All but letters, digits and - is percent-encoded, and _ stands for none."
	return node{
		"asyncapi": "3.0.0",
		"info": node{
			"title": "kedge", "version": "1",
			"description": "Publish manifests to kedge, and hear what became of them. Generated from the code: do not edit.",
		},
		"servers": node{"embedded": node{
			"host": "127.0.0.1:4222", "protocol": "nats", "description": "The default address of `kedge serve`.",
			"security": []node{{"type": "userPassword", "description": "From `kedge token nats NAMESPACE`."}},
		}},
		"channels": node{
			"claims": node{
				"address": claimAddress, "messages": claimMessages(),
				"description": "Captured by the stream " + events.ClaimsStream + ". A request is answered once the message is on disk.",
				"parameters":  node{"namespace": node{"description": "The one namespace that the message acts in."}},
			},
			"outcomes": node{
				"address": outcomeAddress, "messages": outcomeMessages(types),
				"description": "Kept in the stream " + events.OutcomesStream + ". An outcome can come more than once, under the same id.",
				"parameters": node{
					"type":      node{"enum": types},
					"namespace": node{"description": "The object's namespace." + encoded},
					"kind":      node{"description": "The object's kind." + encoded},
					"name":      node{"description": "The object's name." + encoded},
				},
			},
		},
		"operations": node{
			"receiveClaim": node{"action": "receive", "channel": ref("#/channels/claims")},
			"sendOutcome":  node{"action": "send", "channel": ref("#/channels/outcomes")},
		},
	}
}

func claimMessages() node {
	return node{
		"structured": node{"summary": "A CloudEvent in structured mode.", "contentType": event.ApplicationCloudEventsJSON, "payload": ref("./" + claimFile)},
		"binary":     node{"summary": "A CloudEvent in binary mode. Its body is YAML or JSON.", "contentType": "application/yaml", "headers": claimAttributes("ce-"), "payload": manifest()},
		"bare":       node{"summary": "A manifest to apply, in YAML or JSON.", "contentType": "application/yaml", "payload": manifest()},
	}
}

func outcomeMessages(types []events.Type) node {
	messages := node{}
	for _, t := range types {
		if summaries[t] == "" {
			panic("the outcome " + t + " needs a summary")
		}
		name := published(t).Type()
		messages[string(t)] = node{
			"name": name, "summary": summaries[t], "contentType": event.ApplicationCloudEventsJSON,
			"correlationId": node{"location": "$message.payload#/causationid"},
			"payload":       schema{AllOf: []*schema{{Ref: "./" + outcomeFile}, {Properties: map[string]*schema{"type": {Const: name}}}}},
		}
	}
	return messages
}
