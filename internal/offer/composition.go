package offer

import (
	"fmt"
	"strings"

	"sigs.k8s.io/yaml"
)

// templateText is the Composition's template, with verbs for the ProviderConfig, the module, and
// the composite's version and kind. A claim's words reach it only as JSON values, never as code.
const templateText = `{{- $composite := .observed.composite.resource }}
{{- $spec := $composite.spec | default dict }}
{{- $workspace := dig "resources" "workspace" dict .observed }}
apiVersion: opentofu.upbound.io/v1beta1
kind: Workspace
metadata:
  annotations:
    {{ setResourceNameAnnotation "workspace" }}
spec:
  providerConfigRef: {name: %q}
  forProvider:
    varmap: {{ $spec.variables | default dict | toJson }}
    {{- with $spec.allowDestroy }}
    allowDestroy: {{ toJson . }}
    {{- end }}
    {{- with $spec.resumeAfter }}
    resumeAfter: {{ toJson . }}
    {{- end }}
    {{- with $spec.secretVariables }}
    env:
      {{- range $name, $secret := . }}
      - name: {{ print "TF_VAR_" $name | toJson }}
        secretKeyRef:
          namespace: {{ dig "claimRef" "namespace" "crossplane-system" $spec | toJson }}
          name: {{ toJson $secret.name }}
          key: {{ toJson $secret.key }}
      {{- end }}
    {{- end }}
%s---
apiVersion: %s
kind: %s
status:
  outputs: {{ dig "resource" "status" "atProvider" "outputs" dict $workspace | toJson }}
---
apiVersion: meta.gotemplating.fn.crossplane.io/v1alpha1
kind: CompositeConnectionDetails
data: {{ $workspace.connectionDetails | default dict | toJson }}
`

func (a API) composition(source moduleSource) (members, error) {
	text, err := yaml.Marshal(source)
	if err != nil {
		return nil, err
	}
	var indented strings.Builder
	for line := range strings.Lines(strings.ReplaceAll(string(text), "{{", `{{ "{{" }}`)) {
		if line != "\n" {
			indented.WriteString("    ")
		}
		indented.WriteString(line)
	}
	apiVersion := a.Group + "/" + version
	template := fmt.Sprintf(templateText, a.ProviderConfig, &indented, apiVersion, a.compositeKind())
	input := members{"apiVersion": "gotemplating.fn.crossplane.io/v1beta1", "kind": "GoTemplate", "source": "Inline", "inline": members{"template": template}}
	spec := members{
		"compositeTypeRef": members{"apiVersion": apiVersion, "kind": a.compositeKind()},
		"mode":             "Pipeline",
		"pipeline": []members{
			{"step": "workspace", "functionRef": members{"name": "function-go-templating"}, "input": input},
			{"step": "ready", "functionRef": members{"name": "function-auto-ready"}},
		},
	}
	return members{"apiVersion": "apiextensions.crossplane.io/v1", "kind": "Composition", "metadata": members{"name": a.name()}, "spec": spec}, nil
}
