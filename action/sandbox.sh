#!/usr/bin/env bash
# Make bubblewrap work on a hosted runner, which is thrown away after the job. Self-hosted ones are never changed.
set -uo pipefail

works() {
  bwrap --unshare-all --ro-bind / / true 2> /dev/null
}

if ! command -v bwrap > /dev/null; then
  sudo -n apt-get update -qq && sudo -n apt-get install -qq --no-install-recommends bubblewrap > /dev/null
fi
# Ubuntu 24.04's AppArmor denies the user namespace that bubblewrap needs.
works || sudo -n sysctl -qw kernel.apparmor_restrict_unprivileged_userns=0
works || echo "::warning title=triage::bubblewrap does not work here, so repros run with weaker isolation"
