# Proposes new versions of the npm packages and of the workflows' actions. `npm run pin -- --newer` covers what a stack runs.
version: 2
updates:
  - package-ecosystem: npm
    directory: /
    schedule: { interval: weekly }
    # A release that was made with a stolen account is usually withdrawn within days.
    cooldown: { default-days: 7 }
    groups:
      # A new provider can change what `up` does, so these get a pull request of their own.
      pulumi:
        patterns: ["@pulumi/*"]
      others:
        patterns: ["*"]
        exclude-patterns: ["@pulumi/*"]
        update-types: [minor, patch]
    ignore:
      # Pulumi does not support it.
      - { dependency-name: typescript, versions: [">=7"] }
      # These are for Node 22. Remove them when `engines` in package.json drops Node 20.
      - { dependency-name: "@kubernetes/client-node", versions: [">=2"] }
      - { dependency-name: "@pulumi/pulumi", versions: [">=3.250"] }
      - { dependency-name: "@types/node", versions: [">=21"] }
      - { dependency-name: fast-check, versions: [">=5"] }
      - { dependency-name: mocha, versions: [">=12"] }

  - package-ecosystem: github-actions
    # The first stands for .github/workflows alone.
    directories: [/, /.github/actions/*]
    schedule: { interval: weekly }
    cooldown: { default-days: 7 }
    groups:
      actions:
        patterns: ["*"]
