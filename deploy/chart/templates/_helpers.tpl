{{/* The start of every name. It leaves room for "-watcher-kubernetes" in 63 characters. */}}
{{- define "kedge.name" -}}
{{- $name := ternary .Release.Name (print .Release.Name "-kedge") (contains "kedge" .Release.Name) -}}
{{- if gt (len $name) 43 }}{{ fail "the release's name is too long: use at most 37 characters" }}{{ end -}}
{{- $name -}}
{{- end }}

{{/* Takes the root and a component's name. */}}
{{- define "kedge.labels" -}}
app.kubernetes.io/name: kedge
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "kedge.metadata" -}}
name: {{ include "kedge.name" (first .) }}-{{ last . }}
namespace: {{ (first .).Release.Namespace | quote }}
labels: {{- include "kedge.labels" . | nindent 2 }}
{{- end }}

{{/* Each Deployment by name, with its role, clouds, service account and merged settings. */}}
{{- define "kedge.components" -}}
{{- $components := dict -}}
{{- $clouds := list -}}
{{- range $cloud, $settings := .Values.clouds -}}
  {{- if $settings.enabled -}}
    {{- $clouds = append $clouds $cloud -}}
    {{- range $role := list "executor" "watcher" -}}
      {{- $own := dict "role" $role "clouds" $cloud "account" $cloud -}}
      {{- $_ := set $components (print $role "-" $cloud) (mergeOverwrite (deepCopy $.Values.defaults) (deepCopy $settings) (get $settings $role | default dict) $own) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- if not $clouds }}{{ fail "enable at least one of clouds" }}{{ end -}}
{{- range $role := list "intake" "composer" -}}
  {{- $own := dict "role" $role "clouds" (join "," $clouds) "account" $role "functions" $.Values.functions -}}
  {{- $_ := set $components $role (mergeOverwrite (deepCopy $.Values.defaults) (get $.Values $role | default dict) $own) -}}
{{- end -}}
{{- if .Values.stopped -}}
  {{- range $components }}{{ $_ := set . "replicas" 0 }}{{ $_ := set .autoscaling "enabled" false }}{{ end -}}
{{- end -}}
{{- toJson $components -}}
{{- end }}

{{/* A value as text. Helm would print a large number with an exponent. */}}
{{- define "kedge.text" -}}
{{- if kindIs "string" . }}{{ . }}{{ else }}{{ toJson . }}{{ end -}}
{{- end }}

{{/* A map as the items of a container's env. */}}
{{- define "kedge.env" -}}
{{- range $name, $value := . }}
            - {name: {{ quote $name }}, value: {{ include "kedge.text" $value | quote }}}
{{- end }}
{{- end }}

{{- define "kedge.containerSecurity" -}}
securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
{{- end }}

{{/* What all pods have. Takes the root, the settings and the component's name. */}}
{{- define "kedge.pod" -}}
{{- $settings := index . 1 -}}
# A Service's link, such as KEDGE_NATS_PORT, would look like a setting.
enableServiceLinks: false
automountServiceAccountToken: {{ $settings.automountServiceAccountToken | default false }}
terminationGracePeriodSeconds: 90
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
imagePullSecrets: {{ toJson (first .).Values.imagePullSecrets }}
nodeSelector: {{ toJson $settings.nodeSelector }}
tolerations: {{ toJson $settings.tolerations }}
affinity: {{ toJson $settings.affinity }}
topologySpreadConstraints:
{{- range $key := list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
  - topologyKey: {{ $key }}
    maxSkew: 1
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels: {{- include "kedge.labels" (list (first $) (last $)) | nindent 8 }}
{{- end }}
{{- end }}

{{/* The host names of the three NATS nodes, with spaces between them. */}}
{{- define "kedge.natsHosts" -}}
{{- $name := print (include "kedge.name" .) "-nats" -}}
{{ $name }}-0.{{ $name }} {{ $name }}-1.{{ $name }} {{ $name }}-2.{{ $name }}
{{- end }}

{{/* Their URLs, with commas between them. Takes the root and a port. Kubernetes fills the password in. */}}
{{- define "kedge.natsURLs" -}}
{{- range $i, $host := include "kedge.natsHosts" (first .) | splitList " " -}}
{{ if $i }},{{ end }}nats://kedge:$(PASSWORD)@{{ $host }}:{{ last $ }}
{{- end -}}
{{- end }}
