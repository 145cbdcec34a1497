"""Asking a model for the parts of an entry, from a solved thread or from a report and the evidence about it."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from triage.kb.conditions import wording
from triage.kb.schema import ScriptEdit
from triage.llm import guards
from triage.llm.model import Prompt, cut, field
from triage.llm.scripts import EDIT_FORM, edits_in, fenced
from triage.report import Failure

_RULES = f"""Turn an issue into a small script that crashes as the reporter's did, and the edit that fixes it.
The script has no network and no GPU. The library itself must raise the error. After `import tiny`,
`tiny.checkpoint()` is the folder of a tiny Llama model and tokenizer, `tiny.model()` and `tiny.tokenizer()` are those
objects, and `TrainingArguments(**tiny.quick())` trains two steps. The script ends with `def check():`, which is called
for you and asserts that the result is right. Reply in exactly this form, or with UNSOLVED if you see no fix:

TITLE: the bug in one line
CAUSE: why it happens, in two sentences
FIX: what to do, in one line
COST: what the fix costs
PROVES: what check() shows
PACKAGES: what the script imports, such as: torch, transformers==4.44.2
INSTALL: a version range that fixes it, such as transformers>=4.45, or none
```python
the script that crashes
```
{EDIT_FORM}"""
_PROSE = ("TITLE", "CAUSE", "FIX", "COST", "PROVES")
_FEEDBACK_BYTES = 2400


class Rejected(Exception):
    """What is wrong with a draft, in words for the model."""


@dataclass(frozen=True)
class ProposedEntry:
    title: str
    cause: str
    fix: str
    cost: str
    proves: str
    packages: tuple[str, ...]
    requirements: tuple[str, ...]
    script: str
    edits: tuple[ScriptEdit, ...]


def prompt(
    thread: str, failure: Failure, allowed: Collection[str], last: tuple[str, str] | None, evidence: str = ""
) -> Prompt:
    """`last` is the previous reply and what was wrong with it."""
    lines = [f"The error: {wording(failure)}", f"Allowed packages: {', '.join(sorted(allowed))}"]
    if last:
        reply, problem = (cut(text, _FEEDBACK_BYTES) for text in last)
        lines += ["Your last reply:", reply, "It was rejected:", problem, "Write the whole reply again, corrected."]
    return Prompt(_RULES, thread, "\n".join(lines), most_tokens=900, evidence=evidence)


def says_unsolved(reply: str) -> bool:
    return reply.strip("*`. ").upper() == "UNSOLVED"


def read(reply: str) -> ProposedEntry:
    prose = {name.lower(): field(reply, name)[:600] for name in _PROSE}
    if absent := [name.upper() for name, text in prose.items() if not text]:
        raise Rejected(f"The reply has no line for {', '.join(absent)}.")
    for problem in (problem for text in prose.values() for problem in guards.problems(text)):
        raise Rejected(problem)
    if prose["cost"].lower().rstrip(".") in ("none", "nothing", "n/a"):
        prose["cost"] = "None."  # Which no answer shows.
    script = next((block for block in fenced(reply) if "def check(" in block), None)
    if script is None:
        raise Rejected("The reply has no fenced script that defines check().")
    packages, requirements = (_listed(field(reply, name)) for name in ("PACKAGES", "INSTALL"))
    edits = tuple(edits_in(reply))
    if not (edits or requirements):
        raise Rejected("The reply has no fix: give a SEARCH and REPLACE edit, or a range under INSTALL.")
    if any(guards.runs_something(edit.after) for edit in edits):
        raise Rejected("The fix may not start a process or a download.")
    return ProposedEntry(**prose, packages=packages, requirements=requirements, script=script, edits=edits)


def _listed(text: str) -> tuple[str, ...]:
    """A comma before a comparison belongs to a range."""
    items = (item.strip(" `.") for item in re.split(r",(?! *[<>=!~])", text))
    return tuple(item for item in items if item and item.lower() != "none")
