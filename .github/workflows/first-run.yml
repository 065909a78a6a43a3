name: First run
run-name: "First run: ${{ inputs.action }}"

on:
  workflow_dispatch:
    inputs:
      action:
        description: cost only says the price. run makes up to three servers and two balancers, which Hetzner bills by the hour
        type: choice
        options: [cost, run, destroy]
        default: cost
      server-type:
        description: The type of every server
        default: cpx32
      location:
        description: The location of every server
        default: hel1
      id:
        description: For destroy, the id of the run that has left something

permissions: {}

env:
  ID: ${{ inputs.action != 'destroy' && github.run_id || inputs.id }}

jobs:
  run:
    if: inputs.action != 'destroy'
    runs-on: ubuntu-24.04
    timeout-minutes: 240
    environment: first-run
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
        with:
          pulumi: true
      - run: exec npm run -s first-run -- "$ACTION" --id "$ID" --server-type "$SERVER_TYPE" --location "$LOCATION"
        env: &settings
          ACTION: ${{ inputs.action }}
          SERVER_TYPE: ${{ inputs.server-type }}
          LOCATION: ${{ inputs.location }}
          HCLOUD_TOKEN: ${{ secrets.HCLOUD_TOKEN }}
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
          BUCKET_ENDPOINT: ${{ vars.BUCKET_ENDPOINT }}
          BUCKET_NAME: ${{ vars.BUCKET_NAME }}
          BUCKET_REGION: ${{ vars.BUCKET_REGION }}
          BUCKET_ACCESS_KEY: ${{ secrets.BUCKET_ACCESS_KEY }}
          BUCKET_SECRET_KEY: ${{ secrets.BUCKET_SECRET_KEY }}

  # A job that is cancelled, out of time or without its runner cannot destroy its stack.
  destroy:
    needs: run
    if: always()
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    environment: first-run
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
        with:
          pulumi: true
      - run: npm run -s first-run -- destroy --id "$ID"
        env: *settings
