import pytest

from tests.github.bot import Bot
from tests.github.crashes import ENTRIES
from tests.github.standin import TOKEN, StandIn
from triage.issues.client import Client
from triage.pipeline import Pipeline
from triage.settings import Settings


@pytest.fixture
def github():
    with StandIn() as standin:
        yield standin


@pytest.fixture
def waits():
    """Every pause that the client would have made."""
    return []


@pytest.fixture
def client(github, waits):
    return Client(github.url, TOKEN, sleep=waits.append)


@pytest.fixture(scope="session")
def ledger_pipeline(tmp_path_factory):
    return Pipeline(Settings(kb=ENTRIES, cache_dir=tmp_path_factory.mktemp("cache"), offline=True))


@pytest.fixture
def bot(github, ledger_pipeline, tmp_path, monkeypatch, capsys):
    return Bot(github, ledger_pipeline, tmp_path, monkeypatch, capsys)
