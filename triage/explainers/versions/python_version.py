"""Code that needs a newer Python, or that uses what a newer Python removed."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from triage.answer import Finding, Fix
from triage.explainers.case import Case
from triage.explainers.versions import wording
from triage.packages import named
from triage.releases.api import causes
from triage.releases.askers import REMOTE_CODE
from triage.releases.pin import pin_for
from triage.report import Error


class _Change(NamedTuple):
    message: str
    what: str
    minor: int
    added: bool
    package: str = ""
    """What brings a removed module back."""


def _names(module: str, names: str, minor: int) -> _Change:
    pattern = rf"cannot import name '({names})' from '{module}'|module '{module}' has no attribute '({names})'"
    return _Change(pattern, f"`{module}.{{}}`", minor, added=True)


_TYPE = r"'(?:type|NoneType|_?\w*Meta|_\w*GenericAlias|types\.GenericAlias)'"
_CHANGES = (
    _Change(rf"operand type\(s\) for \|: {_TYPE} and {_TYPE}", "the `X | Y` form of a type", 10, True),
    _Change(r"^'(?:type|ABCMeta)' object is not subscriptable", "a type written as `list[int]`", 9, True),
    _Change(r"'str' object has no attribute '(removeprefix|removesuffix)'", "`str.{}`", 9, True),
    _Change(r"^zip\(\) takes no keyword arguments", "`zip(strict=)`", 10, True),
    _Change(
        r"^(?:dataclass|field)\(\) got an unexpected keyword argument '(slots|kw_only)'", "a dataclass's `{}`", 10, True
    ),
    _Change(r"No module named '(zoneinfo|graphlib)'", "`{}`", 9, True),
    _Change(r"No module named '(tomllib)'", "`{}`", 11, True),
    _names("typing", "Annotated", 9),
    _names("functools", "cache", 9),
    _names("argparse", "BooleanOptionalAction", 9),
    _names("typing", "TypeAlias|ParamSpec|TypeGuard|Concatenate", 10),
    _names("types", "NoneType|UnionType|EllipsisType", 10),
    _names("itertools", "pairwise", 10),
    _names("typing", "Self|Unpack|Never|NotRequired|Required|LiteralString|TypeVarTuple|assert_never", 11),
    _names("enum", "StrEnum", 11),
    _names("datetime", "UTC", 11),
    _names("typing", "override", 12),
    _names("itertools", "batched", 12),
    _names("collections", "Mapping|MutableMapping|Iterable|Sequence|Callable|MutableSet", 10)._replace(added=False),
    _names("inspect", "getargspec|formatargspec", 11)._replace(added=False),
    _names("pkgutil", "ImpImporter", 12)._replace(added=False),
    _Change(r"mutable default <class '[\w.]+\.\w+'> for field", "a dataclass instance as a field's default", 11, False),
    _Change(r"No module named '(distutils)'", "`{}`", 12, False, "setuptools"),
    _Change(r"No module named '(imp)'", "`{}`", 12, False),
    _Change(r"No module named '(?:py)?(audioop)'", "`{}`", 13, False, "audioop-lts"),
    _Change(r"No module named '(cgi)'", "`{}`", 13, False, "legacy-cgi"),
    _Change(r"No module named '(imghdr|pipes|lib2to3)'", "`{}`", 13, False),
)
_GATE = re.compile(r"operand|subscriptable|attribute|keyword|No module|import name|mutable default")
_COMPILE = re.compile(
    r"(?:Dynamo|torch\.compile) is not supported on Python 3\.(\d+)|Python 3\.(11)\+ not yet supported"
)
_ABOVE_A_CARET = re.compile(r"(?m)^(.{1,500})\n {0,500}\^+$")
_OPEN_FIELD = re.compile(r"""\bf["'].*(?<!\{)\{\s*$""")
_SAME_QUOTES = re.compile(r"""\bf(["'])(?:(?!\1).)*\{[^{}]*[\[(]\1[^{}]*\1[\])][^{}]*\}""")
_COMPILES_FROM = {"11": "2.1", "12": "2.4", "13": "2.6", "14": "2.10"}


