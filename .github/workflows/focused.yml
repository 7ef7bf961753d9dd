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
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./
        timeout-minutes: 80
        with:
          args: >-
            ["run", "--grep", ${{ toJSON(inputs.grep) }}, "--kubernetes", ${{ toJSON(inputs.kubernetes || null) }},
            "--image-source", ${{ toJSON(inputs.image-source) }}]
          artifact-name: focused
