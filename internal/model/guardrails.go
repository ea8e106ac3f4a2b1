package model

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/shape"
	"github.com/kedge/kedge/schemas"
)

var guardrailKinds = []builtin{{
	kind:   guardrailKind("ValidatingAdmissionPolicy", "validatingadmissionpolicies"),
	schema: admissionPolicySchema,
	check: func(o *object.Object, found *findings) {
		checkSelectors(specPath.Child("matchConstraints"), object.Map(o, "spec", "matchConstraints"), found)
	},
}, {
	kind:   guardrailKind("ValidatingAdmissionPolicyBinding", "validatingadmissionpolicybindings"),
	schema: admissionBindingSchema, check: checkAdmissionBinding,
	columns: []schemas.Column{textColumn("POLICY", ".spec.policyName"), textColumn("ACTIONS", ".spec.validationActions")},
}, {
	kind:   guardrailKind("ValidatingWebhookConfiguration", "validatingwebhookconfigurations"),
	schema: webhooksSchema, check: checkWebhooks, specless: true,
}}

func guardrailKind(name, plural string) schemas.Kind {
	return schemas.Kind{Group: "admissionregistration.k8s.io", Kind: name, Plural: plural, Versions: []string{"v1"}}
}

func oneOrMore(item shape.Schema) shape.Schema {
	list := shape.List(item)
	list.MinItems = new(int64(1))
	return list
}

func admissionRule(named bool) shape.Schema {
	fields := shape.Fields{
		"apiGroups": oneOrMore(shape.String), "apiVersions": oneOrMore(shape.Name), "resources": oneOrMore(shape.Name),
		"operations": oneOrMore(shape.Enum("CREATE", "UPDATE", "DELETE", "CONNECT", "*")), "scope": shape.Enum("Cluster", "Namespaced", "*"),
	}
	if named {
		fields["resourceNames"] = shape.List(shape.Name)
	}
	return shape.Object(fields, "apiGroups", "apiVersions", "resources", "operations")
}

func matchPolicy() shape.Schema {
	return shape.Only("Equivalent", "must be Equivalent: with Exact, writing an object in another of its versions would get round the rule")
}

func matchResources(required ...string) shape.Schema {
	return shape.Object(shape.Fields{
		"resourceRules": oneOrMore(admissionRule(true)), "excludeResourceRules": shape.List(admissionRule(true)),
		"namespaceSelector": labelSelector(), "objectSelector": labelSelector(), "matchPolicy": matchPolicy(),
	}, required...)
}

func namedExpressions() shape.Schema {
	return shape.List(shape.Object(shape.Fields{"name": shape.Name, "expression": shape.Name}, "name", "expression"))
}

func admissionPolicySchema(string) shape.Schema {
	return withSpec(shape.Object(shape.Fields{
		"paramKind":        shape.Object(shape.Fields{"apiVersion": shape.Name, "kind": shape.Name}, "apiVersion", "kind"),
		"matchConstraints": matchResources("resourceRules"), "matchConditions": namedExpressions(), "variables": namedExpressions(),
		"failurePolicy": shape.Default(shape.Enum("Fail", "Ignore"), "Fail"),
		"validations": shape.List(shape.Object(shape.Fields{
			"expression": shape.Name, "message": shape.String, "messageExpression": shape.String,
			"reason": shape.Enum("Unauthorized", "Forbidden", "Invalid", "RequestEntityTooLarge"),
		}, "expression")),
		"auditAnnotations": shape.List(shape.Object(shape.Fields{"key": shape.Name, "valueExpression": shape.Name}, "key", "valueExpression")),
	}, "matchConstraints"))
}

func admissionBindingSchema(string) shape.Schema {
	return withSpec(shape.Object(shape.Fields{
		"policyName": shape.Name, "matchResources": matchResources(), "validationActions": oneOrMore(shape.Enum("Deny", "Warn", "Audit")),
		"paramRef": shape.Object(shape.Fields{
			"name": shape.Name, "namespace": shape.String, "selector": labelSelector(),
			"parameterNotFoundAction": shape.Default(shape.Enum("Allow", "Deny"), "Deny"),
		}),
	}, "policyName", "validationActions"))
}

func checkAdmissionBinding(o *object.Object, found *findings) {
	checkSelectors(specPath.Child("matchResources"), object.Map(o, "spec", "matchResources"), found)
	if ref := object.Map(o, "spec", "paramRef"); ref != nil {
		if (ref["name"] == nil) == (ref["selector"] == nil) {
			found.fail(specPath.Child("paramRef"), "needs exactly one of name and selector")
		}
		checkLabelSelector(specPath.Child("paramRef").Child("selector"), ref["selector"], found)
	}
}

func checkSelectors(at fieldpath.Path, fields map[string]any, found *findings) {
	for _, name := range []string{"namespaceSelector", "objectSelector"} {
		checkLabelSelector(at.Child(name), fields[name], found)
	}
}

func webhooksSchema(string) shape.Schema {
	timeout := shape.Default(shape.Integer, int64(10))
	timeout.Minimum, timeout.Maximum = new(1.0), new(30.0)
	return envelope(shape.Fields{"webhooks": shape.List(shape.Object(shape.Fields{
		"name": shape.Name, "rules": shape.List(admissionRule(false)), "matchConditions": namedExpressions(),
		"namespaceSelector": labelSelector(), "objectSelector": labelSelector(), "matchPolicy": matchPolicy(),
		"failurePolicy": shape.Default(shape.Enum("Fail", "Ignore"), "Fail"), "timeoutSeconds": timeout,
		"sideEffects": shape.Enum("None", "NoneOnDryRun"), "admissionReviewVersions": shape.List(shape.Name),
		"clientConfig": shape.Object(shape.Fields{
			"url": shape.Name, "caBundle": shape.String, "service": shape.Refused("names a Service, which only a cluster has; give the webhook's url"),
		}, "url"),
	}, "name", "clientConfig", "sideEffects", "admissionReviewVersions"))})
}

func checkWebhooks(o *object.Object, found *findings) {
	webhooks, _ := o.Object["webhooks"].([]any)
	for i, written := range webhooks {
		fields, _ := written.(map[string]any)
		at, webhook := fieldpath.Of("webhooks").Item(i), &object.Object{Object: fields}
		checkSelectors(at, fields, found)
		checkHTTPS(at.Child("clientConfig").Child("url"), object.String(webhook, "clientConfig", "url"), found)
		bundle := at.Child("clientConfig").Child("caBundle")
		if pem, err := base64.StdEncoding.DecodeString(strings.TrimSpace(object.String(webhook, "clientConfig", "caBundle"))); err != nil {
			found.fail(bundle, "must be PEM certificates, in base64")
		} else {
			checkAuthority(bundle, pem, found)
		}
		if versions, given := fields["admissionReviewVersions"].([]any); given && !slices.Contains(versions, any("v1")) {
			found.fail(at.Child("admissionReviewVersions"), "must include v1, which is what kedge sends")
		}
	}
}
