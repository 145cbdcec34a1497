#!/usr/bin/env bash
# Name the Action's folders and cache keys, and write the `triage` command that its later steps call.
set -euo pipefail

if [[ ! $STAGE =~ ^(answer|plan|verify|warm|propose|investigate|report)$ ]]; then
  echo "::error title=triage::input stage: give answer, plan, verify, warm, propose, investigate or report"
  exit 2
fi
if [[ $RUNNER_OS != Linux ]]; then
  echo "::error title=triage::this Action needs a Linux runner"
  exit 2
fi

cache=${TRIAGE_CACHE_DIR:-$HOME/.cache/triage}
tool=$(mktemp -d "$RUNNER_TEMP/triage.XXXXXX")

# Python lies in the cache because the cached environments link to it.
{
  printf 'export TRIAGE_CACHE_DIR=%q\n' "$cache"
  printf 'export TRIAGE_GITHUB_URL=%q\n' "$GITHUB_SERVER_URL"
  if [[ -n ${ACTION_REPOSITORY:-} && $GITHUB_SERVER_URL == https://* ]]; then
    docs=$GITHUB_SERVER_URL/$ACTION_REPOSITORY/blob/$ACTION_REF/docs
    printf 'export TRIAGE_DOCS_URL=%q\n' "${TRIAGE_DOCS_URL:-$docs}"
  fi
  printf 'export UV_PYTHON_INSTALL_DIR=%q\n' "$cache/python"
} > "$tool/variables"

# One stream keeps errors between the lines that stop and resume workflow commands.
printf '#!/usr/bin/env bash\nsource %q\nexec %q -I -m triage "$@" 2>&1\n' \
  "$tool/variables" "$tool/venv/bin/python" > "$tool/triage"
chmod +x "$tool/triage"

# Most issues need nothing run, so the large half of the cache is kept apart.
cat >> "$GITHUB_OUTPUT" << END
tool=$tool
key=triage-1-$RUNNER_OS-$RUNNER_ARCH
week=$(date -u +%G-%V)
reading-paths<<PATHS
$cache/python
$cache/model
$cache/entries
$cache/trackers
PATHS
running-paths<<PATHS
$cache/environments
$cache/resolutions
PATHS
END
