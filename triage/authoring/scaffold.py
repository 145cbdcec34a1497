"""The first draft of an entry, from a log."""

import json
import re
from pathlib import Path

from triage.answer import Answer
from triage.authoring.lint import UNWRITTEN
from triage.errors import TriageError
from triage.files import write_atomically
from triage.kb.conditions import plain
from triage.kb.load import ENTRY_FILE, ID_PATTERN
from triage.packages import CORE
from triage.report import Failure

_ENTRY = """format = 1
title = "{todo}: the bug in one line"
cause = "{todo}: why it happens, in two or three plain sentences."
sources = []

{evidence}
[[repros]]
device = "either"
proves = "{todo}: what check() shows, such as: it trains and the loss is finite"

[repros.packages]
{packages}

[[fixes]]
title = "{todo}: what to do"
cost = "{todo}: what it costs"
edits = [{{ before = "result = None", after = "result = 1" }}]
"""
_EVIDENCE = """[[signs]]
weight = "likely"
{sign}

[[examples]]
text = {example}

[[examples]]
expect = "no-match"
text = "{kind}: a like error with another cause"
"""
_REPRO = """# {todo}: make the real library raise {kind}. `import tiny` gives tiny models and tokenizers.
result = None


def check():
    assert result is not None
"""


def scaffold(answer: Answer, root: Path, entry_id: str | None) -> Path:
    failure = answer.failure
    if failure is None:
        raise TriageError(f"{answer.source}: no crash found, so there is nothing to start an entry from")
    folder = new_folder(root, entry_id, failure)
    fields = {"todo": UNWRITTEN, "kind": failure.type or "RuntimeError"}
    entry = _ENTRY.format(**fields, evidence=evidence_toml(failure), packages=_packages(answer, failure))
    write_atomically(folder / "repro.py", _REPRO.format(**fields))
    write_atomically(folder / ENTRY_FILE, entry)
    return folder


def default_id(failure: Failure) -> str:
    return "-".join(re.findall("[a-z]+", (failure.message or failure.type).lower())[:5]) or "new-entry"


def new_folder(root: Path, entry_id: str | None, failure: Failure) -> Path:
    entry_id = entry_id or default_id(failure)
    if not re.fullmatch(ID_PATTERN, entry_id):
        raise TriageError(f"{entry_id!r}: an id is lower-case words joined by hyphens")
    folder = root / entry_id
    if folder.exists():
        raise TriageError(f"{folder} exists already; choose another name with --id")
    return folder


def evidence_toml(failure: Failure) -> str:
    """A sign that this failure shows, and an example of each kind."""
    return _EVIDENCE.format(sign=_sign(failure), example=_example(failure), kind=failure.type or "RuntimeError")


def _sign(failure: Failure) -> str:
    """The message's first words, with any number in place of each of its numbers."""
    opening = " ".join(plain(failure.message).split()[:12])
    pattern = re.sub(r"\d+", r"\\d+", re.sub(r"[\\.^$*+?()\[\]{}|]", r"\\\g<0>", opening))
    fields = {"type": failure.type, "message": pattern}
    return "\n".join(f"{name} = {toml_string(value)}" for name, value in fields.items() if value)


def _example(failure: Failure) -> str:
    lines = ["Traceback (most recent call last):"]
    for frame in failure.frames[-3:]:
        path = f"site-packages/{frame.module}" if frame.module else "train.py"
        lines += [f'  File "{path}", line {frame.line or 1}, in {frame.function or "<module>"}', f"    {frame.code}"]
    return toml_string("\n".join([*lines, f"{failure.type}: {failure.message}", ""]))


def _packages(answer: Answer, failure: Failure) -> str:
    in_frames = {frame.package for error in failure.errors for frame in error.frames}
    lines = ["torch = {}"]
    for name in (name for name in CORE if name != "torch"):
        releases = answer.versions[name].candidates if name in answer.versions else ()
        if name in in_frames:
            default = re.match(r"[\d.]*\d", releases[-1]) if releases else None
            lines.append(f'{name} = {{ default = "{default[0]}" }}' if default else f"{name} = {{}}")
    return "\n".join(lines)


def toml_string(text: str) -> str:
    """A TOML string, literal where it can be so that backslashes stay readable."""
    if "'''" in text or text.endswith("'"):
        return json.dumps(text, ensure_ascii=False)
    if "\n" in text:
        return f"'''\n{text}'''"
    return f"'''{text}'''" if "'" in text else f"'{text}'"
