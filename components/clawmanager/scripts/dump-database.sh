#!/bin/bash
# The database's half of a dump (task `dump`) and of a load (`check`, then `load`). dump-store.sh is the other half.
# The table clawfleet_loads records the loads into this database. It is in no dump, and outlives every load.
set -euo pipefail
: "${TERMINATION_LOG:=/dev/termination-log}"
export MYSQL_PWD=$DB_PASSWORD
cd "$WORK_DIR"

say() {
  echo "$*"
  printf '%s' "$*" >"$TERMINATION_LOG"
}

fail() {
  say "$*" >&2
  exit 1
}

# The containers that follow find the file, and do nothing.
skip() {
  say "skipped: $*" | tee skipped
  exit 0
}

login=(-h "$DB_HOST" -P "$DB_PORT" -u "$DB_USER" --default-character-set=utf8mb4 --max-allowed-packet=1G)
sql() { mysql "${login[@]}" --connect-timeout=10 --binary-mode --batch --raw --skip-column-names "$@" "$DB_NAME"; }

# With DUMP_KEY a dump is encrypted on its way to the disk. One that is read counts as encrypted by its name.
cipher() { openssl enc -aes-256-cbc -pbkdf2 -iter 10000 -md sha256 -pass env:DUMP_KEY "$@"; }
pack() { if [[ -n ${DUMP_KEY:-} ]]; then gzip | cipher -out dump.sql.gz.enc; else gzip >dump.sql.gz; fi; }
unpack() { if [[ -e dump.sql.gz.enc ]]; then cipher -d -in dump.sql.gz.enc | gzip "$1"; else gzip "$1" dump.sql.gz; fi; }

# A new pod's network policy takes a moment to reach the node.
connect() {
  for _ in {1..15}; do
    sql <<<'DO 1' 2>errors && return
    sleep 2
  done
  fail "Cannot open the database $DB_NAME at $DB_HOST: $(<errors)"
}

count_tables() { sql <<<"SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = DATABASE() AND $1"; }

# Sets `tables`, the number of the app's, and `loads`, a line for each: its token's hash, its state and its start.
survey() {
  local recorded
  tables=$(count_tables "table_name <> 'clawfleet_loads'")
  recorded=$(count_tables "table_name = 'clawfleet_loads'")
  loads=
  if ((recorded)); then loads=$(sql <<<"SELECT CONCAT_WS(' ', token, state, started) FROM clawfleet_loads ORDER BY 1"); fi
}

# Such a dump would push a good one out. But an upgrade or a load has nothing to lose then, and must go on.
nothing_to_dump() {
  if [[ $DUMP_REASON == upgrade || $DUMP_REASON == replaced ]]; then skip "$*"; fi
  fail "No dump was made: $*"
}

dump() {
  [[ $DUMP_REASON =~ ^(scheduled|manual|upgrade|replaced)$ ]] ||
    fail "DUMP_REASON is '$DUMP_REASON', but must be scheduled, manual, upgrade or replaced"
  connect
  survey
  [[ $loads != *unfinished* ]] || nothing_to_dump "a load into the database has not finished"
  ((tables)) || nothing_to_dump "the database has no tables"

  local before=$loads id ending
  id=$(date -u +%Y%m%dT%H%M%SZ)-$DUMP_REASON
  # Tablespaces and GTIDs would take rights that the app's account lacks.
  {
    mysqldump "${login[@]}" --single-transaction --no-tablespaces --set-gtid-purged=OFF --hex-blob --routines --events \
      --ignore-table="$DB_NAME.clawfleet_loads" "$DB_NAME" | pack
  } 2>errors || fail "The dump failed: $(<errors)"
  if ! ending=$(unpack -dc | tail -c 100) || [[ $ending != *"-- Dump completed"* ]]; then
    fail "The dump is cut short"
  fi
  # A transaction does not hide that tables were dropped.
  survey
  [[ $loads == "$before" ]] || fail "The dump is void: a load into the database began meanwhile"
  echo "$id" >id
}

