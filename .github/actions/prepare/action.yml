name: Prepare the runner
description: Installs Node and what building node images needs, and raises the limits that several nodes exhaust.
inputs:
  node-version:
    description: The version of Node
    default: "22"
runs:
  using: composite
  steps:
    - uses: actions/setup-node@v6
      with:
        node-version: ${{ inputs.node-version }}
        cache: npm
    - shell: bash
      run: |
        sudo sysctl fs.inotify.max_user_instances=1024 fs.inotify.max_user_watches=524288
        sudo apt-get update
        sudo apt-get install --yes --no-install-recommends mmdebstrap debian-archive-keyring
