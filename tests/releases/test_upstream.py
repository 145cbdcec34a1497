"""Real crashes of a made-up package, with a package index and a GitHub on loopback."""

import json
from dataclasses import replace

import pytest

from tests.github.standin import REPOSITORY, TOKEN, StandIn
from triage.explainers.versions.upstream import explain
from triage.github.inputs import Inputs
from triage.issues.client import Client
from triage.pipeline import Pipeline
from triage.report import Failure, read_text
from triage.settings import Settings
from triage.tracker.indexing import index_tracker
from triage.tracker.live import query_words

SHARDS = """def seal(shard):
    {prepare}
    if shard.get("manifest"):
        return
    if {condition}:
        raise RuntimeError("could not seal shard because its manifest is still open")


def close(shard):
    seal(shard)
"""
SCRIPT = "from acme import shards\nshards.close({'rows': 0})"
FIX = '@@ -1,2 +1,3 @@\n def seal(shard):\n-    pass\n+    shard.setdefault("manifest", "empty")'


def release(prepare="pass", condition='shard["rows"] == 0', end=""):
    return {"acme/__init__.py": "", "acme/shards.py": SHARDS.format(prepare=prepare, condition=condition) + end}


BROKEN = release()
FIXED = release(prepare='shard.setdefault("manifest", "empty")')
LOOSENED = release(condition='shard["rows"] < 0')


@pytest.fixture
def github(monkeypatch):
    monkeypatch.setenv("GH_TOKEN", TOKEN)
    with StandIn() as standin:
        yield standin


@pytest.fixture
def world(registry, github, shared_model):
    class World:
        report = registry.crash(BROKEN, SCRIPT)

        def publish(self, later):
            registry.publish("acme", "1.0", BROKEN, date="2024-06-01")
            registry.publish("acme", "1.1", release(end="# Cut before the fix.\n"), date="2025-02-01")
            registry.publish("acme", "1.2", later, date="2025-03-01")
            registry.publish(
                "acme", "1.3", {path: text + "# More.\n" for path, text in later.items()}, date="2025-04-01"
            )
            registry.index("acme")
            registry.requests.clear()

        def issue(self, **ending):
            issue = github.add_issue(f"```\n{self.report.text}\n```", "Sealing fails")
            if ending:
                github.close(issue, **ending)
                github.patches[ending.get("commit", issue["number"] + 1)] = {"src/acme/shards.py": FIX}
            return issue

        def settings(self, **settings):
            packages = [{"name": "acme", "repository": REPOSITORY}]
            defaults = {"fetch_seconds": 60, "github_url": github.url, "packages": packages, "verify": False}
            return Settings(cache_dir=registry.cache, **defaults | settings)

        def explain(self, version="1.0", issue=None, report=None, **settings):
            report = replace(report or self.report, stated={"acme": version} if version else {})
            return Pipeline(self.settings(**settings)).diagnose(report, "report", issue)

    return World()


def searches(github):
    return [call.query["q"] for call in github.calls if call.path.endswith("/search/issues")]


def test_a_changed_condition_is_context(world, github):
    world.publish(LOOSENED)
    answer = world.explain()
    [context] = answer.context
    assert answer.verdict == "unknown"
    assert "In acme 1.0, `seal` raises this when `shard['rows'] == 0` is true." in context.cause
    assert "first changes in 1.2 (2025-03-01): there it raises when `shard['rows'] < 0` is true" in context.cause
    assert github.calls == []


def test_a_line_that_was_put_under_try(world, registry):
    old = {"acme/__init__.py": "", "acme/shards.py": "import absent_helper\n"}
    registry.publish("acme", "1.0", old)
    registry.publish(
        "acme", "1.1", old | {"acme/shards.py": "try:\n    import absent_helper\nexcept OSError:\n    pass"}
    )
    registry.index("acme")
    case = Pipeline(world.settings()).case(replace(registry.crash(old, SCRIPT), stated={"acme": "1.0"}))
    [context] = explain(case)
    assert "first changes in 1.1 (2024-01-01): there it lies in a `try` block" in context.cause


def test_an_unchanged_condition_and_an_unstated_version(world):
    world.publish(release(end="# Nothing.\n"))
    assert "the same in 1.3" in world.explain().context[0].cause
    assert "acme 1.3, a release that has the failing line" in world.explain(version=None).context[0].cause


def test_an_edited_copy_is_not_described(world, registry):
    world.publish(LOOSENED)
    edited = {path: text.replace("RuntimeError", "EOFError") for path, text in BROKEN.items()}
    assert world.explain(report=registry.crash(edited, SCRIPT)).context == ()


def test_a_checkout_between_releases_is_found_by_its_code(world, registry):
    world.publish(LOOSENED)
    shifted = {path: f"# Not released.\n\n\n{text}" for path, text in BROKEN.items()}
    [context] = world.explain("1.2.dev0", report=registry.crash(shifted, SCRIPT)).context
    assert "first changes in 1.2 (2025-03-01)" in context.cause
    assert context.evidence == ("acme/shards.py, line 6, as published in acme 1.1",)


