{{- $components := include "kedge.components" . | fromJson | keys | sortAlpha }}
{{- if .Values.nats.enabled }}{{ $components = append $components "nats" }}{{ end }}
{{- range $components }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "kedge.metadata" (list $ .) | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "kedge.labels" (list $ .) | nindent 6 }}
{{- end }}
