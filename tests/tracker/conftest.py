import pytest

from tests.github.standin import REPOSITORY, TOKEN, StandIn
from triage.issues.client import Client
from triage.pipeline import Pipeline
from triage.report import read_text
from triage.settings import Settings
from triage.tracker.indexing import index_tracker


@pytest.fixture
def github():
    with StandIn() as standin:
        yield standin


@pytest.fixture(scope="package")
def shared(tmp_path_factory):
    """Holds the embedding model and the entries, which take a while to load."""
    made = Pipeline(Settings(cache_dir=tmp_path_factory.mktemp("tracker")))
    assert made.matcher.embed, made.matcher.notes
    return made


@pytest.fixture
def pipeline(shared, tmp_path):
    made = Pipeline(Settings(cache_dir=tmp_path, trackers=(REPOSITORY,)))
    made.matcher = shared.matcher
    (tmp_path / "model").symlink_to(shared.settings.cache_dir / "model")
    return made


@pytest.fixture
def index(github, pipeline):
    def run(repository=REPOSITORY, **options):
        return index_tracker(Client(github.url, TOKEN, sleep=lambda _: None), repository, pipeline.settings, **options)

    return run


@pytest.fixture
def explain(pipeline):
    return lambda text, issue=None: pipeline.diagnose(read_text(text), "report", issue)
