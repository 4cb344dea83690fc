name: helmidem
description: Find what a Helm chart changes on every render, and annotate the line that does it.
branding:
  icon: repeat
  color: blue

inputs:
  paths:
    description: Charts, folders of charts or deployers' files, one a line. By default, those in .helmidem.yaml, or the whole repository.
    default: ""
  values:
    description: Values files, one a line.
    default: ""
  deployer:
    description: Judge for these deployers alone, such as "argocd, flux".
    default: ""
  changed-only:
    description: Check only what the pull request or push changes. Needs fetch-depth 0 on the checkout.
    default: "false"
  preview:
    description: Show what the pull request or push does to the cluster, and fail only for that. Needs fetch-depth 0 on the checkout.
    default: "false"
  fail-on:
    description: error, warning or never. By default, the setting in .helmidem.yaml, or error.
    default: ""
  helm-version:
    description: A Helm to install, such as "3.19.0". By default, the one on the runner.
    default: ""
  baseline:
    description: A baseline file, whose findings fail nothing.
    default: ""
  ci-values:
    description: Also check each chart with each of its ci/*-values.yaml.
    default: "false"
  explore:
    description: Also look for values that reach the random or time-based calls which the given values do not.
    default: "false"
  strict:
    description: Also fail on what only may deploy a chart, and on calls that exploring did not reach.
    default: "false"
  untrusted:
    description: true to run nothing that the files name, read nothing outside the repository and expand no variable; false passes --trust, which allows all three. By default, true for a pull request from a fork.
    default: auto
  shard:
    description: I/N, to check one of N shares of the releases.
    default: ""
  config:
    description: A configuration file in place of .helmidem.yaml.
    default: ""
  sarif-file:
    description: Where to write the SARIF report.
    default: helmidem.sarif
  working-directory:
    description: The folder that the other inputs' paths start from.
    default: .

outputs:
  releases:
    description: The number of releases in the report.
    value: ${{ steps.check.outputs.releases }}
  unstable:
    description: The number of releases with a finding that is not ignored.
    value: ${{ steps.check.outputs.unstable }}
  unchecked:
    description: The number of releases that could not be checked, with the unchecked places that fail the run.
    value: ${{ steps.check.outputs.unchecked }}
  errors:
    description: The number of findings that are errors.
    value: ${{ steps.check.outputs.errors }}
  warnings:
    description: The number of findings that are warnings.
    value: ${{ steps.check.outputs.warnings }}
  ignored:
    description: The number of findings that are ignored or in the baseline.
    value: ${{ steps.check.outputs.ignored }}
  sarif-file:
    description: The path of the SARIF report.
    value: ${{ steps.check.outputs.sarif-file }}
  preview-file:
    description: The path of the preview as Markdown, short enough for a comment. Empty if there was no preview.
    value: ${{ steps.check.outputs.preview-file }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@e797f83bcb11b83ae66e0230d6156d7c80228e7c # v6.0.0
      with:
        python-version: "3.11 - 3.13"
        update-environment: false
    - name: Install helmidem
      shell: bash
      env:
        HELMIDEM_PYTHON: ${{ steps.python.outputs.python-path }}
      run: sh "$GITHUB_ACTION_PATH/scripts/install.sh" "$RUNNER_TEMP/helmidem"
    - id: check
      name: Check the charts
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_VALUES: ${{ inputs.values }}
        INPUT_DEPLOYER: ${{ inputs.deployer }}
        INPUT_CHANGED_ONLY: ${{ inputs.changed-only }}
        INPUT_PREVIEW: ${{ inputs.preview }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_HELM_VERSION: ${{ inputs.helm-version }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_CI_VALUES: ${{ inputs.ci-values }}
        INPUT_EXPLORE: ${{ inputs.explore }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_UNTRUSTED: ${{ inputs.untrusted }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
      run: exec "$RUNNER_TEMP/helmidem/bin/python" -I -m helmidem.cli.action