# Ends the script unless the load is due.
decide() {
  survey
  [[ $loads != *"$token finished"* ]] || skip "this load has been done before"
  # What an interrupted load has left is not data.
  if [[ $LOAD_MODE == if-empty && $loads != *unfinished* ]] && ((tables)); then skip "the database has tables"; fi
}

prepare_load() {
  [[ $DUMP_ID =~ ^[0-9]{8}T[0-9]{6}Z-[a-z]+$ ]] ||
    fail "DUMP_ID is '$DUMP_ID', but must be the id of a dump, such as 20261225T060000Z-scheduled"
  [[ $LOAD_MODE =~ ^(if-empty|replace)$ ]] || fail "LOAD_MODE is '$LOAD_MODE', but must be if-empty or replace"
  [[ -n $LOAD_TOKEN ]] || fail "LOAD_TOKEN is empty, but must name this load, so that it is done only once"
  token=$(printf '%s' "$LOAD_TOKEN" | sha256sum)
  token=${token%% *}
  connect
}

# Held by a session of its own, which ends with this script.
lock() {
  local got
  coproc holder { sql --unbuffered; }
  echo "SELECT GET_LOCK('clawfleet_load', 600);" >&"${holder[1]}"
  if ! read -r got <&"${holder[0]}" || [[ $got != 1 ]]; then fail "Another load into the database is still running"; fi
}

# Not DROP DATABASE, which would take the record of this load along.
drop_statements() {
  sql <<'SQL'
SELECT CONCAT('DROP ', kind, ' IF EXISTS `', REPLACE(name, '`', '``'), '`;') FROM (
  SELECT IF(table_type = 'VIEW', 'VIEW', 'TABLE') AS kind, CONVERT(table_name USING binary) AS name
    FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name <> 'clawfleet_loads'
  UNION ALL SELECT CONVERT(routine_type USING binary), CONVERT(routine_name USING binary)
    FROM information_schema.routines WHERE routine_schema = DATABASE()
  UNION ALL SELECT 'EVENT', CONVERT(event_name USING binary)
    FROM information_schema.events WHERE event_schema = DATABASE()
) AS objects;
SQL
}

load() {
  if [[ -e skipped ]]; then
    say "$(<skipped)"
    return
  fi
  prepare_load
  unpack -t 2>errors || {
    [[ -e dump.sql.gz ]] || fail "Dump $DUMP_ID is encrypted with another key, so the database was not touched"
    fail "Dump $DUMP_ID cannot be unpacked, so the database was not touched: $(<errors)"
  }
  lock
  # Again: the download took time.
  decide
  sql <<SQL
CREATE TABLE IF NOT EXISTS clawfleet_loads (
  token CHAR(64) PRIMARY KEY, dump VARCHAR(64) NOT NULL, state VARCHAR(16) NOT NULL, started DATETIME(6) NOT NULL
) CHARACTER SET ascii;
START TRANSACTION;
DELETE FROM clawfleet_loads WHERE state = 'unfinished';
INSERT INTO clawfleet_loads VALUES ('$token', '$DUMP_ID', 'unfinished', UTC_TIMESTAMP(6));
COMMIT;
SQL
  local drops
  drops=$(drop_statements)
  {
    sql <<<"SET foreign_key_checks = 0, lock_wait_timeout = 300; $drops" && unpack -dc | sql
  } 2>errors || fail "Loading dump $DUMP_ID failed, and the next run starts it again: $(<errors)"
  sql <<<"UPDATE clawfleet_loads SET state = 'finished' WHERE token = '$token'"
  say "$DUMP_ID"
}

case $1 in
  dump) dump ;;
  check)
    prepare_load
    decide
    ;;
  load) load ;;
  *) fail "There is no task $1" ;;
esac
