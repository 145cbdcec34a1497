"""A model explains an unknown crash, with scripted replies over HTTP, against a made-up package's real wheels."""

import json
from dataclasses import replace

import pytest

from tests.llm.reports import proposal
from tests.releases.conftest import registry, unconfigured  # noqa: F401
from triage import to_json, to_markdown
from triage.llm import reply
from triage.workspace import Workspace

OLD = """\
def seal(shard):
    if shard.get("open", True):
        raise RuntimeError("could not seal the shard")
"""
NEW = OLD.replace(", True)", ")") + "\n\ndef flush(shard): ...\n"
RELEASES = {"1.0.0": OLD, "1.1.0": OLD, "2.0.0": NEW, "2.1.0": NEW}
SCRIPT = "from acme.writer import seal\n\nshard = {'rows': 3}\nseal(shard)\n"
QUOTE = {"kind": "quote", "subject": "could not seal the shard", "release": ""}
SAID = {
    "title": "A shard without an `open` key counts as still being written",
    "cause": "This release of `seal` treats missing metadata as unfinished, and your shard only holds `rows`.",
    "fix": "Upgrade acme to 2.0, whose later releases accept such shards.",
}


@pytest.fixture
def ask(registry, server, with_model):  # noqa: F811
    for number, (version, text) in enumerate(RELEASES.items(), 1):
        registry.publish("acme", version, {"acme/__init__.py": "", "acme/writer.py": text}, date=f"2024-0{number}-01")
    registry.publish("acme-plugin", "1.0.0", {"acme_plugin.py": ""}, requires=["acme<2"])
    registry.index("acme")
    report = registry.crash({"acme/__init__.py": "", "acme/writer.py": OLD}, SCRIPT)

    def run(*replies, workspace=None, **settings):
        server.replies = [item if isinstance(item, str) else proposal(**SAID | item) for item in replies]
        own = {"cache_dir": registry.cache, "packages": "acme,acme-plugin", "fetch_seconds": 60, "llm_context": 16_000}
        stated = replace(report, stated={"acme": "1.1.0"})
        return with_model(**own | settings).explain(stated, "log", workspace=workspace)

    return run


def claim(kind, subject, release=""):
    return {"kind": kind, "subject": subject, "release": release}


def test_true_claims_are_shown_as_confirmed_and_the_verdict_stays(ask):
    claims = [
        QUOTE,
        claim("added", "acme.writer.flush", "2.0"),
        claim("absent", "acme.writer.flush", "1.1.0"),
        claim("present", "acme.writer.seal", "1.1.0"),
        claim("changed", "acme/writer.py seal", "2.0.0"),
        claim("present", "unlisted.thing", "1.0"),
    ]
    answer = ask({"claims": claims, "install": ["acme>=2"]})
    said = to_json(answer)["llm"]
    assert (answer.verdict, answer.matches) == ("unknown", ())
    assert [item["status"] for item in said["explanation"]["claims"]] == [*["confirmed"] * 5, "unchecked", "confirmed"]
    [fix] = said["explanation"]["fixes"]
    assert (fix["requirements"], fix["status"]) == (["acme==2.0.0"], "not-run")
    assert said["guess"] == f"{SAID['cause']} {SAID['fix']}"
    text = to_markdown(answer)
    assert "**A model's explanation (`scripted`, sure):**" in text
    assert "**Could not be checked:** `unlisted.thing` exists in `1.0`" in text


