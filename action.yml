name: nodeproof
description: Checks that a kubelet behaves as Kubernetes says it does, annotates the failures and uploads the report.
branding:
  icon: check-circle
  color: blue

inputs:
  args:
    description: >-
      The command and its options, such as `run --kubernetes 1.34 --grep 'Summary API'`. Quotes group words, and no shell
      reads them. A JSON list of arguments is accepted too.
    default: run
  working-directory:
    description: The folder in which the command runs.
    default: .
  node-version:
    description: The version of Node to install. If it is empty, the job's own Node is used.
    default: "22"
  prepare:
    description: >-
      Whether a command that needs Docker gets higher inotify limits and `nodeproof setup` first, and runs as root.
    default: "true"
  upload:
    description: Whether the report is uploaded as an artifact.
    default: "true"
  artifact-name:
    description: The name of the artifact, which replaces an earlier one of that name. By default it is a new name.
    default: ""
  retention-days:
    description: For how many days the artifact is kept. By default the repository's setting applies.
    default: ""

outputs:
  exit-code:
    description: The exit code of the command, with which the step also ends.
    value: ${{ steps.run.outputs.exit-code }}
  report-dir:
    description: The folder that holds the report. It is empty if the command wrote none.
    value: ${{ steps.run.outputs.report-dir }}

# No script holds an expression: inputs reach the steps only as variables.
runs:
  using: composite
  steps:
    - if: inputs.node-version != ''
      uses: actions/setup-node@v6
      with:
        node-version: ${{ inputs.node-version }}
        package-manager-cache: false

    # A project's specs are written against the nodeproof that it has installed, so that one comes first.
    - id: install
      name: Install nodeproof
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: |
        step=dist/lib/cli/action/main.js
        package=$(node --print 'path.dirname(require.resolve("nodeproof/package.json"))' 2>/dev/null) || package=
        if [ -z "$package" ] || [ ! -f "$package/$step" ]; then
          package=$GITHUB_ACTION_PATH
          cd "$package"
          if [ ! -f "$step" ] || [ ! -d node_modules ]; then
            npm ci --include=dev --ignore-scripts --no-audit --no-fund
            npm run --silent build
          fi
        fi
        echo "step=$package/$step" >>"$GITHUB_OUTPUT"

    - id: run
      name: Run nodeproof
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        NODEPROOF_STEP: ${{ steps.install.outputs.step }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_PREPARE: ${{ inputs.prepare }}
        INPUT_UPLOAD: ${{ inputs.upload }}
      run: exec node "$NODEPROOF_STEP"

    - if: always() && inputs.upload != 'false' && steps.run.outputs.report-dir != ''
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact-name || steps.run.outputs.artifact-name }}
        path: ${{ steps.run.outputs.report-dir }}
        retention-days: ${{ inputs.retention-days }}
        overwrite: true
