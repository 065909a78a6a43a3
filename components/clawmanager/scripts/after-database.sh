#!/bin/sh
# Runs its arguments once MySQL's port is open to this pod. ClawManager dials only once, and a network policy admits a
# new pod some seconds after it has started.
set -eu
tries=0
# Not every build of BusyBox's nc has -z.
until answer=$(nc -w 1 "$DB_HOST" "$DB_PORT" -e true 2>&1); do
  tries=$((tries + 1))
  if [ "$tries" -ge 120 ]; then
    echo "MySQL at $DB_HOST:$DB_PORT took none of $tries connections; see its pod and the network policies. $answer" >&2
    exit 1
  fi
  sleep 1
done
exec "$@"
