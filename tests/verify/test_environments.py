"""Real uv builds against an index on loopback."""

import errno
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import ROOT, SCRIPT, repro, run_entry, write_entry
from triage.kb.load import KnowledgeBase
from triage.settings import load_settings
from triage.verify.envs import cache, uv
from triage.verify.local import run_plan
from triage.verify.observer import Observer
from triage.verify.plan import whole_plans

PACKAGES = 'packages = { configlib = { range = "<2", default = "1.1" }, sidelib = {} }'
UPGRADE = '[[fixes]]\ntitle = "Upgrade"\ncost = "None."\nrequirements = ["configlib>=2"]\n'


@pytest.fixture
def run(team, index):
    script = SCRIPT.replace("import json", "import configlib").replace("json.loads", "configlib.load")
    write_entry(team, run=repro(extra=PACKAGES), changes=UPGRADE, script=script)
    return lambda version=None, **settings: run_entry(
        team, reported=version and {"configlib": version}, python=None, **settings
    )


def environments(team):
    return sorted(path for path in (team.parent / "cache").glob("environments/*") if path.is_dir())


def test_other_packages_are_resolved_as_of_the_reporters_release(run):
    assert run("1.0").versions == {"configlib": "1.0", "sidelib": "1.0"}
    assert run().versions == {"configlib": "1.1", "sidelib": "2.0"}


def test_a_requirements_fix_takes_the_first_release_and_moves_nothing_else(run):
    outcome = run().fix(0)
    assert (outcome.status, outcome.changes) == ("verified", ("configlib 1.1 → 2.0",))


def test_bytecode_is_compiled_once_for_environments_that_share_a_release(run, team):
    run("1.0"), run("1.1")
    compiled = list((team.parent / "cache").glob("environments/*/lib/*/site-packages/__pycache__/configlib.*"))
    assert (len(compiled), len({path.stat().st_ino for path in compiled})) == (4, 3)


def test_a_release_that_was_never_published_is_replaced_and_that_is_said(run):
    result = run("1.0.7")
    assert (result.status, result.substitutions) == ("reproduced", ("configlib 1.0 in place of 1.0.7",))


def test_passing_on_the_reporters_own_release_refutes_the_entry(run):
    assert run("1.2").refutes


@pytest.mark.parametrize("version", ["1.3", "1.2.5"])
def test_other_trouble_on_nearby_releases_falls_back_to_the_entrys_own(run, version):
    result = run(version)
    assert (result.status, result.refutes, result.versions["configlib"]) == ("reproduced", False, "1.1")
    assert f"configlib 1.1 in place of {version}" in result.substitutions


def test_no_network_is_not_run(run, index):
    index.stop()
    result = run()
    assert (result.status, result.fix(0).status) == ("not-run", "not-run")
    assert "package index" in result.detail


def test_what_was_built_works_offline(run, index):
    assert run(offline=True).status == "not-run"
    run()
    index.stop()
    assert run(offline=True, fresh=True).fix(0).status == "verified"


def test_a_large_download_is_announced_and_may_be_declined(run, team, index):
    index.stated_size = 100 << 20
    asked = []
    kb = KnowledgeBase([team])
    [plan] = whole_plans(kb.entry("single-quotes"), "auto")
    settings = load_settings(cache_dir=team.parent / "cache")
    result = run_plan(plan, kb, settings, Observer(confirm=lambda question: bool(asked.append(question))))
    assert f"200 MB into {settings.cache_dir}" in asked[0]
    assert (result.status, environments(team)) == ("not-run", [])


def test_too_little_space_is_noticed_before_the_download(run, index):
    index.stated_size = 1 << 50
    assert "TRIAGE_CACHE_DIR" in run().detail


def test_a_disk_that_fills_during_a_build_leaves_no_environment(run, team, monkeypatch):
    def fill(*arguments):
        create(*arguments)
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    create = uv.create
    monkeypatch.setattr(uv, "create", fill)
    assert "No space left" in run().detail
    assert environments(team) == []


