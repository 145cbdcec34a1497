import sqlite3
from contextlib import closing

import pytest

from triage.errors import TriageError
from triage.releases.build import build
from triage.releases.history import history_of
from triage.releases.index import open_index, own_folder

ONE = {"acme/__init__.py": "", "acme/tools.py": "def old(): ...\n"}
TWO = {"acme/__init__.py": "", "acme/tools.py": "def new(): ...\n"}


def spans(registry, name):
    return history_of(name, registry.cache).spans


def test_a_refresh_downloads_only_new_releases_and_parses_only_new_files(registry):
    registry.publish("acme", "0.1", ONE, date="2021-12-31")
    registry.publish("acme", "1.0", ONE)
    registry.publish("acme", "2.0", TWO)
    first = registry.index("acme")
    assert (first.added, first.parsed) == (2, 3)

    backport = registry.publish("acme", "1.1", ONE)
    registry.requests.clear()
    second = registry.index("acme")
    assert (second.releases, second.added, second.parsed) == (3, 1, 0)
    assert registry.requests == ["/simple/acme/", f"/files/{backport}"]
    assert spans(registry, "acme.tools.old") == [("1.0", "1.1")]

    written = second.path.stat().st_mtime_ns
    assert registry.index("acme").path.stat().st_mtime_ns == written


def test_an_interrupted_build_carries_on(registry):
    registry.publish("acme", "1.0", ONE)
    registry.publish("acme", "2.0", TWO)

    def interrupt(line):
        if "2.0" in line:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        build("acme", own_folder(registry.cache), progress=interrupt)
    assert registry.index("acme").added == 1
    assert spans(registry, "acme.tools.new") == [("2.0", "2.0")]


def test_a_bad_download_is_skipped_and_tried_again(registry):
    registry.publish("acme", "1.0", ONE)
    name = registry.publish("acme", "2.0", TWO)
    whole = registry.wheels[name]
    registry.wheels[name] = whole[:-30]
    built = registry.index("acme")
    assert built.releases == 1
    assert name in built.skipped[0]
    registry.wheels[name] = whole
    assert registry.index("acme").releases == 2


def test_wheels_are_parsed_and_never_run(registry, tmp_path):
    trace = tmp_path / "ran"
    files = {
        "acme/__init__.py": f"open({str(trace)!r}, 'w')\nname = 1\n",
        "acme/broken.py": "def (:\n",
        "acme/windows.py": "\ufeffdef there():\r\n    pass\r\n",
    }
    registry.publish("acme", "1.0", files)
    registry.index("acme")
    assert all(spans(registry, name) for name in ("acme.name", "acme.broken", "acme.windows.there"))
    assert not trace.exists()


def test_a_package_whose_import_name_differs(registry):
    registry.publish("team-training", "1.0", ONE)
    registry.index("Team_Training")
    assert history_of("acme.tools.old", registry.cache).index.package == "team-training"


def test_an_unknown_package_is_named(registry):
    with pytest.raises(TriageError, match="no final release of nothing"):
        registry.index("nothing")


def test_a_newer_or_damaged_index_is_refused(registry):
    registry.publish("acme", "1.0", ONE)
    path = registry.index("acme").path
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(TriageError, match="Upgrade triage"):
        open_index("acme", registry.cache)
    path.write_bytes(b"not a database" * 100)
    with pytest.raises(TriageError, match="damaged"):
        open_index("acme", registry.cache)


@pytest.mark.parametrize("kept", [0, 600, 2048])
def test_indexing_again_replaces_a_damaged_index(registry, kept):
    registry.publish("acme", "1.0", ONE)
    path = registry.index("acme").path
    data = path.read_bytes()
    path.write_bytes(data[:kept].ljust(len(data), b"x"))
    assert build("acme", own_folder(registry.cache)).added == 1
    assert spans(registry, "acme.tools.old") == [("1.0", "1.0")]


def test_a_damaged_refresh_leaves_the_shipped_index_in_use(tmp_path):
    own_folder(tmp_path).mkdir()
    (own_folder(tmp_path) / "trl.sqlite").write_bytes(b"not a database" * 100)
    assert history_of("trl.SFTTrainer", tmp_path).present
