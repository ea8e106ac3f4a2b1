# Every option of the chart that the defaults leave out.
imagePullSecrets: [{name: pull}]
defaults:
  flags: {budget-share: 0.3, observe-only: true, brake-threshold: 1000000, rate-limit: [ec2=5, sqs=7]}
  env: {OTEL_EXPORTER_OTLP_ENDPOINT: "http://collector:4318"}
  envFrom: [{secretRef: {name: proxy}}]
  autoscaling: {enabled: true}
  podAnnotations: {example.org/owner: platform}
  nodeSelector: {pool: control}
  tolerations: [{key: control, operator: Exists}]
intake:
  replicas: 3
  autoscaling: {enabled: false}
clouds:
  aws:
    serviceAccountAnnotations: {eks.amazonaws.com/role-arn: "arn:aws:iam::111122223333:role/kedge"}
    terraformProviders: [registry.example.com/hashicorp/aws@6.46.0]
    executor:
      flags: {observe-only: false}
      autoscaling: {maxReplicas: 16, backlogPerReplica: 500}
  gcp:
    enabled: true
    serviceAccountAnnotations: {iam.gke.io/gcp-service-account: kedge@example.iam.gserviceaccount.com}
  azure:
    enabled: true
    serviceAccountAnnotations: {azure.workload.identity/client-id: 00000000-0000-0000-0000-000000000000}
    podLabels: {azure.workload.identity/use: "true"}
  kubernetes: {enabled: true}
  terraform:
    enabled: true
    volumes: [{name: modules, configMap: {name: modules}}]
    volumeMounts: [{name: modules, mountPath: /modules}]
service: {type: LoadBalancer, names: [kedge.example.com]}
functions:
  function-kcl: {image: "function-kcl:v1", port: 9443, args: [--max-recv-message-size=16], env: {KCL_PKG_PATH: /tmp}, resources: {limits: {memory: 1Gi}}}
backup: {to: /backups, claim: backups, interval: 30m, keep: 48}
nats:
  storageClassName: fast
  clients: [{namespaceSelector: {matchLabels: {team: shop}}}]
