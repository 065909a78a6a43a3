#!/bin/bash
# Decrypts registries.yaml with the agent token, which ends a worker's tokens file and a server's alike.
set -euo pipefail
umask 077
target=/etc/rancher/k3s/registries.yaml
tail -n 1 /etc/rancher/k3s/config.yaml.d/05-tokens.yaml | tr -d "\"'" | sed 's/.*[: ]//' |
  openssl enc -d -aes-256-cbc -pbkdf2 -a -pass stdin -in /etc/clawfleet/registries.sealed -out "$target~"
mv "$target~" "$target"
