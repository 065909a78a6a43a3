#!/bin/bash
# Stands in for the program that it is named after, and records the call. Files in /run/test steer it.
set -euo pipefail
cd /run/test
name=${0##*/}
call="$name $*"
[[ $name == date ]] || echo "$call" >>calls

# Each fault is a file with the start of a call, and strikes once.
strikes() { [[ -e $1 && $call == "$(<"$1")"* ]] && mv "$1" "$1.struck"; }
if strikes fail; then exit 1; fi
if strikes kill; then kill -KILL 0; fi
if strikes pause; then
  while [[ -e pause.struck ]]; do /bin/sleep 0.02; done
fi

case $name in
  # Time passes without a wait.
  sleep)
    echo $(($(<slept) + $1)) >slept
    if [[ -e running ]]; then /usr/local/bin/k3s static-pods; fi
    # What a test has planned for a later moment.
    if [[ -e at-$(<slept) ]]; then bash -e "at-$(<slept)"; fi
    ;;
  # Only the network's settings are this machine's own. The real program reads the others, and sets nothing.
  sysctl) if [[ $* == "-qw net."* ]]; then /usr/sbin/sysctl "$@"; else /usr/sbin/sysctl --dry-run -p "${*: -1}" >>sysctls; fi ;;
  date) echo $((EPOCHSECONDS + $(<slept))) ;;
  uname) cat architecture ;;
  dpkg-query) grep -qx "${*: -1}" packages && echo installed ;;
  apt-get) if [[ $* == *" install "* ]]; then printf '%s\n' "$@" >>packages; fi ;;
  journalctl) cat k3s.log ;;
  systemctl) exec /opt/stand-ins/systemctl.sh "$@" ;;
  networkctl)
    unit=$(cat /etc/systemd/network/*.network)
    mac=$(sed -n 's/^MACAddress=//p' <<<"$unit")
    card=$(ip -brief link show | awk -v mac="$mac" '$3 == mac { sub(/@.*/, "", $1); print $1 }')
    if [[ $card == enp7s0 ]] && grep -qx DHCP=ipv4 <<<"$unit"; then ip -batch lease; fi
    ;;
  systemd-run)
    output=/dev/null
    while [[ $1 == -* ]]; do
      if [[ $1 == --property=StandardOutput=append:* ]]; then output=${1#*:}; fi
      shift
    done
    # Like a unit, it shares no session, environment or open file with its caller.
    cd /
    env -i PATH="$PATH" CURL_CA_BUNDLE=/run/test/ca.crt setsid --fork --wait "$@" >>"$output" 2>&1 </dev/null 8>&- 9>&-
    ;;
esac
