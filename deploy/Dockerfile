# From the repository's root: docker build -f deploy/Dockerfile --build-arg VERSION=v1.0.0 -t kedge:v1.0.0 .
ARG GO_IMAGE=golang:1.26
ARG BASE_IMAGE=debian:13-slim

FROM --platform=$BUILDPLATFORM $GO_IMAGE AS build
ARG TARGETARCH VERSION
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -ldflags "-s -w -X $(go list -m)/internal/cli.releaseVersion=$VERSION" -o /kedge ./cmd/kedge

FROM $BASE_IMAGE
# Workspaces fetch modules with git, health checks use curl, and tini reaps the providers that a killed tofu leaves.
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates curl git tini && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 65532 --user-group --home-dir /var/lib/kedge kedge \
    && install -d -o kedge -g kedge -m 0700 /var/lib/kedge /var/lib/kedge/terraform-providers /var/backups/kedge
COPY --from=build /kedge /usr/local/bin/kedge
USER 65532:65532
ENV KEDGE_DATA_DIR=/var/lib/kedge
EXPOSE 7443
ENTRYPOINT ["tini", "--", "kedge"]
CMD ["serve", "--listen=0.0.0.0:7443"]
