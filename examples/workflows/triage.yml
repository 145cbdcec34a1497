# Answers crash reports, and checks each fix on the CPU of a hosted runner.
name: triage

on:
  issues:
    types: [opened, edited]
  issue_comment: # zizmor: ignore[dangerous-triggers] No pull request's code or reporter's text is ever run.
    types: [created, edited, deleted]

permissions: {}

jobs:
  answer:
    if: >-
      !github.event.issue.pull_request && (github.event_name == 'issues'
      || github.event.comment.user.id == github.event.issue.user.id
      || startsWith(github.event.comment.body, '/triage'))
    runs-on: ubuntu-latest
    timeout-minutes: 30
    concurrency: triage-${{ github.event.issue.number }}
    permissions:
      contents: read # To tell this repository's frames from the reporter's.
      issues: write
    steps:
      - uses: OWNER/triage@REF # zizmor: ignore[unpinned-uses] Put a commit's hash for REF.
