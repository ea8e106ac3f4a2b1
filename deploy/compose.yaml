# Three NATS nodes, each of kedge's roles, and Jaeger. docs/reference/install.md says what to put in .env.
name: kedge

x-nats: &nats
  image: ${NATS_IMAGE:-nats:2.15.3-alpine}
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  configs: [{source: nats, target: /etc/nats/nats.conf}]
  environment:
    # NATS parses each value as configuration, hence the inner quotes.
    NATS_PASSWORD: '"${NATS_PASSWORD:?make one with openssl rand -hex 24}"'
    NATS_ROUTES: '["nats://kedge:${NATS_PASSWORD}@nats-1:6222", "nats://kedge:${NATS_PASSWORD}@nats-2:6222", "nats://kedge:${NATS_PASSWORD}@nats-3:6222"]'
  healthcheck:
    test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8222/healthz?js-server-only=true"]
    interval: 5s
    start_period: 5m

x-role: &role
  image: ${KEDGE_IMAGE:-kedge}
  # A public image of this name would not be kedge.
  pull_policy: never
  restart: unless-stopped
  stop_grace_period: 90s
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  tmpfs: [/tmp]
  # A volume with no name is each replica's own.
  volumes: [/var/lib/kedge]
  depends_on: {nats-1: &healthy {condition: service_healthy}, nats-2: *healthy, nats-3: *healthy}
  environment:
    KEDGE_KEY: ${KEDGE_KEY:?make one with openssl rand -base64 32}
    KEDGE_INSTALLATION_ID: ${KEDGE_INSTALLATION_ID:?choose one, such as production}
    KEDGE_NATS: nats://kedge:${NATS_PASSWORD}@nats-1:4222,nats://nats-2:4222,nats://nats-3:4222
    KEDGE_METRICS_LISTEN: 0.0.0.0:7490
    OTEL_EXPORTER_OTLP_ENDPOINT: http://jaeger:4318
  healthcheck:
    test: [CMD, curl, -fsS, --cacert, /var/lib/kedge/ca.crt, "https://127.0.0.1:7490/readyz"]
    interval: 5s
    start_period: 5m

# Only these roles get the clouds' credentials.
x-cloud-role: &cloud-role
  <<: *role
  env_file: [{path: cloud.env, required: false}]
  volumes: [/var/lib/kedge, "terraform-providers:/var/lib/kedge/terraform-providers"]

services:
  nats-1:
    <<: *nats
    command: [nats-server, --config=/etc/nats/nats.conf, --name=nats-1]
    volumes: ["nats-1:/data"]
    ports: ["127.0.0.1:4222:4222"]
  nats-2:
    <<: *nats
    command: [nats-server, --config=/etc/nats/nats.conf, --name=nats-2]
    volumes: ["nats-2:/data"]
  nats-3:
    <<: *nats
    command: [nats-server, --config=/etc/nats/nats.conf, --name=nats-3]
    volumes: ["nats-3:/data"]

  intake:
    <<: *role
    command: [serve, --roles=intake, "--listen=0.0.0.0:7443", "--console-listen=0.0.0.0:7480", --backup-to=/var/backups/kedge]
    volumes: [/var/lib/kedge, "backups:/var/backups/kedge"]
    ports: ["127.0.0.1:7443:7443", "127.0.0.1:7480:7480"]
  composer:
    <<: *role
    command: [serve, --roles=composer]
  executor:
    <<: *cloud-role
    command: [serve, --roles=executor]
  watcher:
    <<: *cloud-role
    command: [serve, --roles=watcher]

  jaeger:
    image: ${JAEGER_IMAGE:-jaegertracing/jaeger:2.13.0}
    restart: unless-stopped
    environment: {JAEGER_LISTEN_HOST: 0.0.0.0}
    ports: ["127.0.0.1:16686:16686"]

configs:
  nats: {file: chart/nats.conf}

volumes:
  backups:
  nats-1:
  nats-2:
  nats-3:
  terraform-providers:
