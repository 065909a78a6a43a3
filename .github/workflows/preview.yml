name: Preview one stack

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
  stack:
    if: github.event.pull_request.head.repo.full_name == github.repository && github.actor != 'dependabot[bot]'
    runs-on: ${{ vars.STACK_RUNNER || 'ubuntu-24.04' }}
    timeout-minutes: 30
    environment: ${{ inputs.stack }}-preview
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
        with:
          pulumi: true
      - run: mkdir "$RUNNER_TEMP/report"
      - name: Preview
        run: >-
          .github/scripts/with-stack.sh read npm run -s report -- --summary "$RUNNER_TEMP/report/report.md"
          -- --policy-pack policy --policy-pack-config "$POLICY"
        env:
          HCLOUD_TOKEN: ${{ secrets.HCLOUD_TOKEN }}
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
          PULUMI_ORG: ${{ vars.PULUMI_ORG }}
          PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
          AWS_REGION: ${{ vars.AWS_REGION }}
      - if: ${{ !cancelled() }}
        run: find "$RUNNER_TEMP/report" -name report.md -exec cat {} + >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: report-${{ inputs.stack }}
          path: ${{ runner.temp }}/report
          overwrite: true
          retention-days: 30
      - if: ${{ !cancelled() }}
        run: npm run -s pin -- --check "$STACK"

  # These runs get no secrets, and their token cannot write, so comment.yml writes their comment.
  sandbox:
    if: github.event.pull_request.head.repo.full_name != github.repository || github.actor == 'dependabot[bot]'
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          # The merge commit and its parents, of which the first is the base.
          fetch-depth: 2
      - uses: ./.github/actions/setup
      - name: Install the base
        run: |
          git worktree add --detach "$RUNNER_TEMP/base" HEAD^1
          npm ci --ignore-scripts --prefix "$RUNNER_TEMP/base"
      - run: mkdir "$RUNNER_TEMP/report"
      - name: Deploy the base and preview the head
        run: >-
          CONDA_EXE="$CONDA/bin/conda" node -r ./cli/register.cjs .github/scripts/rehearse.ts
          --stack "$STACK" --policy "$POLICY"
          --base "$RUNNER_TEMP/base" --head . --out "$RUNNER_TEMP/report" >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: report-${{ inputs.stack }}
          path: ${{ runner.temp }}/report
          overwrite: true
          retention-days: 30
      - if: ${{ !cancelled() }}
        run: npm run -s pin -- --check "$STACK"

  comment:
    needs: stack
    if: ${{ !cancelled() && needs.stack.result != 'skipped' }}
    uses: ./.github/workflows/comment.yml
    permissions:
      actions: read
      contents: read
      pull-requests: write
