# Issue events may read the Actions cache but not write it, so this workflow fills it for them.
# It runs `triage cache warm` and `triage index tracker`.
name: triage caches

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions: {}

jobs:
  warm:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    concurrency: triage-warm
    permissions:
      contents: read
      issues: read
    steps:
      - uses: OWNER/triage@REF # zizmor: ignore[unpinned-uses] Put a commit's hash for REF.
        with:
          stage: warm
