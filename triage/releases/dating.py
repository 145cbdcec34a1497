"""Date a traceback: find the releases in which every frame names a line that could have raised."""

import re
from collections.abc import Sequence

from triage.releases.index import PackageIndex, SourceFile, bits
from triage.releases.lines import SourceLine, code_hash, line_at
from triage.report.model import Frame

_PYTHON_IN_PATH = re.compile(r"[/\\]python(3)\.?(\d{1,2})[/\\]", re.IGNORECASE)
# Interleaved ranks can put a stray line under a frame, so a few quotes may differ if most agree.
_QUOTES_PER_STRAY = 4
# A quote's hash has 94 values, so among many variants of a file a lone frame would find one by chance.
_VARIANTS_FOR_ONE_FRAME = 8
_FRAMES_WITHOUT_QUOTES = 3
_MOST_FRAMES = 200


def date(frames: Sequence[Frame], index: PackageIndex) -> int:
    """The releases that fit one package's frames. None does for an edited copy, or if chance could explain the fit."""
    frames = [frame for frame in dict.fromkeys(frames) if frame.line][-_MOST_FRAMES:]
    python = python_of(frames)
    fitting = index.running_on(python) if python else index.everything
    blames_arguments = fitting & index.running_on("3.7") if python in (None, "3.6", "3.7") else 0
    quotes = []
    for frame in frames:
        file = index.file(frame.module) or index.unmangled(frame.module)
        fitting, quoted = _fit(frame, file, fitting, blames_arguments) if file else (0, 0)
        if not fitting:
            return 0
        if file and len(frames) == 1 and _variants_in(file, fitting) > _VARIANTS_FOR_ONE_FRAME:
            return 0
        if frame.code:
            quotes.append(quoted)
    if not quotes:
        return fitting if len(frames) >= _FRAMES_WITHOUT_QUOTES else 0
    agreeing = {position: sum(quoted >> position & 1 for quoted in quotes) for position in bits(fitting)}
    best = max(agreeing.values())
    if (len(quotes) - best) * _QUOTES_PER_STRAY > len(quotes):
        return 0
    return sum(1 << position for position, count in agreeing.items() if count == best)


def python_of(frames: Sequence[Frame]) -> str | None:
    """The Python version that the frames' paths show."""
    found = next(filter(None, (_PYTHON_IN_PATH.search(frame.path) for frame in frames)), None)
    return ".".join(found.groups()) if found else None


def _fit(frame: Frame, file: SourceFile, among: int, blames_arguments: int) -> tuple[int, int]:
    """The releases in which the frame's line and function fit, and those in which its quoted code does too."""
    fitting = quoted = 0
    hashed = code_hash(frame.code) if frame.code else None
    for releases, layout in zip(file.variants, file.layouts, strict=True):
        if not releases & among:
            continue
        if not layout:
            fitting, quoted = fitting | releases, quoted | releases
            continue
        line = line_at(layout, frame.line or 0)
        if line is None or not _same_function(frame.function, line):
            continue
        if line.code_hash == hashed:
            fitting, quoted = fitting | releases, quoted | releases
        else:
            fitting |= releases & blames_arguments if line.continues else releases
    return fitting & among, quoted


def _variants_in(file: SourceFile, releases: int) -> int:
    return sum(1 for variant in file.variants if variant & releases)


def _same_function(function: str, line: SourceLine) -> bool:
    name = function.partition("(")[0].rpartition(".")[2]
    # Markdown swallows `<module>` whole, and a lambda or comprehension can lie in any function.
    if not name or (name.startswith("<") and name != "<module>"):
        return True
    return name.replace("_", "").strip("*") == line.owner.replace("_", "")
