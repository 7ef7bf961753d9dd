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
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./
        timeout-minutes: 110
        with:
          args: >-
            ["qualify", "--baseline", ${{ toJSON(inputs.baseline) }}, "--candidate", ${{ toJSON(inputs.candidate) }},
            "--accept", ${{ toJSON(inputs.accept || null) }}, "--image-source", ${{ toJSON(inputs.image-source) }}]
          artifact-name: qualification