def test_offline_nothing_is_asked(world, registry, github):
    world.publish(LOOSENED)
    answer = world.explain(offline=True, search_upstream=True)
    assert (answer.context, registry.requests, github.calls) == ((), [], [])


def test_an_answer_that_is_found_does_not_wait(world, registry, github):
    old = {"acme/__init__.py": "", "acme/shards.py": "def close(shard):\n    from acme.tools import gone\n"}
    report = registry.crash(old, SCRIPT)
    text = (
        report.text.rpartition("ModuleNotFoundError")[0] + "ImportError: cannot import name 'AdamW' from 'transformers'"
    )
    world.publish(LOOSENED)
    assert world.explain(report=read_text(text), search_upstream=True).matches
    assert (registry.requests, github.calls) == ([], [])


def test_a_network_failure_is_quiet(world, registry, github):
    world.publish(LOOSENED)
    registry.broken = True
    github.fail("GET", "/search/issues", None, times=9)
    for _ in range(2):
        answer = world.explain(search_upstream=True)
        assert (answer.context, answer.notes) == ((), ())
    assert (len(registry.requests), len(github.calls)) == (1, 1)


@pytest.mark.parametrize("ending", [{"pull_request": "Write an empty manifest"}, {"commit": "c" * 40}])
def test_a_linked_fix_is_a_cause_with_the_first_release_that_holds_it(world, github, ending):
    world.publish(FIXED)
    github.add_issue("RuntimeError in seal: could not seal shard because its manifest\n\nKeyError: 'rows'")
    issue = world.issue(**ending)
    [match] = world.explain(search_upstream=True).matches
    assert match.title == "A bug in acme, fixed in 1.2"
    assert match.fixes[0].requirements == ("acme>=1.2",)
    assert match.sources[0] == issue["html_url"]
    assert world.explain(search_upstream=True).matches == (match,)
    assert searches(github) == [f"repo:{REPOSITORY} is:issue RuntimeError seal could shard because its manifest still"]


@pytest.mark.parametrize(
    ("later", "ending"),
    [
        (release(end="# Not yet.\n"), {"pull_request": "Fix"}),
        (FIXED, {}),
        (FIXED, {"commit": "c" * 40, "reason": "not_planned"}),
    ],
)
def test_without_a_released_fix_it_is_context(world, later, ending):
    world.publish(later)
    world.issue(**ending)
    answer = world.explain(search_upstream=True)
    assert answer.verdict == "unknown"
    assert answer.context[0].title == "The same crash was reported upstream"


def test_a_fix_that_the_reporter_already_has_is_no_cause(world, registry):
    world.publish(FIXED)
    world.issue(pull_request="Fix")
    assert world.explain("1.2", search_upstream=True).verdict == "unknown"


def test_an_issue_is_not_its_own_earlier_report(world):
    world.publish(FIXED)
    world.issue(pull_request="Fix")
    assert world.explain(issue=f"{REPOSITORY}#1", search_upstream=True).verdict == "unknown"


def test_a_fix_in_an_indexed_tracker_needs_no_search(world, github):
    world.publish(LOOSENED)
    world.issue(pull_request="Allow empty shards")
    index_tracker(Client(github.url, TOKEN), REPOSITORY, world.settings())
    assert world.explain(trackers=[REPOSITORY]).matches[0].title == "A bug in acme, fixed in 1.2"
    assert searches(github) == []


@pytest.mark.parametrize("refused", [True, False])
def test_the_search_limit_is_respected(world, github, refused):
    world.publish(FIXED)
    world.issue()
    if refused:
        github.fail("GET", "/search/issues", 403, "You have exceeded a secondary rate limit", {"Retry-After": "600"})
    else:
        github.limits["search"] = 30, 1
    for _ in range(2):
        world.explain(search_upstream=True, fresh=True)
    assert len(searches(github)) == 1


@pytest.mark.parametrize(
    ("kind", "message", "words"),
    [
        ("OSError", "no weights in /data/zeta/run7 for 'zeta' at db.zeta.example", "OSError load weights for"),
        ("ValueError", "bad login for ada@zeta.example password=hunter: zeta", "ValueError load bad login for"),
        ("KeyError", "'zeta'", "KeyError load"),
        ("AttributeError", "'Zeta' object has no attribute 'rope'", "AttributeError load rope object has attribute"),
        ("ValueError", "columns [zeta, eta] OR repo:a/b NOT found\nzeta", "ValueError load columns found"),
    ],
)
def test_only_stable_words_are_sent(kind, message, words):
    assert query_words(Failure(kind, message), "load") == words.split()


@pytest.mark.parametrize(
    ("repository", "given", "on"),
    [
        ({"private": False}, None, True),
        ({"private": True}, None, False),
        (None, None, False),
        ({"private": False}, False, False),
        ({"private": True}, True, True),
    ],
)
def test_the_action_searches_by_default_only_on_a_public_repository(tmp_path, monkeypatch, repository, given, on):
    (tmp_path / "event.json").write_text(json.dumps({"repository": repository}))
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(tmp_path / "event.json"))
    assert Inputs(search_upstream=given).settings().search_upstream is on
    assert not Settings().search_upstream
