name: Drift

on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:

permissions: {}

jobs:
  drift:
    strategy:
      fail-fast: false
      matrix:
        stack: [dev, staging, prod]
    runs-on: ${{ vars.STACK_RUNNER || 'ubuntu-24.04' }}
    timeout-minutes: 45
    environment: ${{ matrix.stack }}-drift
    # Not the deployments' group, in which it would cancel one that waits.
    concurrency: drift-${{ matrix.stack }}
    permissions:
      contents: read
    env:
      STACK: ${{ matrix.stack }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
        with:
          pulumi: true
      # A preview's refresh is kept in memory, so the state stays as it is.
      - name: Compare the stack with what really runs
        run: >-
          .github/scripts/with-stack.sh read npm run -s report -- --summary "$GITHUB_STEP_SUMMARY"
          --expect-no-changes -- --refresh
        env: &stack
          HCLOUD_TOKEN: ${{ secrets.HCLOUD_TOKEN }}
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
          PULUMI_ORG: ${{ vars.PULUMI_ORG }}
          PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
          AWS_REGION: ${{ vars.AWS_REGION }}
      # It waits, so that a reboot or a deployment that is under way does not fail it.
      - name: Check its health, backups and certificates
        if: ${{ !cancelled() }}
        run: .github/scripts/with-stack.sh read npm run -s status -- --wait 600
        env: *stack
      - if: ${{ !cancelled() }}
        run: npm run -s pin -- --check "$STACK"
