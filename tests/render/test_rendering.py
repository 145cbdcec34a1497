import io
import json
import sys

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.console import Console

from tests.support import GOOD_FIX, LOG, ROOT, change, repro, write_entry
from triage import explain, to_json, to_markdown
from triage.pipeline import with_results
from triage.quoting import quoted
from triage.render import markdown, terminal
from triage.render.blocks import CodeBlock, View, paragraph
from triage.verify.result import Result

PIECES = ["@everyone", "<img src=x>", "[a](https://b.example)", "www.b.example", "#12", "`", "```", "\n", " ", "**"]
HOSTILE = st.lists(st.sampled_from([*PIECES, "\x1b[2J", "[red]", "\\", "&#64;", "a"]), max_size=8).map("".join)


@given(HOSTILE)
def test_hostile_text_stays_text(text):
    view = View((paragraph("Cause:", f"It says {text} and {quoted(text)}."), CodeBlock(text)))
    blocks = MarkdownIt().parse(markdown.render(view))
    assert [block.type for block in blocks] == ["paragraph_open", "inline", "paragraph_close", "fence"]
    inline = [token for token in blocks[1].children if token.type != "text" or token.content]
    assert {token.type for token in inline[3:]} <= {"text", "code_inline"}
    prose = " ".join(token.content for token in inline if token.type == "text")
    assert not any(live in prose for live in ("@", "://", "www.", "#12"))
    screen = io.StringIO()
    terminal.show_blocks(view.lead, Console(file=screen))
    assert "\x1b" not in screen.getvalue()


def test_an_answer_shows_the_users_line_the_diff_the_trap_and_what_ran(team):
    failing = change("fixes", "config = None", title="Give up")
    trap = change("traps", "config = {}", "fails = 'were lost'", title="Ignoring the file")
    write_entry(team, run=repro(extra='stand_in = "It imitates a loader."'), changes=failing + GOOD_FIX + trap)
    answer = explain(LOG, kb=team, python=sys.executable, fresh=True)
    lead, folded = to_markdown(answer).split("<details>")
    for expected in (
        "`train.py:12`",
        "Fix (verified):** Use double",
        "- config = json.loads(text)",
        "Does not work (tested)",
    ):
        assert expected in lead
    assert "Reproduced in a stand-in (CPU)" in lead
    assert "Give up" not in lead
    assert "Failed, so not offered:** Give up" in folded
    again = explain(LOG, kb=team, python=sys.executable)
    assert f"cached from {answer.matches[0].result.date}" in to_markdown(again)
    schema = json.loads((ROOT / "docs" / "schemas" / "answer.json").read_text())
    for each in (answer, explain(LOG, verify=False), explain("Hello.")):
        jsonschema.validate(to_json(each), schema)


@pytest.mark.parametrize(
    ("status", "own_versions", "verdict"),
    [
        ("passed", True, "unknown"),
        ("passed", False, "known"),
        ("not-reproduced", True, "known"),
        ("not-run", True, "known"),
    ],
)
def test_only_a_pass_on_the_reporters_versions_withdraws_a_match(team, status, own_versions, verdict):
    write_entry(team)
    result = Result(entry="single-quotes", status=status, on_reported_versions=own_versions)
    answer = with_results(explain(LOG, kb=team, verify=False), [result])
    assert answer.verdict == verdict
    assert "(verified)" not in to_markdown(answer)


def test_a_pass_on_one_of_several_possible_releases_withdraws_nothing():
    answer = explain((ROOT / "examples" / "pad-token.log").read_text(), verify=False)
    newest = {"transformers": answer.versions["transformers"].inferred[-1]}
    result = Result(entry="pad-token-missing", status="passed", on_reported_versions=True, versions=newest)
    assert with_results(answer, [result]).verdict == "known"
