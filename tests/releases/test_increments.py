"""An index that was refreshed release by release answers exactly as one that was built at once."""

import random
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from triage.pipeline import Pipeline
from triage.releases.build import build
from triage.releases.history import history_of
from triage.releases.index import fullest, open_index, own_folder
from triage.settings import Settings

ONE = {"acme/__init__.py": "", "acme/tools.py": "def old():\n    raise ValueError('no luck today')\n"}
TWO = {"acme/__init__.py": "", "acme/tools.py": "\n\ndef new():\n    raise ValueError('no luck today')\n"}


def quietly(line):
    pass


def contents(index):
    """Everything that an index says, by version and not by position."""
    found = {release.version: release for release in index.releases}
    for path in index.paths():
        file = index.file(path)
        for layout, releases in zip(file.layouts, file.variants, strict=True):
            found |= {(path, version): layout for version in index.versions(releases)}
        for symbol in file.facts:
            found[path, symbol, "facts"] = {(*words, index.versions(among)) for words, among in file.about(symbol)}
            found[symbol, "homes"] = sorted(index.homes(symbol))
    return found


@pytest.mark.parametrize("seed", range(4))
def test_increments_add_up_to_the_whole(registry, tmp_path, monkeypatch, seed):
    monkeypatch.setattr("triage.releases.increments._CHANGES_PER_PAGE", 2)
    chance, files = random.Random(seed), {"acme/__init__.py": ""}
    for minor in chance.sample(range(12), 12):
        for name in chance.sample("abcd", 2):
            functions = (f"def {item}({chance.choice('xy')}): ...\n" for item in chance.sample("fghi", 2))
            files[f"acme/{name}.py"] = "".join(functions)
        files.pop(f"acme/{chance.choice('abcd')}.py", None)
        registry.publish("acme", f"1.{minor}", files)
        if chance.random() < 0.6:
            registry.index("acme")
    registry.index("acme")
    build("acme", tmp_path / "whole", progress=quietly)
    chained = open_index("acme", registry.cache)
    assert len(chained.files) > 3
    assert contents(chained) == contents(fullest("acme", [tmp_path / "whole"]))


def test_a_refresh_changes_no_file_and_adds_a_small_one(registry):
    chance = random.Random(0)
    files = {
        f"acme/part{part}.py": "".join(f"def f{chance.getrandbits(64)}(a):\n    return a\n" for _ in range(200))
        for part in range(30)
    }
    registry.publish("acme", "1.0", files)
    base = registry.index("acme").path
    before = base.read_bytes()
    registry.publish("acme", "1.1", files | {"acme/part0.py": files["acme/part0.py"] + "def added(): ...\n"})
    increment = registry.index("acme").path
    assert base.read_bytes() == before
    assert increment.stat().st_size * 20 < len(before)
    assert history_of("acme.part0.added", registry.cache).spans == [("1.1", "1.1")]


def test_a_release_that_is_yanked_later(registry):
    registry.publish("acme", "1.0", ONE)
    registry.index("acme")
    for yanked in (True, False):
        registry.listings["acme"][0]["yanked"] = yanked
        registry.index("acme")
        assert open_index("acme", registry.cache).newest.yanked is yanked


def test_an_upgrade_of_triage_overtakes_a_teams_refresh(registry, tmp_path):
    shipped, own = tmp_path / "shipped", tmp_path / "own"
    registry.publish("acme", "1.0", ONE)
    build("acme", shipped, progress=quietly)
    registry.publish("acme", "2.0", TWO)
    build("acme", own, shipped, quietly)
    assert fullest("acme", [own, shipped]).newest.version == "2.0"
    registry.publish("acme", "3.0", ONE)
    build("acme", shipped, progress=quietly)
    assert fullest("acme", [own, shipped]).newest.version == "3.0"
    assert build("acme", own, shipped, quietly).added == 0
    assert list(own.iterdir()) == []


def test_a_damaged_increment_is_passed_over_and_built_again(registry):
    registry.publish("acme", "1.0", ONE)
    registry.index("acme")
    registry.publish("acme", "2.0", TWO)
    registry.index("acme").path.write_bytes(b"not a database" * 100)
    assert open_index("acme", registry.cache).newest.version == "1.0"
    assert registry.index("acme").releases == 2


def test_any_number_of_indexes_stay_open(registry):
    registry.publish("acme", "1.0", ONE)
    path = registry.index("acme").path
    names = [f"acme{number}" for number in range(80)]
    for name in names:
        shutil.copy(path, path.with_stem(name))
    first = [open_index(name, registry.cache) for name in names]
    assert all(open_index(name, registry.cache) is index for name, index in zip(names, first, strict=True))


def diagnose(registry, files, version, **settings):
    report = registry.crash(
        files, "from acme import tools\ntools.old()" if files is ONE else "from acme import tools\ntools.new()"
    )
    settings = Settings(**{"cache_dir": registry.cache, "packages": ["acme"], "fetch_seconds": 60, **settings})
    registry.requests.clear()
    return Pipeline(settings).diagnose(replace(report, stated={"acme": version}), "report")


@pytest.fixture
def behind(registry, shared_model):
    registry.publish("acme", "1.0", ONE)
    registry.index("acme")
    registry.publish("acme", "1.5", ONE)
    registry.publish("acme", "2.0", TWO)
    return registry


def test_a_release_newer_than_the_index_is_fetched_on_demand(behind):
    assert diagnose(behind, TWO, "2.0+cpu").versions["acme"].inferred == ("2.0",)
    assert history_of("acme.tools.old", behind.cache).spans == [("1.0", "1.5")]


@pytest.mark.parametrize("settings", [{"offline": True}, {"fetch_seconds": 0}])
def test_but_not_offline(behind, settings):
    diagnose(behind, TWO, "2.0", **settings)
    assert behind.requests == []


def test_running_out_of_time_is_said_and_not_repeated(behind):
    for _ in range(2):
        assert "triage index releases acme" in diagnose(behind, TWO, "2.0", fetch_seconds=1e-9).notes[-1]
    assert not any(path.startswith("/files/") for path in behind.requests)
    assert behind.index("acme").added == 2


def test_a_version_that_was_never_published_adds_nothing(behind):
    diagnose(behind, TWO, "9.0")
    assert open_index("acme", behind.cache).newest.version == "1.0"


@pytest.mark.parametrize("kept", [0, 1024, 2048, 2560])
def test_a_teams_damaged_index_does_not_end_a_diagnosis(behind, kept):
    path = Path(own_folder(behind.cache), "acme.sqlite")
    data = path.read_bytes()
    path.write_bytes(data[:kept].ljust(len(data), b"x"))
    answer = diagnose(behind, ONE, "1.0")
    assert answer.failure.type == "ValueError"
    assert any("damaged" in note for note in answer.notes)
    assert history_of("trl.SFTTrainer", behind.cache).present
