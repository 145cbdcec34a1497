#!/usr/bin/env bash
# Install triage's pinned dependencies in a folder of its own. triage itself runs from the Action's checkout.
set -euo pipefail

# shellcheck source=/dev/null
source "$TOOL/variables"
# In the workspace, uv would obey the settings of whichever project is checked out.
cd "$TOOL"

if ! uv=$(command -v uv); then
  python3 -m pip install --quiet --disable-pip-version-check --target bootstrap \
    --only-binary :all: --require-hashes --requirement "$GITHUB_ACTION_PATH/action/uv.txt"
  uv=$TOOL/bootstrap/bin/uv
fi

"$uv" venv --quiet --no-project --python 3.11 venv
"$uv" pip install --quiet --python venv \
  --only-binary :all: --require-hashes --requirement "$GITHUB_ACTION_PATH/action/requirements.txt"
echo "$GITHUB_ACTION_PATH" > venv/lib/python3.11/site-packages/triage.pth

read -ra extras <<< "${PACKAGES//$'\n'/ }"
if ((${#extras[@]})); then
  "$uv" pip install --quiet --python venv --only-binary :all: "${extras[@]}"
fi
