"""User names, which are learnt from home folders."""

import re
from collections.abc import Sequence

from triage.packages import WELL_KNOWN

_HOME = re.compile(
    r"(/(?:home\d{0,2}|homes(?:/[a-z](?=/))?|Users)/|(?<![\w.])/users/)([^\s/\\\"'`:,;()<>\[\]|]{1,64}+)"
    r"|(:(?:\\{1,4})[Uu]sers\\{1,4})([^\n/\\\"`:,;()<>|]{1,64}+(?=\\)|[^\s/\\\"'`:,;()<>|]{1,64}+)"
)
_SPACED_HOME = re.compile(r"(:/Users/)[\w.-]{1,32}+(?: [\w.-]{1,32}+){1,3}(?=/)")
_NOT_NAMES = {"user", "users", "home", "data", "models", "lib", "local", "src", "work", "conda", "python", *WELL_KNOWN}
_MOST_NAMES = 8


def home_names(text: str) -> tuple[str, ...]:
    if not _may_hold_a_home(text):
        return ()
    names = dict.fromkeys(match[2] or match[4] for match in _HOME.finditer(_SPACED_HOME.sub(r"\1user", text)))
    return tuple(name for name in names if len(name) > 2 and name.lower() not in _NOT_NAMES)[:_MOST_NAMES]


def hide_homes(text: str, known: Sequence[str] = ()) -> str:
    names = dict.fromkeys((*known, *home_names(text)))
    if _may_hold_a_home(text):
        text = _HOME.sub(lambda match: f"{match[1] or match[3]}user", _SPACED_HOME.sub(r"\1user", text))
    for name in (re.escape(name) for name in names if name in text):
        # The same name turns up in scratch folders and shell prompts. Deeper in a path it may be a module's name.
        text = re.sub(rf"((?<![\w./-])(?:/[\w.-]{{1,40}}+){{1,3}}?/){name}(?![\w.-])", r"\1user", text)
        text = re.sub(rf"(?<![\w-]){name}(?=@)", "user", text)
    return text


def _may_hold_a_home(text: str) -> bool:
    return "/home" in text or "Users" in text or "users" in text
