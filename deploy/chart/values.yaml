# Required: the image that you built from deploy/Dockerfile and pushed, with its tag or digest.
image: ""
imagePullSecrets: []

# Required: the id that names and ownership tags derive from. It cannot change later.
installationId: ""

# A Secret that you make, since a key that a chart generated could be lost with the release.
#   key            the store's encryption key
#   nats-password  letters and digits, with nats.enabled
#   nats-url       otherwise: every node's URL, with commas between them
#   nats.creds     with nats.credentialsFile
secret: kedge

# Runs no replica of any role, as a restore needs. NATS stays up.
stopped: false

# Every role starts from these. Any can be set again under intake, composer, a cloud, or a cloud's
# executor or watcher. Maps are merged, and lists are replaced.
defaults:
  replicas: 2
  # Flags of `kedge serve`, without their dashes. A list repeats the flag.
  flags: {log-format: json}
  env: {}
  envFrom: []
  # Each process holds an index of the whole store; see docs/sizing.md.
  resources:
    requests: {cpu: 100m, memory: 256Mi}
  # This needs kedge_backlog in the custom metrics API, and takes the place of replicas.
  autoscaling: {enabled: false, minReplicas: 2, maxReplicas: 8, backlogPerReplica: 200}
  # Intake, the composer and each cloud have an account; a cloud's executor and watcher share theirs.
  serviceAccountAnnotations: {}
  automountServiceAccountToken: false
  # Addresses for `kedge provider install`, which runs before each pod starts.
  terraformProviders: []
  podLabels: {}
  podAnnotations: {}
  volumes: []
  volumeMounts: []
  nodeSelector: {}
  tolerations: []
  affinity: {}

intake: {}
composer: {}

# Each enabled cloud gets executors and watchers of its own.
clouds:
  aws: {enabled: true, executor: {}, watcher: {}}
  gcp: {enabled: false, executor: {}, watcher: {}}
  azure: {enabled: false, executor: {}, watcher: {}}
  kubernetes: {enabled: false, executor: {}, watcher: {}, automountServiceAccountToken: true}
  terraform: {enabled: false, executor: {}, watcher: {}}

# The API and the console. Both speak TLS under kedge's own authority.
service:
  type: ClusterIP
  annotations: {}
  # More host names for the certificate.
  names: []

# Composition functions, which run beside each intake and composer and listen on the pod's loopback.
#   function-kcl: {image: IMAGE, port: 9443, args: [], env: {}, resources: {}}
functions: {}

backup:
  # s3://BUCKET/PREFIX, or a folder at which to mount the claim.
  to: ""
  # A PersistentVolumeClaim that every intake replica can mount.
  claim: ""
  # Empty means kedge's default.
  interval: ""
  keep: ""

# Three NATS nodes. Turn them off to use a cluster of your own.
nats:
  enabled: true
  credentialsFile: false
  image: nats:2.15.3-alpine
  storage: 10Gi
  storageClassName: ""
  resources:
    requests: {cpu: 100m, memory: 256Mi}
  # Takes the place of nats.conf, to add teams' accounts or TLS.
  config: ""
  # NetworkPolicy peers that may connect, beside kedge's own pods.
  clients: []
  nodeSelector: {}
  tolerations: []
  affinity: {}
