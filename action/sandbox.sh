#!/usr/bin/env bash
# Make bubblewrap work on a hosted runner, which is thrown away after the job. Self-hosted ones are never changed.
set -uo pipefail

# The namespaces and mounts that a repro needs, so that this passes only where a repro's sandbox starts.
works() {
  bwrap --unshare-all --die-with-parent --cap-drop ALL --hostname localhost \
    --ro-bind / / --proc /proc --dev /dev "$@" --tmpfs /dev/shm true 2> /dev/null
}

if ! command -v bwrap > /dev/null; then
  sudo -n apt-get update -qq && sudo -n apt-get install -qq --no-install-recommends bubblewrap > /dev/null
fi
# Ubuntu 24.04's AppArmor denies the user namespace that bubblewrap needs.
works || sudo -n sysctl -qw kernel.apparmor_restrict_unprivileged_userns=0
if ! works; then
  echo "::warning title=triage::bubblewrap does not work here, so repros run with weaker isolation"
elif ! works --size 1048576; then
  echo "::warning title=triage::this bubblewrap has no --size (0.7.0 added it), so a repro's scratch space is not limited"
fi
