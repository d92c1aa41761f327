name: Assay diff
description: What a branch of an MCP server saves, and what it loses.

inputs:
  working-directory:
    description: The server's folder in the repository.
    default: .
  base:
    description: The revision or package to compare with. By default, where the branch left its base.
    default: ""
  max-regression:
    description: The rise in task cost to allow, in percent.
    default: "5"
  comment:
    description: With `true`, also keep the report in a comment. This needs `pull-requests` to be `write`.
    default: "false"

outputs:
  exit-code:
    description: The exit code of `assay diff`.
    value: ${{ steps.diff.outputs.exit-code }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false

    - name: Install Assay
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/assay"
        "$RUNNER_TEMP/assay/bin/python" -m pip install --quiet "$GITHUB_ACTION_PATH"

    # The base, and versions that come from tags, need the history that a checkout leaves out.
    - name: Fetch the history
      id: history
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        GITHUB_TOKEN: ${{ github.token }}
      run: |
        # The cache takes no path with a `.` in it.
        echo "cache=$PWD/.assay/work/cache" >> "$GITHUB_OUTPUT"
        # The login is for a checkout that kept none. A checkout may also have rewritten a tag.
        login="!echo username=x-access-token; echo password=\$GITHUB_TOKEN; :"
        if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
          git -c "credential.$GITHUB_SERVER_URL.helper=$login" \
            fetch --force --unshallow --tags origin '+refs/heads/*:refs/remotes/origin/*'
        fi

    - id: builds
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.history.outputs.cache }}
        key: assay-${{ runner.os }}-${{ runner.arch }}-${{ inputs.working-directory }}-${{ github.sha }}
        restore-keys: assay-${{ runner.os }}-${{ runner.arch }}-${{ inputs.working-directory }}-

    - name: Compare
      id: diff
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE: ${{ inputs.base }}
        MAX_REGRESSION: ${{ inputs.max-regression }}
      run: bash "$GITHUB_ACTION_PATH/action/compare.sh"

    - if: steps.builds.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.history.outputs.cache }}
        key: ${{ steps.builds.outputs.cache-primary-key }}

    # A page that cannot be uploaded, as when storage is full, is no fault of the branch.
    - id: page
      if: steps.diff.outputs.page
      continue-on-error: true
      uses: actions/upload-artifact@v7
      with:
        path: ${{ steps.diff.outputs.page }}
        archive: false

    - name: Summary
      shell: bash
      env:
        PAGE_URL: ${{ steps.page.outputs.artifact-url }}
      run: |
        if [ -n "$PAGE_URL" ]; then
          printf '\n[Open report.html](%s), which is kept with this run.\n' "$PAGE_URL" >> "$RUNNER_TEMP/assay.md"
        fi
        cat "$RUNNER_TEMP/assay.md" >> "$GITHUB_STEP_SUMMARY"

    - name: Comment
      if: inputs.comment == 'true' && github.event.pull_request.number
      shell: bash
      env:
        GITHUB_TOKEN: ${{ github.token }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        PROJECT: ${{ inputs.working-directory }}
      run: |
        "$RUNNER_TEMP/assay/bin/python" "$GITHUB_ACTION_PATH/action/comment.py" "$RUNNER_TEMP/assay.md"

    - name: Pass or fail
      shell: bash
      env:
        CODE: ${{ steps.diff.outputs.exit-code }}
      run: exit "$CODE"
