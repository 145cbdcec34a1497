# On a maintainer's `/triage investigate`, has a model write a repro and a fix, runs both, and reports the outcome.
# Set the repository variables TRIAGE_LLM and TRIAGE_LLM_MODEL, and the secret TRIAGE_LLM_API_KEY.
name: triage investigate

on:
  issue_comment: # zizmor: ignore[dangerous-triggers] What the model writes runs in a job with no token, in a sandbox.
    types: [created]

permissions: {}

jobs:
  propose:
    if: >-
      !github.event.issue.pull_request && startsWith(github.event.comment.body, '/triage investigate')
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      issues: read
    outputs:
      investigation: ${{ steps.triage.outputs.investigation }}
    steps:
      - id: triage
        uses: OWNER/triage@REF # zizmor: ignore[unpinned-uses] Put a commit's hash for REF.
        env:
          TRIAGE_LLM_API_KEY: ${{ secrets.TRIAGE_LLM_API_KEY }} # zizmor: ignore[secrets-outside-env]
        with:
          stage: propose
          llm: ${{ vars.TRIAGE_LLM }}
          llm-model: ${{ vars.TRIAGE_LLM_MODEL }}

  investigate:
    needs: propose
    if: needs.propose.outputs.investigation
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions: {}
    outputs:
      investigation: ${{ steps.triage.outputs.investigation }}
    steps:
      - id: triage
        uses: OWNER/triage@REF # zizmor: ignore[unpinned-uses] Put a commit's hash for REF.
        with:
          stage: investigate
          investigation: ${{ needs.propose.outputs.investigation }}
          token: ""

  report:
    needs: investigate
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      issues: write
    steps:
      - uses: OWNER/triage@REF # zizmor: ignore[unpinned-uses] Put a commit's hash for REF.
        with:
          stage: report
          investigation: ${{ needs.investigate.outputs.investigation }}
