"""The reporter's own `raise`. Its message is already in the log, so an answer needs more than that."""

import ast
import re

from triage.answer import Finding
from triage.explainers.general import edits, paths
from triage.explainers.general.crash import Crash
from triage.explainers.general.own_checks import is_theirs, own_check, strings_in
from triage.explainers.general.rules import Rules
from triage.explainers.general.words import either, listed, nearest
from triage.quoting import quoted

rules = Rules("own-code")
explain = rules.explain
UNKNOWN = re.compile(
    r"(?i)\b(?:unknown|unsupported|unrecogni[sz]ed|invalid|not (?:yet )?(?:supported|implemented|recogni[sz]ed))\b"
    r"|不支持|未知"
)
_ABSENT = re.compile(r"(?i)not found|(?:not|n't) exist|(?:not|n't) find|no such|missing|不存在")
_PATH = re.compile(r"(?<![\w:/.~-])[\w.~-]*+(?:/[\w.=@+-]++)++/?")
_NOTHING = re.compile(
    r"(?i)^no (?:\w+ ){0,3}(?:files?|images?|samples?|examples?|data|videos?) (?:\w+ )?(?:found|loaded)"
)


def _is_raise(crash: Crash) -> bool:
    chained = any(error.frames and error.type != "ChildFailedError" for error in crash.case.failure.chain)
    return is_theirs(crash) and bool(re.match(r"raise [A-Z]", crash.code)) and not chained


def formatted(crash: Crash) -> tuple[str, str]:
    """The one expression that the `raise` puts into its message, and the value that it had."""
    text = crash.line.one(ast.JoinedStr)
    fields = [node for node in text.values if isinstance(node, ast.FormattedValue)] if text else []
    if not text or len(fields) != 1:
        return "", ""
    parts = (str(node.value) if isinstance(node, ast.Constant) else "\0" for node in text.values)
    before, _, after = "".join(parts).partition("\0")
    line = crash.message.partition("\n")[0]
    if not (line.startswith(before) and line.endswith(after)):
        return "", ""
    return ast.unparse(fields[0].value), line[len(before) : len(line) - len(after)].strip("'\"")


def _options(crash: Crash, name: str) -> tuple[str, list[str]]:
    """What the `if` chain around the `raise` compares, and the strings that it compares it with."""
    for node in crash.source.all(ast.If):
        tests, last = [node.test], node
        while len(last.orelse) == 1 and isinstance(last.orelse[0], ast.If):
            last = last.orelse[0]
            tests.append(last.test)
        raises = (item for item in last.orelse if _is_this_raise(crash, item))
        compared = [
            test for test in tests if isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.Eq | ast.In)
        ]
        subjects = {ast.unparse(test.left) for test in compared}
        if any(raises) and len(compared) == len(tests) and len(subjects) == 1:
            return subjects.pop(), [value for test in compared for value in strings_in(test.comparators[0])]
    return name, []


@rules.on()
def unknown_option(crash: Crash) -> Finding | None:
    if not _is_raise(crash) or not crash.frame:
        return None
    shown, value = formatted(crash)
    name, options = _options(crash, shown)
    value = value if name == shown else ""
    if not options and not (re.fullmatch(r"[\w./+-]{1,80}", value) and UNKNOWN.search(crash.message)):
        return None
    near = nearest(value, options, 0.7) if value else ""
    function = quoted(crash.frame.function) if crash.frame.function.isidentifier() else "the script"
    unset = value == "None"
    return crash.says(
        f"{quoted(name)} is {either(value, 'a value')}, for which {function} has no branch",
        f"It accepts only {listed(options, 10)}."
        if options
        else f"""This is the project's own check. {"The setting was never given." * unset} The supported values are in
        the `if` branches just above this `raise`, and must be spelled exactly.""",
        edits.renamed(crash, value, near) if near else None,
        f"Set {quoted(name)} to one of the supported values, or add a branch for this one",
        general=not options,
    )


@rules.on()
def missing_path(crash: Crash) -> Finding | None:
    message = crash.message[:500]
    if not _is_raise(crash):
        return None
    if _NOTHING.search(message):
        return crash.says(
            "The code found no data to load",
            """Its folder is empty or missing, is relative to another working directory, or holds files with other
            names or extensions than the code looks for.""",
            "List that folder from where the job starts, and compare it with the pattern in the code",
            general=True,
        )
    found = _PATH.findall(message) if _ABSENT.search(message) else []
    is_about_it = crash.type == "FileNotFoundError" or re.search(r"(?i)\b(?:file|path|dir\w*|folder)\b", message)
    return paths.not_found(crash, found[0].rstrip(".")) if len(found) == 1 and is_about_it else None


@rules.on()
def raised(crash: Crash) -> Finding | None:
    if not _is_raise(crash) or not crash.frame:
        return None
    if guard := _guard(crash):
        return crash.says(
            f"The code's own check stopped the run, because {quoted(guard, 100)} is true",
            "That is the condition of the `if` around this `raise`.",
            "Change the setting or the data that it tests",
            general=True,
        )
    if re.fullmatch(r"raise NotImplementedError(?:\(\))?", crash.code) and crash.frame.function.isidentifier():
        return crash.says(
            f"{quoted(crash.frame.function)} is not implemented for this case",
            "A setting has a value with no branch there, or it is a base class's method that the subclass must define.",
            "Choose an option that it implements, or implement this one",
            general=True,
        )
    return own_check(crash, "raise", "The condition just above it shows what to change.")


def _guard(crash: Crash) -> str:
    """The condition of the `if` that the `raise` stands in."""
    guards = (node for node in crash.source.all(ast.If) if any(_is_this_raise(crash, item) for item in node.body))
    return next((crash.source.text(node.test) for node in guards), "")


def _is_this_raise(crash: Crash, node: ast.stmt) -> bool:
    is_there = crash.frame is not None and node.lineno == crash.frame.line
    return is_there and isinstance(node, ast.Raise) and crash.code[:20] in crash.source.text(node)
