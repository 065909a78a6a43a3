name: Deploy one stack

on:
  workflow_call:
    inputs:
      stack:
        type: string
        required: true
      policy:
        description: The name of a config file in policy/
        type: string
        required: true

permissions: {}

env:
  STACK: ${{ inputs.stack }}
  POLICY: policy/${{ inputs.policy }}.json

jobs:
  up:
    runs-on: ${{ vars.STACK_RUNNER || 'ubuntu-24.04' }}
    environment: ${{ inputs.stack }}
    # A later run waits: a cancelled `up` would leave its creates pending.
    concurrency:
      group: deploy-${{ inputs.stack }}
      cancel-in-progress: false
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
        with:
          pulumi: true
      - run: npm run -s pin -- --check "$STACK"
      - name: Stop at a destructive change that is not acknowledged
        run: >-
          .github/scripts/with-stack.sh write npm run -s report -- --summary "$GITHUB_STEP_SUMMARY"
          -- --policy-pack policy --policy-pack-config "$POLICY"
        env: &stack
          HCLOUD_TOKEN: ${{ secrets.HCLOUD_TOKEN }}
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
          PULUMI_ORG: ${{ vars.PULUMI_ORG }}
          PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
          AWS_REGION: ${{ vars.AWS_REGION }}
      - name: Deploy
        run: >-
          exec .github/scripts/with-stack.sh write node -r ./cli/register.cjs .github/scripts/deploy.ts
          --stack "$STACK" --log "$RUNNER_TEMP/up.log" --summary "$GITHUB_STEP_SUMMARY"
          -- --policy-pack policy --policy-pack-config "$POLICY"
        env: *stack
      - name: Show the deployment's full log
        if: always()
        run: find "$RUNNER_TEMP" -maxdepth 1 -name up.log -exec cat {} +
      - name: Check its health before the next stack
        run: .github/scripts/with-stack.sh write npm run -s status -- --wait 600
        env: *stack
      - name: Try it as its users and their agents would
        run: .github/scripts/with-stack.sh write npm run -s verify
        env: *stack
