name: Focused run
run-name: Run ${{ inputs.grep }}

on:
  workflow_dispatch:
    inputs:
      grep:
        description: A regular expression for the titles of the specs to run
        required: true
      kubernetes:
        description: Versions, such as 1.31,1.34. Left empty, each suite runs on the one it prefers
      image-source:
        description: Where node images come from
        type: choice
        options: [auto, registry, packages]
        default: auto

permissions:
  contents: read

jobs:
  run:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    # Inputs reach the shell as variables only, never as part of a script.
    env:
      GREP: ${{ inputs.grep }}
      KUBERNETES: ${{ inputs.kubernetes }}
      SOURCE: ${{ inputs.image-source }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/prepare
      - run: npm ci
      - run: .github/as-root node dist/lib/cli/main.js setup
      - name: Run
        timeout-minutes: 80
        run: >-
          .github/as-root node dist/lib/cli/main.js run --grep="$GREP" ${KUBERNETES:+"--kubernetes=$KUBERNETES"}
          --image-source="$SOURCE" --report-dir reports/focused
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: focused
          path: reports/focused
          overwrite: true
