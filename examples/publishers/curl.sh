#!/usr/bin/env bash
# Publishes a claim over HTTPS, and prints the event that says whether it was accepted.
#   SERVER=https://127.0.0.1:7443 TOKEN=... CA=ca.pem ./curl.sh shop claim.yaml
set -euo pipefail
(($# == 2)) || { echo "usage: $0 NAMESPACE MANIFEST" >&2; exit 2; }
: "${SERVER:?}" "${TOKEN:?}" "${CA:?}"
namespace=$1 manifest=$2 id="$(date +%s)-$RANDOM$RANDOM"

# A retry has the same id, so it cannot apply twice. The token stays off the command line,
# which anyone on the machine can read.
curl --silent --show-error --fail-with-body --retry 5 --cacert "$CA" "$SERVER/claims/$namespace" \
  -H @<(echo "Authorization: Bearer $TOKEN") -H 'Content-Type: application/yaml' \
  -H 'ce-specversion: 1.0' -H 'ce-type: io.kedge.claim.apply' -H 'ce-source: examples/curl' -H "ce-id: $id" \
  --data-binary "@$manifest"
