import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

from triage.settings import Settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# The developer's own settings must not reach the tests. The cache is kept between runs, since it holds torch.
for name in [name for name in os.environ if name.startswith("TRIAGE_") and not name.startswith("TRIAGE_CACHE_")]:
    del os.environ[name]
os.environ.setdefault("TRIAGE_CACHE_DIR", str(Path(__file__).parent.parent / ".venv-test" / "cache"))
os.environ["TRIAGE_CONFIG"] = os.devnull
os.environ["TRIAGE_BUILDS_PER_HOUR"] = "1000"
# No diagnosis reads published releases, here or in a subprocess, unless a test with a local registry asks for it.
os.environ["TRIAGE_FETCH_SECONDS"] = "0"
Settings.model_fields["fetch_seconds"].default = 0
Settings.model_rebuild(force=True)

# A shell starts a background job with these ignored, and the jobs that the tests send them to would inherit that.
for number, default in ((signal.SIGINT, signal.default_int_handler), (signal.SIGQUIT, signal.SIG_DFL)):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, default)


@pytest.fixture
def team(tmp_path):
    """An empty folder for a team's own entries."""
    folder = tmp_path / "team"
    folder.mkdir()
    return folder


def pytest_addoption(parser):
    parser.addoption("--update-snapshots", action="store_true", help="write the answers in tests/snapshots again")
