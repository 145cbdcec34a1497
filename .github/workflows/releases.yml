name: Refresh the release index

on:
  schedule:
    # Monthly: each refresh adds a small file per package, and a diagnosis opens every one of them.
    - cron: "17 4 3 * *"
  workflow_dispatch:

permissions: {}

concurrency:
  group: releases

jobs:
  refresh:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
        with:
          python-version: "3.13"
      - name: Index new releases
        run: |
          uv venv
          uv pip install -e . pytest hypothesis
          .venv/bin/triage index releases --into index/releases
      - name: Check known boundaries and the size
        run: .venv/bin/pytest tests/releases/test_history.py
      - name: Propose the change
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          git add index/releases
          # A file that changed would stay in the history twice.
          git diff --cached --exit-code --name-status --diff-filter=MD
          if git diff --cached --quiet; then exit 0; fi
          git config user.name "github-actions[bot]"
          git config user.email "github-actions[bot]@users.noreply.github.com"
          git switch -c refresh-release-index
          git commit -m "Refresh the release index"
          gh auth setup-git
          git push --force origin refresh-release-index
          if [ -z "$(gh pr list --head refresh-release-index --json number --jq '.[].number')" ]; then
            gh pr create --fill --head refresh-release-index
          fi
