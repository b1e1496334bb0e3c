name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    name: Lint, types and API
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: npm run setup
      - run: node tools/lab/bin/python-envs.js
      - run: npm run lint
      - run: npm run lint:imports
      - run: npm run typecheck
      - run: npm run api

  test:
    name: Tests on Node ${{ matrix.node }}
    runs-on: ubuntu-latest
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        node: ["20", "lts/*"]
    # The lab needs Debian's packages, and root with the right to make network namespaces.
    container:
      image: python:3.11-bookworm
      options: --privileged --init
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
      - name: Install the programs that the tests run against
        run: |
          apt-get update -qq
          grep -hv -e '^#' -e '^$' tools/lab/debian/*.txt | sort -u |
            DEBIAN_FRONTEND=noninteractive xargs apt-get install -qq -y --no-install-recommends
      - uses: mamba-org/setup-micromamba@v2
      - run: micromamba create -y -p .cache/temporal -c conda-forge temporalio-cli=1.7.0
      - run: micromamba create -y -p .cache/stores -c conda-forge vault=2.0.1 consul=1.7.3
      # Vendors' schemas and recorded replies are other people's data and are not in this repository.
      # Without them, the tests that need them are skipped and listed.
      - name: Fetch the third-party test data
        if: vars.TEST_DATA_URL != ''
        env:
          TEST_DATA_URL: ${{ vars.TEST_DATA_URL }}
        shell: bash
        run: |
          mkdir "$RUNNER_TEMP/data"
          curl --fail --silent --show-error --location "$TEST_DATA_URL" | tar -xz -C "$RUNNER_TEMP/data"
          echo "SPINDRIFT_TEST_DATA=$RUNNER_TEMP/data" >> "$GITHUB_ENV"
      - run: npm test

  install:
    name: Installing on Node ${{ matrix.node }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        node: ["20", "lts/*"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
      - uses: mamba-org/setup-micromamba@v2
      - run: micromamba create -y -p .cache/temporal -c conda-forge temporalio-cli=1.7.0
      - run: npm run setup
      - run: npm run test:install
