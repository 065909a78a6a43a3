#!/bin/sh
# Runs its arguments once MySQL's port is open to this pod. A network policy admits a new pod some seconds after it has
# started, and neither ClawManager nor MySQL's client dials twice.
set -eu

# ClawManager's image has BusyBox, whose nc may lack -z. MySQL's has bash.
if command -v nc >/dev/null; then
  dial() { nc -w 1 "$DB_HOST" "$DB_PORT" -e true; }
else
  dial() { bash -c ': <"/dev/tcp/$DB_HOST/$DB_PORT"'; }
fi

tries=0
until answer=$(dial 2>&1); do
  tries=$((tries + 1))
  if [ "$tries" -ge 120 ]; then
    echo "MySQL at $DB_HOST:$DB_PORT took none of $tries connections; see its pod and the network policies. $answer" >&2
    exit 1
  fi
  sleep 1
done
exec "$@"
