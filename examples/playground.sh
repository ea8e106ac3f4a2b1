# Starts a sandbox AWS account and a kedge server that manages it, and points this shell at both.
#   . examples/playground.sh    in bash, with kedge on PATH
#   stop_playground             stops both, and deletes what they stored

stop_playground() {
  [ -n "${playground-}" ] || return 0
  kill "${playground_pids[@]}" 2>/dev/null
  wait "${playground_pids[@]}"
  rm -rf "$playground"
  unset playground playground_pids KEDGE_DATA_DIR
}

# playground_run FILE ARGUMENT... starts kedge in the background, and waits until it has written the file.
playground_run() {
  kedge "${@:2}" >"$playground/$2.out" 2>"$playground/$2.log" &
  playground_pids+=($!)
  until [ -s "$playground/$1" ]; do
    kill -0 $! 2>/dev/null || { cat "$playground/$2.log" >&2; return 1; }
    sleep 0.1
  done
}

stop_playground
playground=$(mktemp -d) && playground_pids=() || return

# These would lead to a real installation.
unset KEDGE_KUBECONFIG KEDGE_NATS KEDGE_KEY KEDGE_KEY_FILE KEDGE_BACKUP_TO
export KEDGE_DATA_DIR=$playground/data

playground_run sandbox.out sandbox || return
. "$playground/sandbox.out"
playground_run data/kubeconfig serve --listen 127.0.0.1:0 --nats-listen 127.0.0.1:0 || return

kedge apply -f - <<END
apiVersion: aws.upbound.io/v1beta1
kind: ProviderConfig
metadata: {name: default}
spec:
  credentials: {source: Environment}
---
apiVersion: kedge.io/v1alpha1
kind: AuditFeed
metadata: {name: sandbox}
spec:
  providerConfigRef: {name: default}
  sqs: {queueUrl: "$(sed -n 's/.*queueUrl: //p' "$playground/sandbox.out")", region: us-east-1}
END
