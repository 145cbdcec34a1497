import pytest

from tests.github.standin import REPOSITORY
from tests.github.standin import StandIn as GitHub
from tests.slack.bot import Bot
from tests.slack.standin import StandIn


@pytest.fixture(scope="module")
def slack():
    with StandIn() as standin:
        yield standin


@pytest.fixture(scope="module")
def github():
    with GitHub() as standin:
        yield standin


@pytest.fixture(scope="module")
def bot(request, slack, github, tmp_path_factory):
    """One process for a module's tests. It takes HTTP, unless the module asks for "socket"."""
    http = getattr(request, "param", "http") == "http"
    folder = tmp_path_factory.mktemp("bot")
    with Bot(slack, folder, http, github.variables, slack_repositories=REPOSITORY, slack_queue=20) as running:
        yield running
