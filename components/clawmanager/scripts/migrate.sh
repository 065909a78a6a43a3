#!/bin/sh
# Lets one ClawManager process migrate the database alone: it takes no lock, and has no flag for doing only that.
# It opens its port when the migrations are done, here on loopback only.
set -eu
port=$(printf '%04X' "${SERVER_ADDRESS##*:}")

clawreef-server &
server=$!
# The fourth field of /proc/net/tcp is 0A for a listener.
until grep -q " 0100007F:$port [0-9A-F:]* 0A " /proc/net/tcp; do
  if ! kill -0 "$server" 2>/dev/null; then
    echo "ClawManager stopped before its migrations were done" >&2
    exit 1
  fi
  sleep 1
done

# Its work here is done, so a slow shutdown must not hold up the Job.
kill "$server"
for _ in 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15; do
  kill -0 "$server" 2>/dev/null || break
  sleep 1
done
kill -KILL "$server" 2>/dev/null || true
echo "The database is migrated"
