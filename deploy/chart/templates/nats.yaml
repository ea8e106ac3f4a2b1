{{- if .Values.nats.enabled }}
{{- $name := print (include "kedge.name" .) "-nats" }}
{{- $nats := list . "nats" }}
{{- $config := .Values.nats.config | default (.Files.Get "nats.conf") }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "kedge.metadata" $nats | nindent 2 }}
data:
  nats.conf: | {{- $config | nindent 4 }}
---
apiVersion: v1
kind: Service
metadata: {{- include "kedge.metadata" $nats | nindent 2 }}
spec:
  clusterIP: None
  # The nodes must find each other to become ready.
  publishNotReadyAddresses: true
  selector: {{- include "kedge.labels" $nats | nindent 4 }}
  ports: [{name: nats, port: 4222}, {name: cluster, port: 6222}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "kedge.metadata" $nats | nindent 2 }}
spec:
  replicas: 3
  serviceName: {{ $name }}
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "kedge.labels" $nats | nindent 6 }}
  template:
    metadata:
      labels: {{- include "kedge.labels" $nats | nindent 8 }}
      annotations: {checksum/config: {{ sha256sum $config | quote }}}
    spec:
      {{- include "kedge.pod" (list . .Values.nats "nats") | nindent 6 }}
      containers:
        - name: nats
          image: {{ quote .Values.nats.image }}
          command: [nats-server, --config=/etc/nats/nats.conf, --name=$(POD_NAME)]
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: PASSWORD
              valueFrom: {secretKeyRef: {name: {{ quote .Values.secret }}, key: nats-password}}
            # NATS parses each value as configuration, hence the inner quotes.
            - name: NATS_PASSWORD
              value: '"$(PASSWORD)"'
            - name: NATS_ROUTES
              value: {{ include "kedge.natsURLs" (list . 6222) | splitList "," | toJson | squote }}
          ports:
            - {name: nats, containerPort: 4222}
            - {name: cluster, containerPort: 6222}
            - {name: monitor, containerPort: 8222}
          # Only this one waits for the streams to catch up, so that an upgrade takes one node at a time.
          startupProbe:
            httpGet: {path: /healthz, port: monitor}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 180
          livenessProbe:
            httpGet: {path: "/healthz?js-enabled-only=true", port: monitor}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: "/healthz?js-server-only=true", port: monitor}
            timeoutSeconds: 5
          resources: {{ toJson .Values.nats.resources }}
          {{- include "kedge.containerSecurity" . | nindent 10 }}
          volumeMounts: [{name: store, mountPath: /data}, {name: config, mountPath: /etc/nats}]
      volumes: [{name: config, configMap: {name: {{ $name }}}}]
  volumeClaimTemplates:
    - metadata: {name: store}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: {{ quote .Values.nats.storage }}}}
        {{- with .Values.nats.storageClassName }}
        storageClassName: {{ quote . }}
        {{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "kedge.metadata" $nats | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "kedge.labels" $nats | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: nats}]
      from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: kedge, app.kubernetes.io/instance: {{ quote .Release.Name }}}
        {{- range .Values.nats.clients }}
        - {{ toJson . }}
        {{- end }}
    - ports: [{port: cluster}]
      from:
        - podSelector:
            matchLabels: {{- include "kedge.labels" $nats | nindent 14 }}
{{- end }}
