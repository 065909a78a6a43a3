name: Deploy

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  dev:
    needs: test
    uses: ./.github/workflows/deploy-stack.yml
    with: { stack: dev, policy: standard }
    secrets: inherit

  staging:
    needs: dev
    uses: ./.github/workflows/deploy-stack.yml
    with: { stack: staging, policy: standard }
    secrets: inherit

  prod:
    needs: staging
    uses: ./.github/workflows/deploy-stack.yml
    with: { stack: prod, policy: strict }
    secrets: inherit
