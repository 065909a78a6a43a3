#!/bin/bash
# Starts MySQL with the passwords in the environment, whatever they were before. The image's own entry point sets
# them only once, and pastes them into SQL unescaped.
set -euo pipefail
: "${MYSQL_VOLUME:=/var/lib/mysql}" "${MYSQL_SCRATCH:=/run/clawfleet}"

# A subdirectory, because MySQL will not initialise next to lost+found.
data=$MYSQL_VOLUME/data
if [[ ! -d $data ]]; then
  rm -rf "$data.new"
  mysqld "$@" --initialize-insecure --datadir="$data.new"
  mv "$data.new" "$data"
fi

# Not NO_BACKSLASH_ESCAPES: what splits the file below into statements takes no notice of that mode.
literal() {
  local quote=\' text=${1//\\/\\\\}
  printf "'%s'" "${text//$quote/$quote$quote}"
}

# MySQL runs this with full rights before it accepts a connection, so no old password is needed. It also starts
# after a statement has failed, so none may leave the app's account without a password.
accounts=$MYSQL_SCRATCH/accounts.sql
user="$(literal "$MYSQL_USER")@'%'"
password=$(literal "$MYSQL_PASSWORD")
rm -f "$accounts"
(
  umask 077
  printf '%s;\n' \
    "SET SESSION sql_mode = '', sql_log_bin = 0" \
    "ALTER USER 'root'@'localhost' IDENTIFIED BY $(literal "$MYSQL_ROOT_PASSWORD")" \
    "CREATE DATABASE IF NOT EXISTS $MYSQL_DATABASE" \
    "CREATE USER IF NOT EXISTS $user IDENTIFIED BY $password" \
    "ALTER USER $user IDENTIFIED BY $password" \
    "GRANT ALL ON $MYSQL_DATABASE.* TO $user" >"$accounts"
)

# MySQL makes its temporary tablespaces anew at each start, so with them on a full volume it could not start. It takes
# the path of the shared one only as relative to its data.
temporary=${TMPDIR:-/tmp}
slashes=${data//[^\/]/}
exec mysqld "$@" --datadir="$data" --init-file="$accounts" --innodb-temp-tablespaces-dir="$temporary" \
  --innodb-temp-data-file-path="${slashes//\//../}${temporary#/}/ibtmp1:12M:autoextend"
