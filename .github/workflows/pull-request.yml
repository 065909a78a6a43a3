name: Pull request

on: pull_request

permissions: {}

concurrency:
  group: pull-request-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  test:
    uses: ./.github/workflows/test.yml
    permissions:
      contents: read

  preview:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { stack: dev, policy: standard }
          - { stack: staging, policy: standard }
          - { stack: prod, policy: strict }
    uses: ./.github/workflows/preview.yml
    with:
      stack: ${{ matrix.stack }}
      policy: ${{ matrix.policy }}
    secrets: inherit
    # The most that any of its jobs gets. Those that run a preview can only read.
    permissions:
      actions: read
      contents: read
      pull-requests: write
