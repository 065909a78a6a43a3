# For a project that installs the package: deploys dev, staging and prod in turn. See docs/production.md.
name: Deploy

on:
  push:
    branches: [main]

permissions:
  contents: read

# A later run waits: a cancelled `up` would leave its creates pending.
concurrency:
  group: deploy
  cancel-in-progress: false

env:
  PACK: node_modules/clawfleet/dist/policy

jobs:
  dev:
    runs-on: ubuntu-24.04
    environment: dev
    env: { PULUMI_STACK: dev, POLICY: standard }
    steps: &steps
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with:
          node-version: 22
          package-manager-cache: false
      - uses: pulumi/actions@8e5e406f4007fca908480587cb9893c07090f58d # v7.0.0
      - run: npm ci
      - name: Check, deploy and verify
        run: |
          policy=(--policy-pack "$PACK" --policy-pack-config "$PACK/$POLICY.json")
          npx clawfleet pin --check "$PULUMI_STACK"
          npx clawfleet report --summary "$GITHUB_STEP_SUMMARY" -- "${policy[@]}"
          pulumi up --yes --non-interactive "${policy[@]}"
          npx clawfleet status --wait 600
          npx clawfleet verify
        env:
          HCLOUD_TOKEN: ${{ secrets.HCLOUD_TOKEN }}
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
          PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
          AWS_REGION: ${{ vars.AWS_REGION }}

  staging:
    needs: dev
    runs-on: ubuntu-24.04
    environment: staging
    env: { PULUMI_STACK: staging, POLICY: standard }
    steps: *steps

  prod:
    needs: staging
    runs-on: ubuntu-24.04
    environment: prod
    env: { PULUMI_STACK: prod, POLICY: strict }
    steps: *steps