def explain(case: Case) -> Iterator[Finding]:
    for error in causes(case.failure.errors):
        message = error.message[:500]
        if error.type == "SyntaxError" and (form := _f_string(error, case.report.text)):
            yield from _finding(_Change("", form, 12, added=True), form, error, case)
            return
        if "Python 3" in message and (found := _COMPILE.search(message)):
            yield from _compile(found[1] or found[2])
        for change in _CHANGES if _GATE.search(message) else ():
            if found := re.search(change.message, message):
                word = next(filter(None, found.groups()), "")
                yield from _finding(change, change.what.format(word), error, case)
                return


def _f_string(error: Error, text: str) -> str:
    """What Python 3.12 first allowed in an f-string's field, if the failing line has it."""
    if "f-string expression part cannot include a backslash" in error.message:
        return "a backslash inside an f-string's field"
    shown = error.frames[-1].code if error.frames else "".join(_ABOVE_A_CARET.findall(text[:20_000])[:1])
    if re.match(r"unterminated string literal|EOL while", error.message) and _OPEN_FIELD.search(shown[:500]):
        return "a line break inside an f-string's field"
    if re.match(r"f-string: (?:unmatched|expecting '\}')", error.message) and _SAME_QUOTES.search(shown[:500]):
        return "an f-string's own quotation marks inside its field"
    return ""


def _compile(minor: str) -> Iterator[Finding]:
    if torch := _COMPILES_FROM.get(minor):
        upgrade = Fix(
            f"Upgrade torch to {torch} or later",
            requirements=(f"torch>={torch}",),
            cost="Reinstall what was compiled against torch.",
        )
        cause = f"`torch.compile` supports Python 3.{minor} from torch {torch}."
        fixes = (upgrade, Fix(f"Use Python 3.{int(minor) - 1}", workaround=True))
        yield Finding("python:torch-compile", f"Your torch is too old for Python 3.{minor}", cause, fixes=fixes)


def _finding(change: _Change, what: str, error: Error, case: Case) -> Iterator[Finding]:
    installed = case.installed
    running = re.match(r"3\.(\d+)", installed.python or "")
    if running and (int(running[1]) >= change.minor) == change.added:
        return
    frame = next((frame for frame in reversed(error.frames) if frame.package != "python"), None)
    package = frame.package if frame else None
    # In the reporter's own line this may be a slip, such as `list[0]`, unless Python is known to be old.
    if "subscriptable" in change.message and not (running or package):
        return
    who = wording.library(package, installed) if package else "the code"
    python = f"Python 3.{running[1]}" if running else "Your Python"
    if change.added:
        title = f"{python} is too old for {who}"
        cause = f"{wording.opening(who)} uses {what}, which needs Python 3.{change.minor} or later."
        fixes = [
            Fix(
                f"Create the environment again with Python 3.{max(change.minor, 11)}",
                cost="Install every package again.",
            )
        ]
        if "f-string" in what:
            fixes.insert(0, Fix("Compute that value on a line of its own, and put only its name in the f-string"))
        index = installed.index(package) if running else None
        if index and installed.python and installed.releases(index) & ~index.running_on(installed.python):
            pin = pin_for(index, index.running_on(installed.python), installed)
            fixes += [wording.pin_fix(pin)] if pin else []
    else:
        title = f"{python} is too new for {who}"
        cause = f"{wording.opening(who)} uses {what}, which Python has not allowed since 3.{change.minor}."
        fixes = (
            [Fix(f"Install {change.package}, which provides it", requirements=(change.package,))]
            if change.package
            else []
        )
        if package and package != REMOTE_CODE and (named(package) or not fixes):
            fixes.append(wording.upgrade_fix(package))
        elif change.what.startswith("`collections"):
            fixes.append(Fix("Import it from `collections.abc`"))
        elif "dataclass" in change.what:
            fixes.append(Fix("Write the default as `field(default_factory=TheClass)`"))
        fixes.append(Fix(f"Use Python 3.{change.minor - 1}", workaround=True, cost="Install every package again."))
    yield Finding(f"python:3.{change.minor}", title, cause, fixes=tuple(fixes))
