{{- range $component, $_ := include "kedge.components" . | fromJson }}
{{- if .autoscaling.enabled }}
{{- if gt (int .autoscaling.minReplicas) (int .autoscaling.maxReplicas) }}{{ fail (print $component ": autoscaling.minReplicas is above maxReplicas") }}{{ end }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "kedge.metadata" (list $ $component) | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ include "kedge.name" $ }}-{{ $component }}}
  minReplicas: {{ .autoscaling.minReplicas }}
  maxReplicas: {{ .autoscaling.maxReplicas }}
  metrics:
    - type: Pods
      pods:
        metric: {name: kedge_backlog}
        target: {type: AverageValue, averageValue: {{ int .autoscaling.backlogPerReplica | quote }}}
  # A new replica replays the store, and each change moves shards, so a short burst is left to pass.
  behavior:
    scaleUp: {stabilizationWindowSeconds: 120}
    scaleDown:
      stabilizationWindowSeconds: 600
      policies: [{type: Pods, value: 1, periodSeconds: 120}]
{{- end }}
{{- end }}
