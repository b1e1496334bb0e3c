name: Release

# Only a commit of main that has passed CI is versioned or released.
on:
  workflow_run:
    workflows: [CI]
    types: [completed]
    branches: [main]

concurrency: release

permissions:
  contents: write
  pull-requests: write

jobs:
  release:
    if: >-
      github.event.workflow_run.conclusion == 'success' &&
      github.event.workflow_run.event == 'push' &&
      github.event.workflow_run.head_sha == github.sha
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-node@v4
        with:
          node-version: lts/*
      - run: npm run setup

      - name: Open or update the pull request that sets versions and writes changelogs
        id: changesets
        uses: changesets/action@v1
        with:
          version: npm run version-packages
        env:
          GITHUB_TOKEN: ${{ github.token }}

      - name: Attach the tarballs to a release, once that pull request is merged
        if: steps.changesets.outputs.hasChangesets == 'false'
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          tag="v$(jq -r .version apps/cli/package.json)"
          if [ -n "$(git tag --list "$tag")" ]; then exit 0; fi
          npm run tarballs
          awk '/^## /{ releases++; next } releases == 1' apps/cli/CHANGELOG.md > "$RUNNER_TEMP/notes.md"
          gh release create "$tag" tarballs/*.tgz --target "$GITHUB_SHA" --notes-file "$RUNNER_TEMP/notes.md"
