"""Whatever a reporter writes stays text: in the comment, the step summary, the outputs and the log."""

import json
import re

import pytest
from markdown_it import MarkdownIt

from tests.github.crashes import crash
from tests.github.standin import BOT
from triage.errors import TriageError
from triage.github import workflow
from triage.github.handoff import unpack

HOSTILE = [
    "@everyone",
    "@acme/admins #1 GH-1",
    "<!channel>",
    "~~~ @everyone ``` @all ````",
    "` <img src=x> `",
    "</details><script>alert(1)</script>",
    "[click](https://example.invalid) ![x](https://example.invalid/x.png) www.example.invalid",
    "::set-output name=verdict::forged",
    "##[error]forged",
    "$(touch forged) ${{ github.token }}",
    "<!-- triage:1 state=withdrawn -->",
    "\x1b[2J\u202e@everyone",
]
OUR_HTML = re.compile(r"\A<!-- triage:1 state=answer\S+ -->|</?(details|sub)>|<summary>[\w ,]+</summary>")


def live_parts(markdown):
    """What GitHub would make more than text of: HTML, links, images, and mentions or references outside code."""
    for block in MarkdownIt("commonmark").parse(markdown):
        for token in (block, *(block.children or ())):
            if token.type in ("html_block", "html_inline") and OUR_HTML.sub("", token.content).strip():
                yield token.content
            if token.type in ("link_open", "image"):
                yield token.attrs
            if token.type == "text":
                yield from re.findall(r"@\w+|#\d|GH-\d|://|www\.", token.content)


def obeyed(log):
    """The commands that the runner would act on."""
    listening = re.sub(r"::stop-commands::(\w+)\n.*?::\1::\n", "", log, flags=re.DOTALL)
    return re.findall(r"^\s*::[\w-]+|##\[", listening, re.MULTILINE)


def test_the_checks_see_what_they_look_for():
    assert len(list(live_parts("@everyone <b> [a](b) `@fine`"))) == 3
    assert obeyed("::stop-commands::a\n::error::x\n::a::\n ::debug::y ##[error]") == [" ::debug", "##["]


@pytest.mark.parametrize("text", HOSTILE)
def test_hostile_text_stays_text(github, bot, text):
    report = crash(f"KeyError: no ledger named {text}\n{text}").replace("name)", f"{text})")
    issue = github.add_issue(f"{text}\n{report}", title=text)
    github.tree = ["train.py"]
    ran = bot.run(issue)
    [comment] = bot.said(issue)
    assert max(re.findall(r"[a-z]+", text), key=len) in comment
    assert list(live_parts(comment)) == list(live_parts(ran.summary)) == obeyed(ran.log) == []
    assert re.fullmatch(r"[\w:/.#,{}\[\]\" -]*", " ".join(ran.outputs.values()))
    assert (ran.outputs["verdict"], bot.run(issue).outcome) == ("known", "unchanged")
    assert len(github.comments_on(issue, BOT)) == 1


@pytest.mark.parametrize("kind", [TriageError, ValueError])
def test_an_error_that_quotes_the_issue_is_no_command(kind, capsys, monkeypatch):
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)
    with pytest.raises(SystemExit), workflow.step():
        raise kind("\n".join(HOSTILE))
    assert obeyed(capsys.readouterr().out) == ["::error"]


@pytest.mark.parametrize(
    "change",
    [{"entry": "../x"}, {"script": "/tmp/x.py"}, {"reported": {"torch": "1; touch x"}}, {"code": "x"}, {"format": 2}],
)
def test_the_gpu_job_takes_only_a_valid_plan(change):
    plan = {"entry": "ledger-empty", "hash": "0", "script": "repro.py"}
    assert unpack(json.dumps({"runs": [{"plan": plan}]}), "plan")
    with pytest.raises(TriageError, match="input plan is not what an earlier job"):
        unpack(json.dumps({"runs": [{"plan": plan | change}]}), "plan")
