import pytest

from tests.github.standin import TOKEN, StandIn
from triage.github.client import Client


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
