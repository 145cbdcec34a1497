"""IPython, Jupyter, Colab, Databricks and VS Code: a location, then numbered source lines with an arrow at one."""

import re
from collections.abc import Iterator

from triage.report.clean.lines import Line
from triage.report.parse.syntax import frame_text

_FUNCTION = r"(?P<function><[^<>]{1,40}>|[\w.<>]{1,200}+)"
_LOCATIONS = (
    re.compile(rf"\s*+File:? (?P<path>[^\"\s].{{0,600}}?):(?P<line>\d{{1,9}})(?:,? in {_FUNCTION}.*|,? in|,|)$"),
    re.compile(
        rf"\s*+(?P<path>(?:Cell|Input) In ?\[[\d ]{{0,9}}\])(?:, line (?P<line>\d{{1,9}}))?(?:, in ?{_FUNCTION}?.*)?$"
    ),
    re.compile(r"\s*+(?:File )?(?P<path><command-\d{1,30}>), line (?P<line>\d{1,9})$"),
    re.compile(r"(?P<path>.{1,400}\.ipynb Cell \d{1,5}) (?:line \d|in ).*"),
    re.compile(
        r"\s*+(?P<path><[\w-]{1,60}>|(?:[~/.]|[A-Za-z]:\\).{0,600}?\.pyx?|\S{1,600}\.pyx?)"
        rf" in(?: {_FUNCTION}(?:\(.*)?| ?\(\))?$"
    ),
)
# Colab's button for the frames that it folds away can run into the next location.
_HIDDEN_FRAMES = re.compile(r"^\s*+\d{1,4} frames ?(?=[/<])")
_ARROW = re.compile(r"\s*+-{0,8}> ?\[?(\d{1,9})\]?(?: (.*)|$)")
_SOURCE = re.compile(r"\s*+(?:\[?\d{1,9}\]?(?: |$)|\(\.\.\.\)|\[\.\.\. skipping )")
_NUMBERED = re.compile(r"\s*+(?:-{0,8}> ?)?\[?(\d{1,9})\]?(?: (.*)|$)")
_MOST_CONTEXT = 60
_SIGN = re.compile(r"-> ?\[?\d|call last\)(?!:)|Cell In|Input In|File [~/A-Za-z]|\.py in ")


def is_in(text: str) -> bool:
    return bool(_SIGN.search(text))


def rewrite(lines: list[Line]) -> Iterator[Line]:
    location: tuple[Line, dict[str, str | None]] | None = None
    source: list[str] = []
    in_source = False
    for line in lines:
        arrow = _ARROW.match(line.text)
        if (arrow and (location or line.text.lstrip().startswith("-"))) or (
            in_source and (not line.text or _SOURCE.match(line.text))
        ):
            source.append(line.text)
            in_source = True
            continue
        if location:
            yield from _frame(*location, source)
        found = _location(line.text)
        location, source, in_source = (line, found) if found else None, [], bool(found)
        if not found:
            yield line
    if location:
        yield from _frame(*location, source)


def _location(text: str) -> dict[str, str | None] | None:
    if " in" not in text and "File" not in text and " In" not in text and "Cell" not in text:
        return None
    text = _HIDDEN_FRAMES.sub("", text)
    matches = (pattern.match(text) for pattern in _LOCATIONS)
    return next((match.groupdict() for match in matches if match), None)


def _own_source(code: str, number: int, *, flattened: bool) -> str:
    """In a paste without newlines, the numbers of the next lines show where this one ends."""
    return f"{code} ".partition(f" {number + 1} ")[0].strip() if flattened else code.strip()


def _frame(line: Line, location: dict[str, str | None], source: list[str]) -> Iterator[Line]:
    arrow = next(filter(None, map(_ARROW.match, source)), None)
    if arrow and (arrow[2] or "").startswith("'Could not get source"):  # As under `%%time`.
        source, arrow = [], _ARROW.match(arrow.string[: arrow.end(1)])
    numbered = () if line.flattened else filter(None, map(_NUMBERED.match, source[:_MOST_CONTEXT]))
    context = tuple((int(match[1]), match[2] or "") for match in numbered)
    # IPython 8 qualifies the function with its class, and CPython does not.
    function = location.get("function") or ""
    function = "" if function.startswith("<cell line") else function.rpartition(".")[2]
    number = location.get("line") or (arrow[1] if arrow else None)
    yield line.saying(frame_text(location["path"] or "", number, function))._replace(context=context)
    if arrow and arrow[2]:
        yield line.saying(f"    {_own_source(arrow[2], int(arrow[1]), flattened=line.flattened)}")
