name: Run every entry again

on:
  schedule:
    - cron: "43 3 * * 1"
  workflow_dispatch:

permissions: {}

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
        with:
          python-version: "3.11"
          activate-environment: true
          enable-cache: false
      - name: Let bubblewrap make namespaces
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq bubblewrap
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Fail if a repro no longer reproduces or a fix no longer passes
        env:
          TRIAGE_CACHE_LIMIT_GB: "8"
        run: scripts/triage kb check --fresh --jobs 3
