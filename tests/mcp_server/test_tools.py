"""`triage mcp` as a process, through the SDK's own client."""

import asyncio
import json
import os
import sys

import pytest
from mcp import Client, StdioServerParameters

from tests.releases.conftest import registry, unconfigured  # noqa: F401
from tests.support import LOG, ROOT, write_entry
from triage.verify.sandbox.command import bubblewrap_problem

SCRIPT = 'from transformers import TrainingArguments\n\nTrainingArguments("out", evaluation_strategy="epoch")\n'


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    folder.mkdir()
    (folder / "train.py").write_text(SCRIPT)
    (folder / "crash.log").write_text((ROOT / "examples" / "pad-token.log").read_text())
    return folder


def session(folder, calls, *flags, **variables):
    """The tools' names, and the result of each call."""

    async def talk():
        arguments, environment = ["-m", "triage", "mcp", *map(str, flags)], {**os.environ, **variables}
        server = StdioServerParameters(command=sys.executable, args=arguments, cwd=folder, env=environment)
        async with Client(server) as client:
            names = [tool.name for tool in (await client.list_tools()).tools]
            return names, [await client.call_tool(name, given) for name, given in calls]

    return asyncio.run(talk())


def test_an_agent_explains_checks_and_dates(project, team):
    write_entry(team)
    calls = [
        ("explain", {"path": "crash.log"}),
        ("explain", {"text": LOG}),
        ("explain", {"text": LOG, "verify": True}),
        ("check", {"targets": ["transformers==4.57.1"]}),
        ("when", {"name": "TrainingArguments(evaluation_strategy=)"}),
    ]
    names, results = session(project, calls, "--kb", team, "--python", sys.executable)
    log, unverified, verified, checked, history = (result.structured_content for result in results)
    assert names == ["explain", "check", "when", "source"]
    assert (log["matches"][0]["id"], log["location"]["line"]) == ("pad-token-missing", 10)
    assert len(json.dumps(log)) < 4000
    assert [answer["matches"][0]["fixes"][0]["status"] for answer in (unverified, verified)] == ["not-run", "verified"]
    [finding] = checked["findings"]
    assert (finding["path"], finding["line"], finding["name"]) == ("train.py", 3, "evaluation_strategy")
    assert "eval_strategy" in finding["fixes"][0]["diff"]
    assert (project / "train.py").read_text() == SCRIPT
    assert "absent" in history["history"]


def test_paths_stay_inside_the_folder_and_errors_say_why(project, tmp_path):
    (tmp_path / "private.log").write_text(LOG)
    (project / "link.log").symlink_to(tmp_path / "private.log")
    outside = ["../private.log", str(tmp_path / "private.log"), "link.log"]
    calls = [*(("explain", {"path": path}) for path in outside), ("check", {"paths": [".."]})]
    _, results = session(project, [*calls, ("explain", {}), ("when", {"name": "not a name"})])
    assert all(result.is_error for result in results)
    texts = [result.content[0].text for result in results]
    assert all("outside the folder" in text for text in texts[:4])
    assert "either `text` or `path`" in texts[4]
    assert "is not a name" in texts[5]


def test_source_is_fetched_on_request_and_explain_downloads_nothing(project, registry):  # noqa: F811
    files = {"acme/__init__.py": "", "acme/writer.py": "def seal():\n    raise RuntimeError('not sealed')\n"}
    registry.publish("acme", "1.0", files)
    registry.index("acme")
    log = registry.crash(files, "from acme.writer import seal\nseal()\n").text + "\nacme==1.0\n"
    settings = {"TRIAGE_PACKAGES": "acme", "TRIAGE_FETCH_SECONDS": "60", "TRIAGE_CACHE_DIR": str(registry.cache)}
    registry.requests.clear()
    _, [answer] = session(project, [("explain", {"text": log})], HF_HOME=str(project / "hub"), **settings)
    assert registry.requests == []
    assert any("words alone" in note for note in answer.structured_content["notes"])
    file = {"package": "acme", "version": "1.0", "path": "acme/writer.py"}
    _, (outline, function) = session(project, [("source", file), ("source", file | {"name": "seal"})], **settings)
    assert outline.structured_content == {"definitions": {"seal": 1}}
    assert function.structured_content["text"] == files["acme/writer.py"].rstrip()


@pytest.mark.skipif(bool(bubblewrap_problem()), reason="an agent's command is rehearsed only under bubblewrap")
def test_fix_is_offered_behind_its_flag_and_writes_only_when_asked(tmp_path):
    script = tmp_path / "job.py"
    script.write_text("print(json.dumps([1]))\n")
    call = {"command": [sys.executable, "job.py"]}
    _, [refused] = session(tmp_path, [("fix", call)])
    _, [proposed] = session(tmp_path, [("fix", call)], "--allow-fix")
    assert (refused.is_error, proposed.structured_content["outcome"]) == (True, "fixed")
    assert "import json" not in script.read_text()
    session(tmp_path, [("fix", call | {"apply": True})], "--allow-fix")
    assert "import json" in script.read_text()
