apiVersion: v1
kind: Service
metadata:
  {{- include "kedge.metadata" (list . "intake") | nindent 2 }}
  annotations: {{ toJson .Values.service.annotations }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "kedge.labels" (list . "intake") | nindent 4 }}
  ports:
    - {name: api, port: 7443, targetPort: api, appProtocol: https}
    - {name: console, port: 7480, targetPort: console, appProtocol: https}
