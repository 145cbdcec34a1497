"""Brings an error within the reader's limits."""

from triage.report import limits
from triage.report.model import Error

_SHORTEST_LINE = 2_000


def without_middle(line: str, size: int) -> str:
    half = size // 2 - 2
    return line if len(line) <= size else f"{line[:half]} … {line[-half:]}"


def within_limits(error: Error, notes: list[str]) -> Error:
    most_lines, most_chars = limits.of_message(error.message)
    message = _shortened(error.message.split("\n")[:most_lines], most_chars)
    if message != error.message:
        notes.append(f"A message was cut to {most_lines:,} lines or {most_chars:,} characters.")
    frames = error.frames
    if len(frames) > limits.FRAMES:
        notes.append(f"A traceback of more than {limits.FRAMES} frames lost its middle.")
        frames = frames[: limits.FRAMES // 2] + frames[-limits.FRAMES // 2 :]
    return Error(error.type, message, frames)


def _shortened(lines: list[str], size: int) -> str:
    """The longest lines lose their middle, so that one of them cannot push out those that follow."""
    room = size - len(lines) + 1
    for done, length in enumerate(sorted(map(len, lines))):
        share = room // (len(lines) - done)
        if length > share:
            return "\n".join(without_middle(line, max(share, _SHORTEST_LINE)) for line in lines)[:size]
        room -= length
    return "\n".join(lines)
