"""Reading published files: by range request, from sdists, and at the release in which they changed."""

import random

import pytest

from triage.errors import TriageError
from triage.releases.changes import first_change
from triage.releases.history import history_of
from triage.releases.index import open_index
from triage.releases.source import Library
from triage.settings import Settings

PATH = "acme/tools.py"
TOOLS = '''class Loader:
    def load(self, size):
        """{doc}"""
        if size > {limit}:
            raise ValueError("{message}")
        return {result}
'''


def tools(doc="Load.", limit=8, message="too large", result="size", top=""):
    return {"acme/__init__.py": "", PATH: top + TOOLS.format(doc=doc, limit=limit, message=message, result=result)}


def library(registry, **settings):
    return Library(Settings(**{"cache_dir": registry.cache, "packages": ["acme"], "fetch_seconds": 60, **settings}))


def test_a_large_wheel_is_read_by_range_request(registry):
    kernels = {f"acme/{name}.so": random.Random(name).randbytes(3_000_000) for name in "az"}
    registry.publish("acme", "1.0", dict(sorted((tools() | kernels).items())))
    registry.index("acme")
    assert library(registry).function("acme", "1.0+cu128", PATH, "load").name == "Loader.load"
    assert 0 < registry.sent < 600_000


def test_a_server_without_ranges_or_sizes(registry):
    registry.ranges = False
    registry.publish("acme", "1.0", tools() | {"acme/z.so": random.Random(0).randbytes(600_000)})
    del registry.listings["acme"][0]["size"]
    assert library(registry).file("acme", "1.0", PATH) == tools()[PATH]


def test_an_sdist_is_read_and_never_built(registry, tmp_path):
    files = {f"src/{path}": text for path, text in tools().items()}
    files |= {"setup.py": f"open({str(tmp_path / 'ran')!r}, 'w')", "tests/test_a.py": "", "../escape.py": ""}
    files["src/acme.egg-info/requires.txt"] = "torch>=2\n\n[gpu:sys_platform == 'linux']\ntriton\n"
    registry.publish_sdist("acme", "1.0", files)
    registry.index("acme")
    index = open_index("acme", registry.cache)
    assert sorted(index.paths()) == sorted(tools())
    assert index.newest.requires == ("torch>=2",)
    assert index.newest.extras == ("""triton; (sys_platform == 'linux') and extra == "gpu\"""",)
    assert history_of("acme.tools.Loader.load", registry.cache).present
    assert library(registry).file("acme", "1.0", PATH) == tools()[PATH]
    assert not (tmp_path / "ran").exists()


def test_offline_only_the_cache_is_read(registry):
    for version, limit in (("1.0", 8), ("1.1", 8), ("2.0", 9)):
        registry.publish("acme", version, tools(limit=limit))
    registry.index("acme")
    library(registry).file("acme", "1.0", PATH)
    registry.requests.clear()
    assert library(registry, offline=True).file("acme", "1.1", PATH) == tools()[PATH]
    with pytest.raises(TriageError, match=r"acme 2\.0 is not cached, and triage is offline"):
        library(registry, offline=True).file("acme", "2.0", PATH)
    assert registry.requests == []


@pytest.mark.parametrize(
    ("package", "version", "why"),
    [("stranger", "1.0", "not a listed package"), ("../x", "1.0", "not a listed"), ("acme", "../1", "not a version")],
)
def test_a_name_from_a_report_is_never_requested(registry, package, version, why):
    with pytest.raises(TriageError, match=why):
        library(registry).file(package, version, PATH)
    assert registry.requests == []


def test_what_is_not_published(registry):
    registry.publish("acme", "1.0", tools())
    assert library(registry).file("acme", "1.0", "../../secret.py") is None
    assert library(registry).function("acme", "1.0", PATH, "Loader.save") is None
    with pytest.raises(TriageError, match="no published release 3"):
        library(registry).file("acme", "3", PATH)


def test_a_dead_package_index_is_waited_for_once(registry):
    registry.broken = True
    for _ in range(2):
        with pytest.raises(TriageError, match="package index did not"):
            library(registry).file("acme", "1.0", PATH)
    assert len(registry.requests) == 1


@pytest.mark.parametrize(
    ("edit", "function", "statement"),
    [
        (tools(doc="Read.", message="reworded", top="# A comment.\n"), None, None),
        (tools(result="size + 1"), "1.9", None),
        (tools(limit=16), "1.9", "1.9"),
        ({"acme/__init__.py": ""}, "1.9", "1.9"),
    ],
)
def test_the_first_release_that_changes_a_function_or_a_statement(registry, edit, function, statement):
    for minor in range(20):
        files = edit if minor >= 9 else tools()
        registry.publish("acme", f"1.{minor}", {path: f"{text}# {minor}\n" for path, text in files.items()})
    registry.index("acme")
    registry.requests.clear()
    for where, expected in (("Loader.load", function), (5, statement)):
        change = first_change(library(registry), "acme", "1.0", PATH, where)
        assert (change and change.version) == expected
    assert sum(path.startswith("/files/") for path in registry.requests) <= 4
