#!/bin/bash
# Ends with the highest id that ClawManager has given a user as its message, and fails if that is above LOW_ABOVE.
set -euo pipefail
: "${TERMINATION_LOG:=/dev/termination-log}"

# The table's counter also knows the ids of deleted users, which are never given again. A new database has no table.
highest=$(
  MYSQL_PWD=$DB_PASSWORD mysql -h "$DB_HOST" -P "$DB_PORT" -u "$DB_USER" --batch --skip-column-names "$DB_NAME" <<'SQL'
SET SESSION information_schema_stats_expiry = 0;
SELECT COALESCE(MAX(auto_increment), 1) - 1 FROM information_schema.tables
  WHERE table_schema = DATABASE() AND table_name = 'users';
SQL
)
printf '%s' "$highest" >"$TERMINATION_LOG"
echo "The highest user id is $highest."

if [[ -n ${LOW_ABOVE:-} ]] && ((highest > LOW_ABOVE)); then
  echo "Namespaces are prepared only up to id $PREPARED. Run \`pulumi up\`, which prepares more." >&2
  exit 1
fi
