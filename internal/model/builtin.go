package model

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/shape"
	"github.com/kedge/kedge/schemas"
)

const extensionsGroup = "apiextensions.crossplane.io"

var (
	namespaceKind = schema.GroupKind{Kind: "Namespace"}
	xrdKind       = schema.GroupKind{Group: extensionsGroup, Kind: "CompositeResourceDefinition"}
)

// builtin is a Plain kind with what a Kind, being data, cannot hold.
type builtin struct {
	kind    schemas.Kind
	schema  func(version string) shape.Schema
	check   func(o *object.Object, found *findings)
	columns []schemas.Column
	// specless kinds keep their content beside metadata.
	specless bool
}

var builtins = slices.Concat(crossplaneKinds, accessKinds, guardrailKinds, gitKinds, secretStoreKinds)

var crossplaneKinds = []builtin{{
	kind:   schemas.Kind{Kind: object.SecretKind.Kind, Plural: "secrets", Versions: []string{"v1"}, Namespaced: true},
	schema: secretSchema, check: checkSecret, specless: true,
	columns: []schemas.Column{textColumn("TYPE", ".type")},
}, {
	kind:   schemas.Kind{Kind: namespaceKind.Kind, Plural: "namespaces", ShortNames: []string{"ns"}, Versions: []string{"v1"}},
	schema: namespaceSchema,
}, {
	kind: schemas.Kind{
		Group: extensionsGroup, Kind: xrdKind.Kind, Plural: "compositeresourcedefinitions",
		ShortNames: []string{"xrd", "xrds"}, Versions: []string{"v1", "v2"},
	},
	schema: xrdSchema, check: checkXRD,
	columns: []schemas.Column{conditionColumn("Established"), conditionColumn("Offered")},
}, {
	kind:   schemas.Kind{Group: extensionsGroup, Kind: "Composition", Plural: "compositions", ShortNames: []string{"comp"}, Versions: []string{"v1"}},
	schema: compositionSchema, check: checkComposition,
	columns: []schemas.Column{
		textColumn("XR-KIND", ".spec.compositeTypeRef.kind"),
		textColumn("XR-APIVERSION", ".spec.compositeTypeRef.apiVersion"),
	},
}, {
	kind:   schemas.Kind{Group: "kedge.io", Kind: "AuditFeed", Plural: "auditfeeds", Versions: []string{"v1alpha1"}},
	schema: auditFeedSchema, check: checkAuditFeed,
	columns: []schemas.Column{
		conditionColumn(object.Ready), conditionColumn("Healthy"), textColumn("MESSAGE", conditionPath("Healthy")+".message"),
	},
}, providerPackage, functionPackage, configurationPackage, controllerConfig, deploymentRuntimeConfig, activationPolicy,
	driftPolicy, hold, notifier, namespacedUsage, clusterUsage, legacyUsage, environmentConfig, compositionRevision}

// builtinKinds returns the kinds that every catalog has. All are of class Plain.
func builtinKinds() []schemas.Kind {
	kinds := make([]schemas.Kind, len(builtins))
	for i, b := range builtins {
		kinds[i] = b.kind
		kinds[i].Class, kinds[i].Versions, kinds[i].ShortNames = schemas.Plain, slices.Clone(b.kind.Versions), slices.Clone(b.kind.ShortNames)
	}
	return kinds
}

func findBuiltin(gk schema.GroupKind) *builtin {
	for i := range builtins {
		if builtins[i].kind.GroupKind() == gk {
			return &builtins[i]
		}
	}
	return nil
}

func byName() shape.Schema { return shape.Object(shape.Fields{"name": shape.Name}, "name") }

func namespaceSchema(string) shape.Schema {
	return withSpec(shape.Object(shape.Fields{"finalizers": shape.List(shape.String)}))
}

func auditFeedSchema(string) shape.Schema {
	return withSpec(shape.Object(shape.Fields{
		"providerConfigRef": providerConfigRef(),
		"sqs":               shape.Object(shape.Fields{"queueUrl": shape.Name, "region": shape.String}, "queueUrl"),
		"pubsub":            shape.Object(shape.Fields{"subscription": shape.Name}, "subscription"),
		"serviceBus":        shape.Object(shape.Fields{"namespace": shape.Name, "queue": shape.Name}, "namespace", "queue"),
	}))
}

func checkAuditFeed(o *object.Object, found *findings) {
	queues := slices.DeleteFunc([]string{"sqs", "pubsub", "serviceBus"}, func(name string) bool { return object.Value(o, "spec", name) == nil })
	if len(queues) != 1 {
		found.fail(specPath, "needs exactly one of sqs, pubsub and serviceBus")
	}
}
