name: Set up
description: Installs Node, the project's packages and, if asked, Pulumi
inputs:
  pulumi:
    description: Whether to install the Pulumi CLI, at the version of the locked SDK
    default: "false"
runs:
  using: composite
  steps:
    # No cache: a job that holds secrets must not restore what another job wrote.
    - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
      with:
        node-version: 22
        package-manager-cache: false
    # Pulumi fetches its providers on first use, so no package needs its install script.
    - run: npm ci --ignore-scripts
      shell: bash
    - id: sdk
      if: inputs.pulumi == 'true'
      run: echo "version=$(node -p 'require("@pulumi/pulumi/package.json").version')" >> "$GITHUB_OUTPUT"
      shell: bash
    - if: inputs.pulumi == 'true'
      uses: pulumi/actions@8e5e406f4007fca908480587cb9893c07090f58d # v7.0.0
      with:
        pulumi-version: ${{ steps.sdk.outputs.version }}
