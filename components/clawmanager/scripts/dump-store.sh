#!/bin/bash
# S3's half of a dump (task `upload`) and of a load (`download`). A dump counts once it has a receipt, <id>.json.
# The image has bash, coreutils and mc, but no grep, sed or awk. Keys go to mc on standard input.
set -euo pipefail
: "${TERMINATION_LOG:=/dev/termination-log}"
MC_CONFIG_DIR=$(mktemp -d)
export MC_CONFIG_DIR MC_REGION=${S3_REGION:-}
trap 'rm -rf "$MC_CONFIG_DIR"' EXIT
cd "$WORK_DIR"

folder=${S3_FOLDER:+${S3_FOLDER%/}/}mysql
remote=store/$S3_BUCKET/$folder
place="bucket $S3_BUCKET at $S3_URL"

say() {
  echo "$*"
  printf '%s' "$*" >"$TERMINATION_LOG"
}

fail() {
  say "$*" >&2
  exit 1
}

json() {
  local text=${1//\\/\\\\}
  printf '"%s"' "${text//\"/\\\"}"
}

# Sets `names` to the dumps and receipts in the folder, oldest first.
list() {
  local line
  names=()
  mc ls --json "$remote/" >listing 2>&1 || return
  while read -r line; do
    [[ $line != *'"status":"error"'* ]] || return
    if [[ $line =~ \"key\":\"([0-9]{8}T[0-9]{6}Z-[a-z]+\.(json|sql\.gz|sql\.gz\.enc))\" ]]; then names+=("${BASH_REMATCH[1]}"); fi
  done <listing
  if ((${#names[@]})); then mapfile -t names < <(printf '%s\n' "${names[@]}" | LC_ALL=C sort); fi
}

listed() { [[ " ${names[*]} " == *" $1 "* ]]; }

# Prints the ending of the file that holds this dump, which says whether it is encrypted.
ending_of() { if listed "$1.sql.gz.enc"; then echo sql.gz.enc; else echo sql.gz; fi; }
has_data() { listed "$1.sql.gz" || listed "$1.sql.gz.enc"; }

connect() {
  printf '{"url":%s,"accessKey":%s,"secretKey":%s,"api":"s3v4","path":"auto"}' \
    "$(json "$S3_URL")" "$(json "$S3_ACCESS_KEY")" "$(json "$S3_SECRET_KEY")" | mc alias import store >/dev/null 2>errors ||
    fail "The endpoint $S3_URL or its keys are malformed: $(<errors)"
  local answer
  # A new pod's network policy takes a moment to reach the node.
  for _ in {1..5}; do
    list && return
    answer=$(<listing)
    case $answer in
      *NoSuchBucket* | *[Bb]ucket*"does not exist"*) fail "There is no $place; create it, or correct its name" ;;
      *InvalidAccessKeyId* | *SignatureDoesNotMatch*) fail "The keys for $place are wrong; check accessKey and secretKey" ;;
      *AccessDenied* | *"Access Denied"* | *"Insufficient permissions"*) fail "The keys may not list $folder in $place" ;;
    esac
    sleep 2
  done
  fail "Cannot list $place: ${answer:0:1000}"
}

digest() {
  local line
  line=$(sha256sum) && echo "${line%% *}"
}

# Receipt first, so that no dump counts without its data.
remove() {
  if listed "$1.json"; then mc rm "$remote/$1.json" || return; fi
  if has_data "$1"; then mc rm "$remote/$1.$(ending_of "$1")"; fi
}

prune() {
  local i id reason yesterday status=0
  # The new dump has its place, even if a wrong clock once dated others later.
  local -A kept=([$DUMP_REASON]=1)
  yesterday=$(date -u -d '1 day ago' +%Y%m%dT%H%M%SZ) || return
  list || return
  for ((i = ${#names[@]} - 1; i >= 0; i--)); do
    id=${names[i]%%.*}
    reason=${id#*-}
    if [[ $id == "$1" ]]; then continue; fi
    if listed "$id.json" && has_data "$id"; then
      [[ ${names[i]} == *.json ]] || continue
      kept[$reason]=$((${kept[$reason]:-0} + 1))
      ((${kept[$reason]} > DUMP_KEEP)) || continue
    else
      # A younger one may be another pod's upload, about to get its receipt.
      [[ $id < $yesterday ]] || continue
    fi
    [[ $id == "${DUMP_SPARE:-}" ]] || remove "$id" || status=1
  done
  # The parts of uploads that were cut off bill too, and no listing shows them. Not every store or key allows this.
  mc rm --incomplete --recursive --force --older-than 1d "$remote/" 2>/dev/null || true
  return "$status"
}

upload() {
  [[ $DUMP_KEEP =~ ^[1-9][0-9]*$ ]] || fail "DUMP_KEEP is '$DUMP_KEEP', but must be 1 or more"
  local id bytes sha256 stored ending=sql.gz
  if [[ -e dump.sql.gz.enc ]]; then ending=sql.gz.enc; fi
  id=$(<id)
  bytes=$(wc -c <"dump.$ending")
  sha256=$(digest <"dump.$ending")
  connect
  if has_data "$id"; then fail "Another dump began in the same second, and has the id $id"; fi

  mc cp --quiet "dump.$ending" "$remote/$id.$ending" >errors 2>&1 || fail "Cannot write to $place: $(<errors)"
  stored=$(mc cat "$remote/$id.$ending" 2>errors | digest) || fail "Cannot read the dump back from $place: $(<errors)"
  [[ $stored == "$sha256" ]] || fail "The dump arrived damaged in $place, and does not count"

  printf '{"format":1,"id":"%s","bytes":%d,"sha256":"%s"}\n' "$id" "$bytes" "$sha256" >receipt.json
  mc cp --quiet receipt.json "$remote/$id.json" >errors 2>&1 || fail "Cannot write the receipt to $place: $(<errors)"
  if ! stored=$(mc cat "$remote/$id.json") || [[ $stored != "$(<receipt.json)" ]]; then
    mc rm "$remote/$id.json" || true
    fail "The receipt arrived damaged in $place, and the dump does not count"
  fi
  prune "$id" || echo "The dump is safe, but older ones could not be removed from $place" >&2
  say "$id"
}

# Of the receipt.
field() { [[ $(<receipt.json) =~ \"$1\"[[:space:]]*:[[:space:]]*\"?([0-9A-Za-z-]+) ]] && echo "${BASH_REMATCH[1]}"; }

download() {
  local bytes sha256 found ending
  connect
  listed "$DUMP_ID.json" || fail "There is no finished dump $DUMP_ID under $folder in $place"
  mc cat "$remote/$DUMP_ID.json" >receipt.json 2>errors || fail "Cannot read from $place: $(<errors)"
  if [[ $(field format) != 1 || $(field id) != "$DUMP_ID" ]] || ! bytes=$(field bytes) || ! sha256=$(field sha256); then
    fail "The receipt of dump $DUMP_ID is damaged, or from a later version of clawfleet"
  fi
  ending=$(ending_of "$DUMP_ID")
  mc cat "$remote/$DUMP_ID.$ending" >"dump.$ending" 2>errors || fail "Cannot read dump $DUMP_ID from $place: $(<errors)"
  found=$(wc -c <"dump.$ending")
  [[ $found == "$bytes" ]] || fail "Dump $DUMP_ID is damaged: it has $found bytes, not $bytes. The database was not touched"
  [[ $(digest <"dump.$ending") == "$sha256" ]] ||
    fail "Dump $DUMP_ID is damaged: its SHA-256 is not the receipt's. The database was not touched"
}

if [[ -e skipped ]]; then
  say "$(<skipped)"
  exit 0
fi

case $1 in
  upload) upload ;;
  download) download ;;
  *) fail "There is no task $1" ;;
esac
