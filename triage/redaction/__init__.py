"""Makes reported text safe to keep and show: no secrets, no home-folder names, no terminal control."""

import re
from collections.abc import Sequence

from triage.redaction.homes import hide_homes, home_names
from triage.redaction.labels import redact_labelled
from triage.redaction.tokens import REDACTED, redact_tokens

__all__ = ["REDACTED", "home_names", "printable", "redact", "redact_secrets"]

_ESCAPE = re.compile(
    r"\x1b(?:\[[0-?]{0,64}+[ -/]{0,4}+[@-~]|[\]PX^_][^\x07\x1b\n]{0,2048}+(?:\x07|\x1b\\)|[ -/]{0,2}+[0-~])"
    r"|\x9b[0-?]{0,64}+[@-~]"
)
_CONTROL = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ud800-\udfff\ufeff"
    "\ufff9-\ufffb\U000e0000-\U000e007f]"
)


def printable(text: str) -> str:
    """Drop terminal escapes, and control and bidirectional characters. Newlines and tabs stay."""
    return _CONTROL.sub("", _ESCAPE.sub("", text))


def redact_secrets(text: str) -> str:
    """Replace tokens and passwords with `[redacted]`."""
    return redact_labelled(redact_tokens(text))


def redact(text: str, names: Sequence[str] = ()) -> str:
    """Redact secrets, and replace the names of home folders with `user`.

    For a piece of a longer text, `names` are that text's `home_names`.
    """
    return hide_homes(redact_secrets(text), names)