@pytest.mark.parametrize(
    ("false", "told"),
    [
        ({"claims": [claim("quote", "the manifest is locked")]}, "No line of the report"),
        ({"claims": [QUOTE, claim("present", "acme.writer.flush", "1.1.0")]}, "is in acme 2.0.0 to 2.1.0"),
        ({"claims": [QUOTE, claim("absent", "acme.writer.seal", "2.0.0")]}, "is in acme 1.0.0 to 2.1.0"),
        ({"claims": [QUOTE, claim("added", "acme.writer.flush", "2.1.0")]}, "is in acme 2.0.0 to 2.1.0"),
        ({"claims": [QUOTE, claim("removed", "acme.writer.seal", "2.0.0")]}, "is in acme 1.0.0 to 2.1.0"),
        ({"claims": [QUOTE, claim("present", "acme.writer.invented", "2.0.0")]}, "is in acme no release"),
        ({"claims": [QUOTE, claim("present", "acme.writer.seal", "1.7.0")]}, "has no release 1.7.0"),
        ({"claims": [QUOTE, claim("changed", "acme/writer.py seal", "1.1.0")]}, "next changed in 2.0.0"),
        ({"claims": [QUOTE, claim("changed", "acme/writer.py seal", "2.1.0")]}, "has not changed"),
        ({"claims": [QUOTE], "fix": "Upgrade acme to 1.7, which accepts such shards."}, "No such release"),
        ({"claims": [QUOTE], "install": ["acme>=9"]}, "False: `acme>=9` can be installed"),
        ({"claims": [QUOTE], "install": ["acme>=2", "acme-plugin==1.0.0"]}, "False: `acme>=2`, `acme-plugin"),
        ({"claims": [QUOTE], "install": ["acme>=1.0"]}, "satisfy that already"),
        ({"claims": [QUOTE], "install": ["acme-helper"]}, "that triage lists"),
        ({"claims": [QUOTE], "install": ["acme @ https://wheels.example/acme.whl"]}, "that triage lists"),
        ({"claims": [QUOTE], "install": ["--index-url=x acme"]}, "that triage lists"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_false_claim_goes_back_once_and_then_drops_the_explanation(ask, server, false, told):
    answer = ask(false)
    assert len(server.requests) == 2
    assert told in server.asked().partition("It was rejected:")[2]
    assert answer.assistance is None
    assert answer.notes[-1] == "The language model gave no explanation: a claim of its explanation is false."


def test_a_bare_name_that_the_reporter_has_means_an_upgrade(ask):
    [fix] = ask({"claims": [QUOTE], "install": ["acme"]}).assistance.explanation.finding.fixes
    assert fix.requirements == ("acme==2.0.0",)


def test_a_corrected_reply_is_shown(ask):
    answer = ask("Let me think.", {"claims": [QUOTE]})
    assert answer.assistance.explanation.finding.title == SAID["title"]


def test_the_dossier_has_the_releases_source_and_only_with_a_workspace_the_users(ask, server, registry):  # noqa: F811
    ask({"claims": [QUOTE]})
    evidence = server.asked().partition("<evidence>\n")[2]
    assert '2     if shard.get("open", True):\n>3         raise RuntimeError' in evidence
    assert "acme: stated 1.1.0" in evidence
    assert "Nearest known bugs" in evidence
    assert "'rows': 3" not in evidence
    ask({"claims": [QUOTE]}, workspace=Workspace(next(registry.folder.glob("run-*"))))
    assert "3 shard = {'rows': 3}" in server.asked()


def looking(tool, query):
    return json.dumps({"look_ups": [{"tool": tool, "query": query}], "title": "", "claims": [], "confidence": ""})


def test_look_ups_are_answered_for_three_rounds(ask, server):
    rounds = [looking("when", "acme.writer.flush"), looking("source", "acme 2.0.0 acme/writer.py seal")]
    answer = ask(*rounds, looking("source", "left-pad 1.0 ../../etc/passwd x"), looking("entries", "padding token"))
    assert len(server.requests) == 4
    assert all(text in server.asked() for text in ("2.0.0 (2024-03-01)", 'shard.get("open"):', "not a listed package"))
    assert server.asked().endswith("Answer now, with no look-ups.")
    assert answer.assistance is None


def test_a_source_look_up_says_when_the_function_next_changed(ask, server):
    ask(looking("source", "acme 1.0.0 acme/writer.py seal"), {"claims": [QUOTE]})
    assert "It next changed in 2.0.0.\n1 def seal(shard):" in server.asked()


def test_look_ups_stop_at_the_token_budget(ask, server):
    ask(looking("entries", "padding token"), llm_budget=3000)
    assert len(server.requests) == 2


def test_the_schema_is_one_that_strict_modes_take():
    def objects(part):
        if part.get("type") == "object":
            yield part
        for child in [*part.get("properties", {}).values(), *([part["items"]] if "items" in part else [])]:
            yield from objects(child)

    found = list(objects(reply.schema()))
    assert len(found) == 3
    assert all(item["required"] == list(item["properties"]) and item["additionalProperties"] is False for item in found)
    assert "$ref" not in json.dumps(reply.schema())
