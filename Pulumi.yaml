name: clawfleet
description: ClawManager on k3s and Longhorn, in a Hetzner Cloud project
runtime:
  name: nodejs
  options:
    packagemanager: npm
config:
  # The provider's default backs off to a minute between polls, long after a server is up.
  hcloud:pollFunction:
    value: constant
  hcloud:pollInterval:
    value: 3s
