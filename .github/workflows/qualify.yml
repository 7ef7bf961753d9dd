name: Release qualification
run-name: Qualify ${{ inputs.candidate }} against ${{ inputs.baseline }}

on:
  workflow_dispatch:
    inputs:
      baseline:
        description: The release that is trusted, as a version or a node image
        required: true
      candidate:
        description: The release in question, as a version or a node image
        required: true
      accept:
        description: A file in the repository that lists accepted changes
      image-source:
        description: Where node images come from
        type: choice
        options: [auto, registry, packages]
        default: auto

permissions:
  contents: read

jobs:
  qualify:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    # Inputs reach the shell as variables only, never as part of a script.
    env:
      BASELINE: ${{ inputs.baseline }}
      CANDIDATE: ${{ inputs.candidate }}
      ACCEPT: ${{ inputs.accept }}
      SOURCE: ${{ inputs.image-source }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/prepare
      - run: npm ci
      - run: .github/as-root node dist/lib/cli/main.js setup
      - name: Qualify
        timeout-minutes: 110
        run: >-
          .github/as-root node dist/lib/cli/main.js qualify --baseline="$BASELINE" --candidate="$CANDIDATE"
          ${ACCEPT:+"--accept=$ACCEPT"} --image-source="$SOURCE" --report-dir reports/qualification
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: qualification
          path: reports/qualification
          overwrite: true
