# Answers crash reports, and checks each fix on a GPU. Use it in place of triage.yml.
name: triage

on:
  issues:
    types: [opened, edited]
  issue_comment: # zizmor: ignore[dangerous-triggers] No pull request's code or reporter's text is ever run.
    types: [created, edited, deleted]

permissions: {}

jobs:
  plan:
    if: >-
      !github.event.issue.pull_request && (github.event_name == 'issues'
      || github.event.comment.user.id == github.event.issue.user.id
      || startsWith(github.event.comment.body, '/triage'))
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      issues: read
    outputs:
      plan: ${{ steps.triage.outputs.plan }}
    steps:
      - id: triage
        uses: OWNER/triage@REF # zizmor: ignore[unpinned-uses] Put a commit's hash for REF.
        with:
          stage: plan

  # A job waits a whole day for a runner that is offline. Set the repository variable TRIAGE_GPU_RUNNER to the
  # runner's label while it is up; without the variable this job is skipped.
  verify:
    needs: plan
    if: needs.plan.outputs.plan && vars.TRIAGE_GPU_RUNNER
    runs-on: ${{ vars.TRIAGE_GPU_RUNNER }}
    timeout-minutes: 30
    permissions: {}
    outputs:
      results: ${{ steps.triage.outputs.results }}
    steps:
      - id: triage
        uses: OWNER/triage@REF # zizmor: ignore[unpinned-uses] Put a commit's hash for REF.
        with:
          stage: verify
          plan: ${{ needs.plan.outputs.plan }}
          token: ""
          cache: false

  # Runs even if the GPU job failed or was cancelled, and then tries the repro on its own CPU.
  answer:
    needs: [plan, verify]
    if: always() && needs.plan.result == 'success'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    concurrency: triage-${{ github.event.issue.number }}
    permissions:
      contents: read # To tell this repository's frames from the reporter's.
      issues: write
    steps:
      - uses: OWNER/triage@REF # zizmor: ignore[unpinned-uses] Put a commit's hash for REF.
        with:
          results: ${{ needs.verify.outputs.results }}
