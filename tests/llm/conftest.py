import pytest

from tests.llm.reports import FILES
from tests.llm.scripted import Scripted
from triage.files import write_atomically
from triage.pipeline import Pipeline
from triage.settings import Settings


@pytest.fixture
def server():
    with Scripted() as scripted:
        yield scripted


@pytest.fixture(scope="package")
def plain(tmp_path_factory):
    """A pipeline with no model, over the entries in reports.py."""
    folder = tmp_path_factory.mktemp("llm")
    for name, text in FILES.items():
        write_atomically(folder / "kb" / name, text)
    return Pipeline(Settings(cache_dir=folder / "cache", kb=(folder / "kb",), yes=True))


@pytest.fixture
def with_model(plain, server):
    """Makes a pipeline whose model is the scripted server, unless the settings name another."""

    def make(**changes):
        pipeline = Pipeline(Settings(**{**plain.settings.model_dump(), "llm": server.url, **changes}))
        pipeline.matcher = plain.matcher
        return pipeline

    return make
