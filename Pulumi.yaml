name: clawfleet
description: ClawManager on k3s and Longhorn, in a Hetzner Cloud project
runtime:
  name: nodejs
  options:
    packagemanager: npm
    # In place of ts-node, which would compile the whole program at every run.
    typescript: false
    nodeargs: --require ./cli/register.cjs
template:
  displayName: clawfleet
  description: ClawManager on k3s and Longhorn, in a Hetzner Cloud project
  quickstart: Try it with no account by `npm start`. To deploy, run `pulumi config set --secret hcloud:token` and `pulumi up`.
config:
  # The provider's default backs off to a minute between polls, long after a server is up.
  hcloud:pollFunction:
    value: constant
  hcloud:pollInterval:
    value: 3s
