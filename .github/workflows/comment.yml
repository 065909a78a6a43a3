name: Comment

on:
  workflow_call:
  workflow_run:
    workflows: [Pull request]
    types: [completed]

permissions: {}

jobs:
  comment:
    if: github.event_name == 'pull_request' || github.event.workflow_run.event == 'pull_request'
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      actions: read
      contents: read
      pull-requests: write
    steps:
      # Its token can write, so it runs the default branch's code and never the pull request's.
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          ref: ${{ github.event.repository.default_branch }}
      - uses: ./.github/actions/setup
      - run: >-
          npx ts-node .github/scripts/comment.ts --repository "$GITHUB_REPOSITORY" --run-id "$RUN_ID"
          --stacks dev staging prod
        env:
          GH_TOKEN: ${{ github.token }}
          RUN_ID: ${{ github.event.workflow_run.id || github.run_id }}
