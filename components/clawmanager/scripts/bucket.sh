#!/bin/bash
# Makes sure that the app's keys can read and write its bucket. Given the built-in store's root keys, it first makes
# the app an account that opens nothing else. Secret keys go to mc on standard input, never on its command line.
set -euo pipefail
MC_CONFIG_DIR=$(mktemp -d)
# Sign as the app does. Left alone, mc would find the right region and hide a wrong setting.
export MC_CONFIG_DIR MC_REGION=${S3_REGION:-}
trap 'rm -rf "$MC_CONFIG_DIR"' EXIT

fail() {
  echo "$*" >&2
  exit 1
}

json() {
  local text=${1//\\/\\\\}
  printf '"%s"' "${text//\"/\\\"}"
}

connect() {
  printf '{"url":%s,"accessKey":%s,"secretKey":%s,"api":"s3v4","path":"on"}' \
    "$(json "$S3_URL")" "$(json "$2")" "$(json "$3")" | mc alias import "$1" >/dev/null
}

# A new pod's network policy takes a moment to reach the node.
retry() {
  for _ in {1..10}; do
    "$@" >/dev/null 2>&1 && return
    sleep 2
  done
  "$@" >/dev/null
}

make_account() {
  local policy=clawmanager arn=arn:aws:s3:::$S3_BUCKET
  connect root "$MINIO_ROOT_USER" "$MINIO_ROOT_PASSWORD"
  retry mc mb --ignore-existing "root/$S3_BUCKET" || fail "Could not create bucket $S3_BUCKET at $S3_URL"
  printf '{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":[%s],"Resource":["%s","%s/*"]}]}' \
    '"s3:GetBucketLocation","s3:ListBucket*","s3:GetObject","s3:PutObject","s3:DeleteObject","s3:*Multipart*"' \
    "$arn" "$arn" >"$MC_CONFIG_DIR/policy.json"
  mc admin policy create root "$policy" "$MC_CONFIG_DIR/policy.json" >/dev/null
  printf '%s\n%s\n' "$S3_ACCESS_KEY" "$S3_SECRET_KEY" | mc admin user add root >/dev/null
  mc admin policy attach root "$policy" --user "$S3_ACCESS_KEY" >/dev/null

  # Accounts from before a rotation.
  mc admin user list --json root | while read -r line; do
    [[ $line == *"\"policyName\":\"$policy\""* && $line =~ \"accessKey\":\"([^\"]+)\" ]] || continue
    [[ ${BASH_REMATCH[1]} == "$S3_ACCESS_KEY" ]] || mc admin user remove root "${BASH_REMATCH[1]}" >/dev/null
  done
}

if [[ -n ${MINIO_ROOT_USER:-} ]]; then make_account; fi

connect app "$S3_ACCESS_KEY" "$S3_SECRET_KEY"
open_bucket() { mc ls "app/$S3_BUCKET/clawfleet-check" || mc mb ${S3_REGION:+--region "$S3_REGION"} "app/$S3_BUCKET"; }
retry open_bucket || fail "The app's keys can neither open nor create bucket $S3_BUCKET at $S3_URL; check objectStorage"

object=$S3_BUCKET/skills/clawfleet-check
echo ok >"$MC_CONFIG_DIR/check"
mc cp --quiet "$MC_CONFIG_DIR/check" "app/$object" >/dev/null ||
  fail "The app's keys cannot write to bucket $S3_BUCKET at $S3_URL; check objectStorage"
mc cat "app/$object" >/dev/null ||
  fail "The app's keys cannot read from bucket $S3_BUCKET at $S3_URL; check objectStorage"
# The app only adds and reads objects.
mc rm "app/$object" >/dev/null 2>&1 || echo "The app's keys cannot delete, so $object stays"
echo "Bucket $S3_BUCKET is ready"
