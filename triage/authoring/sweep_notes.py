"""What a sweep's result means for its entry: whether it is a failure, and what to change."""

import re
from collections.abc import Iterator
from typing import Literal

from triage.authoring.sweep import Swept
from triage.kb.conditions import facts_of, search, within
from triage.report import read_text

_RELAYS = re.compile(r"^(__getattr__|_(wrapped_)?call_impl|_?inner(_fn?)?|\w*wrap\w*|decorate\w*|.*\..*)$")


def state_of(swept: Swept) -> Literal["passed", "failed", "absent", "skipped"]:
    """`absent` is a repro that does not fail on releases that its ranges leave out."""
    if swept.status == "not-run":
        return "skipped"
    if swept.as_written:
        return "passed"
    return "failed" if _in_range(swept) else "absent" if swept.status == "passed" else "skipped"


def notes_on(swept: Swept) -> Iterator[str]:
    entry = swept.entry
    if swept.status != "reproduced":
        yield swept.detail
    for number, fix in swept.fixes.items():
        if fix.status != "verified":
            yield f"fixes.{number} ({entry.fixes[number].title}) {fix.status}: {fix.detail}"
    affected = {
        name: within([swept.versions[name]], span) for name, span in entry.affects.items() if name in swept.versions
    }
    if swept.status == "passed" and len(entry.repros) == 1 and False not in affected.values():
        yield "affects: the bug is absent from these releases, so consider a range that leaves them out"
    if swept.status == "reproduced":
        if not _in_range(swept):
            yield "packages: it fails in the same way outside its range, which can be widened"
        frames = facts_of(read_text(swept.output), {}).frames
        if search(entry.frames, frames) is None and (pattern := raising_frame(swept.output)):
            yield f"frames: add '{pattern}'"


def raising_frame(output: str) -> str | None:
    """A pattern for the deepest library frame that is more than a relay, or else for what the script's line calls."""
    failure = read_text(output).failure
    frames = [frame for frame in failure.frames if frame.package != "python"] if failure else []
    frame = next((frame for frame in reversed(frames) if not _RELAYS.match(frame.function)), None)
    if frame is None:
        return None
    if frame.package:
        file = frame.module.rpartition("/")[2]
        file = r"modeling_\w+\.py" if "/models/" in frame.module and file.startswith("modeling_") else re.escape(file)
        return f"{file} in {re.sub(r'^__|__$', '_*', frame.function)}:"
    if imported := re.match(r"from (\w+)[\w.]* import", frame.code):
        return rf"from {imported[1]}\S* import"
    called = re.search(r"(\w+)\(", frame.code)
    return rf"{called[1]}\(" if called else None


def _in_range(swept: Swept) -> bool:
    return all(within([version], swept.repro.packages[name].range) for name, version in swept.versions.items())