@pytest.mark.parametrize(
    "stage",
    [
        "resolutions.write_atomically",
        "uv.create",
        "environments.write_atomically",
        "runs.write_atomically",
        "supervise.compile_used",
    ],
)
def test_the_run_after_a_kill_is_right(run, team, stage):
    program = f"""
import os, pathlib, signal
from tests.support import run_entry
from triage.verify import runs
from triage.verify.envs import environments, resolutions, uv
from triage.verify.sandbox import supervise
{stage} = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
run_entry(pathlib.Path({str(team)!r}), python=None)
"""
    assert subprocess.run([sys.executable, "-c", program], cwd=ROOT).returncode == -signal.SIGKILL
    assert run().fix(0).status == "verified"


def test_runs_at_once_share_one_build(run, team):
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda _: run(fresh=True), range(3)))
    assert [result.fix(0).status for result in results] == ["verified"] * 3
    assert len(environments(team)) == 2


def test_a_damaged_cache_is_rebuilt(run, team):
    run()
    folder = team.parent / "cache"
    for path in [*folder.glob("environments/*/lib/*/site-packages/configlib.py"), *folder.glob("[pr]*/*.json")]:
        path.write_text("{")
    result = run()
    assert (result.status, result.fix(0).status) == ("reproduced", "verified")


def test_eviction_takes_the_least_recently_used_and_spares_what_is_in_use(run, team):
    run()
    older, newer = environments(team)
    os.utime(older / cache.READY, (1, 1))
    settings = load_settings(cache_dir=team.parent / "cache")
    total = sum(
        item.size for kind in ("environments", *cache.SMALL_FILES) for item in cache.items(settings.cache_dir, kind)
    )
    cache.evict(settings, limit=total / cache.SHARE_IN_USE - 10)
    assert environments(team) == [newer]
    with cache.in_use(newer):
        cache.evict(settings, limit=0)
    assert environments(team) == [newer]
    cache.evict(settings, limit=0)
    assert environments(team) == []


def test_ever_different_versions_neither_pile_up_nor_build_without_end(run, team):
    assert run("1.0", cache_limit_gb=1e-9, builds_per_hour=1).versions["configlib"] == "1.0"
    second = run("1.2", cache_limit_gb=1e-9, builds_per_hour=1)
    assert (second.versions["configlib"], second.fix(0).status) == ("1.1", "verified")
    assert "hourly limit" in second.substitutions[-1]
    assert len(environments(team)) == 1


def test_source_searches_and_release_lists_count_towards_the_limit(tmp_path):
    key = "0" * 20
    ours = [f"source/trl/{key}", f"searches/{key}/{key}.json", f"published/flash-attn-{key}.json"]
    kept = [f"searches/{key}/paused-until", "source/trl/mine.py", f"source/mine/{key}/a", "trackers/a/b.sqlite"]
    for name in (*ours, *kept):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("x" * 100)
    settings = load_settings(cache_dir=tmp_path)
    assert [cache.evict(settings, limit=size / cache.SHARE_IN_USE) for size in (300, 200, 0)] == [0, 1, 2]
    assert [name for name in (*ours, *kept) if (tmp_path / name).exists()] == kept


def test_only_what_triage_made_is_ever_removed_from_the_cache_folder(tmp_path):
    theirs = [tmp_path / name for name in ("results/run1/model.pt", "environments/mine/python", "builds/old.log")]
    ours = tmp_path / "results" / f"{'0' * 20}.json"
    for path in (*theirs, ours):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("kept")
        os.utime(path, (1, 1))
    settings = load_settings(cache_dir=tmp_path)
    cache.count_build(settings)
    assert cache.evict(settings, limit=0) == 1
    assert [path.exists() for path in (*theirs, ours)] == [True, True, True, False]
