#!/bin/sh
# Starts Redis, whatever is on its volume. Redis loads all of its data before it takes a command, so data that does not
# fit its memory limit could never be deleted.
set -eu

# Left by rewrites that were killed, and by snapshots, which Redis does not read beside an append-only file.
rm -f temp-*.aof temp-*.rdb
[ ! -d appendonlydir ] || rm -f dump.rdb

# Empty files count the starts that never served, since a full volume still takes those.
if [ -e unfinished-start-3 ] && [ -d appendonlydir ]; then
  aside=set-aside-$(date -u +%Y%m%dT%H%M%SZ)
  mv appendonlydir "$aside"
  echo "Redis ended three times before it had loaded its data, and now starts empty. The data is in $PWD/$aside." >&2
fi
for count in 1 2 3; do
  [ ! -e "unfinished-start-$count" ] || continue
  touch "unfinished-start-$count" || true
  break
done

durable=yes
if [ ! -d appendonlydir ] && ! head -c 1048576 /dev/zero >room; then
  durable=no
  echo "The volume is full, so Redis keeps its data in memory only. Make room, then delete this pod." >&2
fi
rm -f room

send() { REDISCLI_AUTH=$REDIS_PASSWORD redis-cli -p "$REDIS_PORT" "$@" 2>&1; }
{
  until [ "$(send PING)" = PONG ]; do sleep 1; done
  rm -f unfinished-start-*
  while :; do
    [ -z "${REDIS_TRIMMED_STREAM:-}" ] || send XTRIM "$REDIS_TRIMMED_STREAM" MAXLEN '~' 1000 >/dev/null || true
    sleep 10
  done
} &

# Standard input keeps the password off the command line. Clients get no administrative commands: agents hold the
# teams' password.
exec redis-server - "$@" <<SETTINGS
port $REDIS_PORT
appendonly $durable
save ""
user default on >$REDIS_PASSWORD ~* &* +@all -@admin -flushall -flushdb -swapdb -migrate
SETTINGS
