name: crosscheck
description: Review a pull request with several AI models, and check what they say against the code.
branding:
  icon: check-circle
  color: blue

inputs:
  kind:
    description: What to look for, as in `crosscheck review KIND`.
    default: code
  base:
    description: The branch, tag or commit to compare with. By default, the one that the event names.
    default: ""
  providers:
    description: Who reviews, separated by commas. By default, every vendor whose key is set.
    default: ""
  fail-on:
    description: Fail the step if an open finding is this severe or worse. By default, findings never fail it.
    default: ""
  intent:
    description: What the change is meant to do, such as the pull request's title.
    default: ""
  args:
    description: More options for `crosscheck review`, quoted as for a shell. Never put text from the event here.
    default: ""
  pass-without-keys:
    description: Let the step pass when no model is available, as on a fork. It still says that nothing was reviewed.
    default: "false"
  path:
    description: Where the repository is checked out, from the workspace.
    default: "."
  python:
    description: A Python of 3.11 or later, to make crosscheck's own environment with.
    default: python3

outputs:
  verdict:
    description: approve, needs-fixes, blocked, incomplete or nothing-to-review.
    value: ${{ steps.review.outputs.verdict }}
  open-findings:
    description: How many findings count towards the verdict.
    value: ${{ steps.review.outputs.open-findings }}
  comment-file:
    description: The review as the body of a pull-request comment.
    value: ${{ steps.review.outputs.comment-file }}
  sarif-file:
    description: The open findings as SARIF, for code scanning.
    value: ${{ steps.review.outputs.sarif-file }}
  run-dir:
    description: The run folder, with the whole result. Empty if the review could not start.
    value: ${{ steps.review.outputs.run-dir }}

# Nothing in the checkout may run. So the steps start in the action's own folder, Python is isolated (-I), and inputs
# travel as variables, never as the text of a script.
runs:
  using: composite
  steps:
    - id: install
      shell: bash
      working-directory: ${{ github.action_path }}
      env:
        INPUT_PYTHON: ${{ inputs.python }}
      run: |
        "$INPUT_PYTHON" -I action/install.py
    - id: review
      shell: bash
      working-directory: ${{ github.action_path }}
      env:
        OWN_PYTHON: ${{ steps.install.outputs.python }}
        INPUT_KIND: ${{ inputs.kind }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_PROVIDERS: ${{ inputs.providers }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_INTENT: ${{ inputs.intent }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_PASS_WITHOUT_KEYS: ${{ inputs.pass-without-keys }}
        INPUT_PATH: ${{ inputs.path }}
      run: |
        "$OWN_PYTHON" -I action/review.py
