#!/usr/bin/env bash
# with-stack.sh read|write COMMAND...
# Logs in to the state backend, selects $STACK and runs COMMAND.
set -euo pipefail

fail() {
  echo "::error::$*" >&2
  exit 1
}

access=${1:-}
[[ $access =~ ^(read|write)$ && $# -gt 1 && -n ${STACK:-} ]] || fail "Usage: STACK=NAME $0 read|write COMMAND..."
shift

[[ -n ${HCLOUD_TOKEN:-} ]] || fail "This job's environment has no secret HCLOUD_TOKEN; see docs/delivery.md."
[[ -n ${PULUMI_ACCESS_TOKEN:-}${PULUMI_BACKEND_URL:-} ]] ||
  fail "Set the secret PULUMI_ACCESS_TOKEN for Pulumi Cloud, or the variable PULUMI_BACKEND_URL for a bucket."

# GitHub passes what is not set as empty text, which Pulumi would take for an empty passphrase.
for name in PULUMI_{ACCESS_TOKEN,BACKEND_URL,CONFIG_PASSPHRASE} AWS_{ACCESS_KEY_ID,SECRET_ACCESS_KEY,REGION}; do
  [[ -n ${!name:-} ]] || unset "$name"
done

pulumi login --non-interactive ${PULUMI_ORG:+--default-org "$PULUMI_ORG"}
pulumi stack select --non-interactive "$STACK"

if [[ $access == read ]] && pulumi config get hcloud:token --non-interactive >/dev/null 2>&1; then
  fail "Pulumi.$STACK.yaml holds hcloud:token, which would win over the read-only HCLOUD_TOKEN." \
    "Run: pulumi config rm hcloud:token --stack $STACK"
fi

exec "$@"
