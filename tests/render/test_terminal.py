import io
import json

import pytest
from rich.console import Console

from tests.support import HEAD, LOG, ROOT, write_entry
from triage import explain
from triage.answer import Location
from triage.render import json as json_answer
from triage.render import terminal
from triage.render.blocks import Excerpt


def shown(show, subject, width=110, **options):
    screen = io.StringIO()
    show(subject, Console(file=screen, width=width), **options)
    return screen.getvalue().splitlines()


def test_the_readmes_example_is_read_at_a_glance():
    answer = explain((ROOT / "examples" / "pad-token.log").read_text(), verify=False)
    lines = shown(terminal.show_answer, answer)
    assert len(lines) <= 20
    assert lines[0] == "Your tokenizer has no padding token [pad-token-missing]"
    assert lines[1].endswith("classify.py:10")
    assert lines[2].startswith("10 | batch = tokenizer(")
    assert "\n".join(lines).lower().count("not run") == 1
    assert "Sources:" not in lines
    assert "Sources:" in shown(terminal.show_answer, answer, verbose=True)


def test_two_causes_are_two_blocks_each_with_its_fix(team):
    for name in ("first", "second"):
        write_entry(team, name)
    blocks = "\n".join(shown(terminal.show_answer, explain(LOG, kb=team, verify=False))).split("\n\n")
    assert [block[:2] for block in blocks] == ["Th", "1.", "2."]
    assert all("Fix: Use double quotes. For example:" in block for block in blocks[1:])


@pytest.mark.parametrize("verbose", [False, True])
def test_each_cause_has_its_own_check_above_what_it_means(team, verbose):
    for name in ("first", "second"):
        question = f'[question]\nask = "Is it {name}?"\nmeans = "It prints {name}."\ncheck = "print({name})"\n'
        write_entry(team, name, head=HEAD + question)
    text = "\n".join(shown(terminal.show_answer, explain(LOG, kb=team, verify=False), verbose=verbose))
    for name in ("first", "second"):
        assert f"[{name}]\nIs it {name}?\n    print({name})\nIt prints {name}." in text


def test_verbose_keeps_the_layout_and_adds_the_rest():
    answer = explain((ROOT / "examples" / "pad-token.log").read_text(), verify=False)
    short, full = (shown(terminal.show_answer, answer, verbose=verbose) for verbose in (False, True))
    assert full[:4] == short[:4] and full[4].strip().startswith("ValueError")
    assert sum(line.startswith(("Fix", "Or")) for line in full) == len(answer.matches[0].fixes)


def test_the_end_of_an_error_is_shown_on_a_narrow_terminal():
    error = "TypeError: DPOConfig.__init__() got an unexpected keyword argument 'warmup_ratio'"
    lines = shown(terminal.show_blocks, [Excerpt(Location("train.py", 41, "f()"), error)], width=80)
    assert lines[-1] == "     'warmup_ratio'"


def test_a_rule_parts_the_answer_from_a_jobs_output():
    lines = shown(terminal.show_answer, explain(LOG, verify=False), after_output=True)
    assert lines[1].startswith("triage ───")


@pytest.mark.parametrize("before", ["x = ", "名前 = ", "\tx = ", "x = " + "1 + " * 60])
def test_the_caret_stands_under_the_word(before):
    location = Location("train.py", 7, f"{before}modle(batch)", columns=(len(before), len(before) + 5))
    _, code, carets = shown(terminal.show_blocks, [Excerpt(location)], width=60)
    wide = sum(character > "\u3000" for character in code)
    assert (carets.index("^"), carets.count("^")) == (code.index("modle") + wide, 5)


@pytest.mark.parametrize(("library", "asked"), [("", False), ("/venv/lib/python3.11/site-packages/acme/", True)])
def test_versions_are_asked_for_only_when_they_could_matter(library, asked):
    log = f'Traceback (most recent call last):\n  File "{library}a.py", line 1, in f\n    g()\nStallError: no luck\n'
    assert ("versions" in explain(log, verify=False).missing) == asked


def test_the_published_schema_is_the_one_that_the_types_give():
    assert json.loads((ROOT / "docs" / "schemas" / "answer.json").read_text()) == json_answer.schema()


def test_generated_code_is_not_shown_as_the_users_line():
    frames = [("/srv/train.py", "model(batch)"), ("/tmp/torchinductor_root/52/c52n.py", "buf0 = empty(8)")]
    log = "".join(f'  File "{path}", line 3, in call\n    {code}\n' for path, code in frames)
    answer = explain(f"Traceback (most recent call last):\n{log}StallError: no luck\n", verify=False)
    assert answer.location.code == "model(batch)"
