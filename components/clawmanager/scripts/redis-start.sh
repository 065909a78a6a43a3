#!/bin/sh
# Reads its settings from standard input, which keeps the password off the command line. Clients get no
# administrative commands: agents hold the teams' password.
set -eu
exec redis-server - "$@" <<SETTINGS
appendonly yes
user default on >$REDIS_PASSWORD ~* &* +@all -@admin -flushall -flushdb -swapdb -migrate
SETTINGS
