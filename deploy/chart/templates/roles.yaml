{{- $image := required "set image to the one that you built from deploy/Dockerfile" .Values.image }}
{{- $name := include "kedge.name" . }}
{{- $backup := .Values.backup }}
{{- if ne (hasPrefix "/" $backup.to) (not (empty $backup.claim)) }}
{{- fail "a folder in backup.to needs backup.claim, and the other way round; a pod's own disk goes with the pod" }}
{{- end }}
{{- $ports := list 7443 7480 7490 }}
{{- range $function, $_ := .Values.functions }}
{{- if has (int .port) $ports }}{{ fail (printf "functions.%s.port is taken; give each function its own" $function) }}{{ end }}
{{- $ports = append $ports (int .port) }}
{{- end }}
{{- range $component, $_ := include "kedge.components" . | fromJson }}
{{- $intake := eq .role "intake" }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "kedge.metadata" (list $ $component) | nindent 2 }}
spec:
  {{- if not .autoscaling.enabled }}
  replicas: {{ .replicas }}
  {{- end }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {{- include "kedge.labels" (list $ $component) | nindent 6 }}
  template:
    metadata:
      labels: {{ merge (include "kedge.labels" (list $ $component) | fromYaml) .podLabels | toJson }}
      annotations: {{ toJson .podAnnotations }}
    spec:
      serviceAccountName: {{ $name }}-{{ .account }}
      {{- include "kedge.pod" (list $ . $component) | nindent 6 }}
      initContainers:
        {{- $settings := . }}
        {{- range $i, $provider := .terraformProviders }}
        - name: terraform-provider-{{ $i }}
          image: {{ quote $image }}
          args: [provider, install, {{ quote $provider }}]
          env: {{- include "kedge.env" $settings.env }}
          envFrom: {{ toJson $settings.envFrom }}
          {{- include "kedge.containerSecurity" . | nindent 10 }}
          volumeMounts:
            - {name: data, mountPath: /var/lib/kedge}
            - {name: tmp, mountPath: /tmp}
            {{- range $settings.volumeMounts }}
            - {{ toJson . }}
            {{- end }}
        {{- end }}
        {{- range $function, $_ := .functions }}
        - name: {{ $function }}
          image: {{ quote .image }}
          # As a sidecar, it starts before kedge and stops after its drain.
          restartPolicy: Always
          args: {{ concat (list "--insecure" (printf "--address=127.0.0.1:%d" (int .port))) (.args | default list) | toJson }}
          env: {{- include "kedge.env" .env }}
          resources: {{ .resources | default dict | toJson }}
          {{- include "kedge.containerSecurity" . | nindent 10 }}
          volumeMounts: [{name: tmp-{{ $function }}, mountPath: /tmp}]
        {{- end }}
      containers:
        - name: kedge
          image: {{ quote $image }}
          args:
            - serve
            - --roles={{ .role }}
            - --clouds={{ .clouds }}
            - {{ print "--installation-id=" (required "set installationId, such as production" $.Values.installationId) | quote }}
            - --key-file=/etc/kedge/key
            - --metrics-listen=0.0.0.0:7490
            {{- if $.Values.nats.credentialsFile }}
            - --nats-creds=/etc/kedge/nats.creds
            {{- end }}
            {{- if $intake }}
            - --listen=0.0.0.0:7443
            - --console-listen=0.0.0.0:7480
            {{- $inNamespace := print $name "-intake." $.Release.Namespace }}
            - {{ concat (list (print $name "-intake") $inNamespace (print $inNamespace ".svc")) $.Values.service.names | join "," | print "--tls-names=" | quote }}
            {{- if $backup.to }}
            {{- range $flag := list "to" "interval" "keep" }}
            {{- with get $backup $flag | include "kedge.text" }}
            - {{ print "--backup-" $flag "=" . | quote }}
            {{- end }}
            {{- end }}
            {{- end }}
            {{- end }}
            {{- range $flag, $given := .flags }}
            {{- range $value := ternary $given (list $given) (kindIs "slice" $given) }}
            - {{ print "--" $flag "=" (include "kedge.text" $value) | quote }}
            {{- end }}
            {{- end }}
          env:
            {{- if $.Values.nats.enabled }}
            - name: PASSWORD
              valueFrom: {secretKeyRef: {name: {{ quote $.Values.secret }}, key: nats-password}}
            - name: KEDGE_NATS
              value: {{ include "kedge.natsURLs" (list $ 4222) }}
            {{- else }}
            - name: KEDGE_NATS
              valueFrom: {secretKeyRef: {name: {{ quote $.Values.secret }}, key: nats-url}}
            {{- end }}
            {{- include "kedge.env" .env }}
          envFrom: {{ toJson .envFrom }}
          ports:
            - {name: metrics, containerPort: 7490}
            {{- if $intake }}
            - {name: api, containerPort: 7443}
            - {name: console, containerPort: 7480}
            {{- end }}
          # Nothing answers until NATS has a leader.
          startupProbe:
            httpGet: {path: /healthz, port: metrics, scheme: HTTPS}
            periodSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: {path: /healthz, port: metrics, scheme: HTTPS}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: metrics, scheme: HTTPS}
            periodSeconds: 5
            timeoutSeconds: 3
          {{- if $intake }}
          # The API closes at SIGTERM, so the Service must hear of it first.
          lifecycle:
            preStop: {sleep: {seconds: 5}}
          {{- end }}
          resources: {{ toJson .resources }}
          {{- include "kedge.containerSecurity" . | nindent 10 }}
          volumeMounts:
            - {name: data, mountPath: /var/lib/kedge}
            - {name: tmp, mountPath: /tmp}
            - {name: secret, mountPath: /etc/kedge, readOnly: true}
            {{- if and $intake $backup.claim }}
            - {name: backups, mountPath: {{ quote $backup.to }}}
            {{- end }}
            {{- range .volumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        - name: secret
          secret:
            secretName: {{ quote $.Values.secret }}
            defaultMode: 0440
            items:
              - {key: key, path: key}
              {{- if $.Values.nats.credentialsFile }}
              - {key: nats.creds, path: nats.creds}
              {{- end }}
        {{- if and $intake $backup.claim }}
        - {name: backups, persistentVolumeClaim: {claimName: {{ quote $backup.claim }}}}
        {{- end }}
        {{- range $function, $_ := .functions }}
        - {name: tmp-{{ $function }}, emptyDir: {}}
        {{- end }}
        {{- range .volumes }}
        - {{ toJson . }}
        {{- end }}
{{- end }}
