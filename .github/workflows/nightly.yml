name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  specs:
    name: ${{ matrix.kubernetes }}, ${{ matrix.source }}, shard ${{ matrix.shard }}
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        # Hosted runners have cgroup v2, on which 1.17 and 1.18 cannot run.
        kubernetes: ["1.21", "1.23", "1.25", "1.29", "1.31", "1.32", "1.33", "1.34"]
        source: [registry, packages]
        shard: [1, 2]
        include:
          - { kubernetes: "1.35", source: registry, shard: 1 }
          - { kubernetes: "1.35", source: registry, shard: 2 }
          - { kubernetes: "1.36", source: registry, shard: 1 }
          - { kubernetes: "1.36", source: registry, shard: 2 }
          - { kubernetes: "1.37", source: registry, shard: 1 }
          - { kubernetes: "1.37", source: registry, shard: 2 }
          - { kubernetes: "1.38", source: registry, shard: 1 }
          - { kubernetes: "1.38", source: registry, shard: 2 }
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./
        timeout-minutes: 80
        with:
          args: run --kubernetes ${{ matrix.kubernetes }} --image-source ${{ matrix.source }} --shard ${{ matrix.shard }}/2
          artifact-name: shard-${{ matrix.source }}-${{ matrix.kubernetes }}-${{ matrix.shard }}
          retention-days: 3

  report:
    name: Report, ${{ matrix.source }}
    needs: specs
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    strategy:
      fail-fast: false
      matrix:
        source: [registry, packages]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-${{ matrix.source }}-*
          path: reports/shards
      - uses: ./
        with:
          args: report reports/shards/*
          artifact-name: nightly-${{ matrix.source }}

  explore:
    name: Explore
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./
        timeout-minutes: 80
        with:
          # The run's id is a new seed each night, and the same one when a job is run again.
          args: explore --minutes 30 --seed ${{ github.run_id }}
          artifact-name: explore

  harness:
    name: npm run ${{ matrix.script }}
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        script: [shipped-bugs, explored-bugs, mutants, "test:nightly"]
    env:
      SCRIPT: ${{ matrix.script }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./
        with:
          args: setup
      - if: matrix.script == 'test:nightly'
        run: sudo apt-get update && sudo apt-get install --yes --no-install-recommends qemu-system-x86
      # These make runs fail on purpose, and those do not belong on the job's page.
      - run: .github/as-root env -u GITHUB_STEP_SUMMARY npm run "$SCRIPT"
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: harness-${{ strategy.job-index }}
          path: reports
          overwrite: true
          if-no-files-found: ignore
