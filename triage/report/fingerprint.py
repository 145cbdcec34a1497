"""What stays the same when one crash happens on another machine, in another folder, with other numbers."""

import hashlib
import re
from functools import lru_cache

from triage.report.model import Error

_VARYING = (
    (re.compile(r"(?:[A-Za-z]:\\|~?[\w.-]{0,200}+/)[^\s'\"),]*+"), "PATH"),
    (re.compile(r"\b(?:0x[0-9a-f]++|[0-9a-f-]{12,}+)\b"), "0"),
    (re.compile(r"\d++(?:\.\d++)*+(?:e[-+]?\d++)?(?: ?(?:[KMGT]i?B|bytes))?"), "0"),
    (re.compile(r"0(?:, ?0)++"), "0"),
    (re.compile(r"[\W_]++"), " "),
)
# What follows these differs between runs or releases.
_VARYING_TAIL = re.compile(r"(?<=out of memory)|\. Did you mean|\(Request ID")
_WORDS = 24
_SAME_AS = {"SlurmCancelled": "SIGTERM"}
"""Stored indexes know a cancellation by the signal that it sends."""


def gist(error: Error) -> str:
    """The start of the message, without paths, numbers and punctuation."""
    if error.type.startswith(("SIG", "Slurm", "NCCLTimeout", "KernelDied")):
        return ""
    text = error.message[:1000].partition("\n")[0]
    return _plain_words(text.partition("error: ")[2] if error.type == "UsageError" else text)


@lru_cache(maxsize=1024)
def _plain_words(text: str) -> str:
    text = _VARYING_TAIL.split(text, maxsplit=1)[0]
    for pattern, replacement in _VARYING:
        text = pattern.sub(replacement, text)
    return " ".join(text.lower().split()[:_WORDS])


def fingerprint(error: Error) -> str:
    libraries = [frame for frame in error.frames if frame.package not in (None, "python")]
    frame = next(reversed(libraries or error.frames), None)
    # Markdown eats underscores and `<module>`, and a reporter's file names are not part of the crash.
    place = re.sub(r"_|<\w+>", "", f"{frame.module} {frame.function}") if frame else ""
    name = _SAME_AS.get(error.type, error.type)
    return hashlib.sha256(f"{name}\n{gist(error)}\n{place}".encode()).hexdigest()[:12]
