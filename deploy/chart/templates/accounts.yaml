{{- range include "kedge.components" . | fromJson }}
{{- if ne .role "watcher" }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "kedge.metadata" (list $ .account) | nindent 2 }}
  annotations: {{ toJson .serviceAccountAnnotations }}
{{- end }}
{{- end }}
