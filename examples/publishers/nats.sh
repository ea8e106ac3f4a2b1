#!/usr/bin/env bash
# Publishes a claim with the nats CLI, and prints its outcomes until it is ready.
#   kedge token nats shop >shop.json
#   ./nats.sh shop.json shop claim.yaml
set -euo pipefail
(($# == 3)) || { echo "usage: $0 CONTEXT NAMESPACE MANIFEST" >&2; exit 2; }
NATS_CONTEXT=$(realpath "$1")
export NATS_CONTEXT
namespace=$2 manifest=$3 id="$(date +%s)-$RANDOM$RANDOM"

# Listen first: a team's credential cannot read the outcomes that it missed.
exec 3< <(exec nats subscribe "kedge.events.*.$namespace.>" 2>&1)
listener=$!
trap 'kill "$listener" 2>/dev/null || true' EXIT
read -r -t 60 -u 3 line
[[ $line == *Subscribing* ]] || { echo "$line" >&2; exit 1; }

# Without --no-templates the CLI would expand any {{ }} in the manifest.
answer=$(nats request "kedge.claims.$namespace" --raw --no-templates --force-stdin \
  -H ce-specversion:1.0 -H ce-type:io.kedge.claim.apply -H ce-source:examples/nats -H "ce-id:$id" <"$manifest")
[[ $answer == *'"seq"'* && $answer != *'"error"'* ]] || { echo "the claim was not stored: $answer" >&2; exit 1; }

deadline=$((SECONDS + 1800))
while ((SECONDS < deadline)) && read -r -t $((deadline - SECONDS)) -u 3 line; do
  [[ $line == *"\"causationid\":\"$id\""* ]] || continue
  echo "$line"
  case $line in
  *'"type":"io.kedge.ready"'*) exit 0 ;;
  *'"type":"io.kedge.rejected"'* | *'"stalled":true'*) exit 1 ;;
  esac
done
echo "gave up waiting for the claim to be ready" >&2
exit 1
