name: ncuinsight
description: Answers an issue or pull request from the Nsight Compute profiles attached to it
branding:
  icon: activity
  color: green

inputs:
  url:
    description: The issue or pull request. By default, the one that started the workflow.
    default: ${{ github.event.issue.html_url || github.event.pull_request.html_url }}
  token:
    description: A token that may write to issues and pull requests.
    default: ${{ github.token }}
  source:
    description: With "false", the page shows no source text or instructions.
    default: "true"
  retention-days:
    description: How long each run's page is kept, even after its profiles are deleted. 0 is the repository's own setting.
    default: "3"
  signed-in-downloads:
    description: With "true", a private repository's attachments are fetched with the token, which should reach no other.
    default: "false"

outputs:
  outcome:
    description: One of posted, updated, unchanged and "no profile".
    value: ${{ steps.answer.outputs.outcome }}
  artifact-url:
    description: Where the page can be downloaded. Empty if the ticket has no profile, or the page was not kept.
    value: ${{ steps.keep.outputs.artifact-url }}
  page:
    description: The page's path on the runner. Empty if the ticket has no profile.
    value: ${{ steps.page.outputs.page }}

# Every value reaches the shell through the environment, never as text of a script.
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false

    - id: install
      name: Install ncuinsight
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/ncuinsight-venv"
        "$RUNNER_TEMP/ncuinsight-venv/bin/python" -m pip install --quiet "$GITHUB_ACTION_PATH"

    # The page comes first, so that the comment links only to one that has been kept.
    - id: page
      name: Make the page
      shell: bash
      env:
        NCUINSIGHT_TOKEN: ${{ inputs.token }}
        TICKET_URL: ${{ inputs.url }}
        SHOW_SOURCE: ${{ inputs.source }}
        SIGNED_IN: ${{ inputs.signed-in-downloads }}
        OWN_COMMENT: ${{ github.event.action != 'deleted' && startsWith(github.event.comment.body, '### ncuinsight') }}
      run: |
        # With a user's or an app's token, each new link in our comment would start another run.
        if [[ "$OWN_COMMENT" == true ]]; then exit 0; fi

        page="$(mktemp -d "$RUNNER_TEMP/ncuinsight-XXXXXX")/ncuinsight-report.html"
        options=(--tracker github --output "$page")
        if [[ "$SHOW_SOURCE" == false ]]; then options+=(--no-source); fi
        if [[ "$SIGNED_IN" == true ]]; then options+=(--signed-in-downloads); fi
        status=0
        "$RUNNER_TEMP/ncuinsight-venv/bin/ncuinsight" ticket "${options[@]}" -- "$TICKET_URL" &>/dev/null || status=$?

        if [[ -f "$page" ]]; then
          echo "page=$page" >>"$GITHUB_OUTPUT"
          # Enterprise Server cannot run upload-artifact 4 or later, and github.com fails an action that names 3.
          # An artifact is open to this repository's readers, who may not be those of another one's ticket.
          case "$GITHUB_SERVER_URL" in https://github.com | https://*.ghe.com)
            if [[ "$TICKET_URL" == */"$GITHUB_REPOSITORY"/* ]]; then echo "keep=true" >>"$GITHUB_OUTPUT"; fi
          esac
        fi
        # 2 is a ticket with no profile, or a wrong call, which the last step reports.
        if [[ "$status" != 0 && "$status" != 2 ]]; then
          echo "The ticket could not be read in full. The last step tries again, and says why if it cannot either."
          exit "$status"
        fi

    - id: keep
      name: Keep the page
      if: ${{ !cancelled() && steps.page.outputs.keep == 'true' }}
      uses: actions/upload-artifact@v6
      with:
        name: ncuinsight-report
        path: ${{ steps.page.outputs.page }}
        retention-days: ${{ inputs.retention-days }}
        overwrite: true

    - id: answer
      name: Answer the ticket
      if: ${{ !cancelled() && steps.install.outcome == 'success' }}
      shell: bash
      env:
        NCUINSIGHT_TOKEN: ${{ inputs.token }}
        TICKET_URL: ${{ inputs.url }}
        PAGE_URL: ${{ steps.keep.outputs.artifact-url }}
        SIGNED_IN: ${{ inputs.signed-in-downloads }}
        OWN_COMMENT: ${{ github.event.action != 'deleted' && startsWith(github.event.comment.body, '### ncuinsight') }}
      run: |
        if [[ "$OWN_COMMENT" == true ]]; then
          echo "outcome=unchanged" >>"$GITHUB_OUTPUT"
          exit 0
        fi
        options=(--tracker github --post)
        if [[ -n "$PAGE_URL" ]]; then options+=(--page-url "$PAGE_URL"); fi
        if [[ "$SIGNED_IN" == true ]]; then options+=(--signed-in-downloads); fi

        # Warnings quote file names, which the runner must not take for workflow commands.
        resume="$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')"
        echo "::stop-commands::$resume"
        trap 'echo "::$resume::"' EXIT
        log="$(mktemp "$RUNNER_TEMP/ncuinsight-XXXXXX")"
        status=0
        result="$("$RUNNER_TEMP/ncuinsight-venv/bin/ncuinsight" ticket "${options[@]}" -- "$TICKET_URL" 2>"$log")" ||
          status=$?
        cat "$log"
        if [[ -n "$result" ]]; then
          echo "$result"
          echo "outcome=${result##*: }" >>"$GITHUB_OUTPUT"
        fi
        exit "$status"
