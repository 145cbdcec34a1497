"""The reporter's own `raise` or `assert`, and code that Python cannot parse."""

import ast
import re

from triage.answer import Finding
from triage.explainers.general.crash import Crash, is_own, place
from triage.explainers.general.rules import Rules
from triage.packages import WELL_KNOWN
from triage.quoting import quoted

rules = Rules("own-code")
explain = rules.explain

_SYNTAX = (
    ("forgot a comma", "A comma is probably missing after this item, before the next one", "Add the comma"),
    ("never closed", "A bracket that opens here is never closed", "Close it"),
    ("unmatched", "A closing bracket or a quote has no partner", "Remove it, or add its partner"),
    ("does not match opening", "A bracket is closed by one of another kind", "Make the brackets match"),
    ("unterminated", "A string has no closing quote", "Close it"),
    ("while scanning", "A string has no closing quote", "Close it"),
    ("indent", "The indentation does not match the block around it", "Indent it like its neighbours, with spaces only"),
    ("tabs", "Tabs and spaces are mixed", "Indent with spaces only"),
    ("keyword argument repeated", "The call passes one keyword twice", "Remove one of the two"),
    ("argument follows", "The arguments are in an order that Python forbids", "Put those with `=` last"),
    ("unicodeescape", "A backslash in a Windows path starts an escape", "Use forward slashes, or a raw string"),
    ("invalid character", "A character such as a full-width comma or a curly quote was pasted in", "Type it again"),
    ("", "The mistake is on this line or the one before, such as a missing comma, colon or bracket", "Correct it"),
)


@rules.on(types="SyntaxError IndentationError TabError")
def syntax(crash: Crash) -> Finding | None:
    last = crash.frames[-1] if crash.frames else None
    if not last or not is_own(last) or last.path == "<unknown>":
        return None
    cause, fix = next((cause, fix) for words, cause, fix in _SYNTAX if words in crash.message)
    if last.code.startswith(("<<<<<<<", "=======", ">>>>>>>")):
        cause, fix = "The file still has the markers of a Git merge conflict", "Resolve the conflict"
    elif re.match(r"(?:from|import) \S*[/-]", last.code):
        cause, fix = (
            "An import takes dotted names, and no `/` or `-`",
            "Add the folder to `sys.path`, and import by name",
        )
    elif re.match(r"(?:pip|conda|python|git|cd|wget) [\w.-]", last.code):
        cause, fix = "This is a shell command", "Run it in a terminal, or with `!` in front in a notebook"
    return crash.says(
        f"There is a syntax error at {place(last)}",
        f"{cause}. None of that code has run.",
        fix,
        general=fix == _SYNTAX[-1][2],
    )


@rules.on(types="RecursionError")
def recursion(crash: Crash) -> Finding | None:
    frame = crash.frame
    if not frame or "RecursionError" in frame.code or sum(other == frame for other in crash.frames) < 2:
        return None
    return crash.says(
        f"{quoted(frame.function)} calls itself without end",
        f"{quoted(frame.code, 100)} leads back to it. A higher recursion limit only delays the crash.",
        "Call the parent's or the original function there, or add the case that stops it",
    )


@rules.on(types="AssertionError")
def assertion(crash: Crash) -> Finding | None:
    check = crash.line.one(ast.Assert) if _is_theirs(crash) else None
    if not check or not crash.frame:
        return None
    condition = crash.line.text(check.test)
    if path := re.fullmatch(
        r"(?:os\.path|osp)\.(?:exists|isfile|isdir)\((.*)\)|(.*)\.(?:exists|is_file|is_dir)\(\)", condition
    ):
        title = f"The path in {quoted(path[1] or path[2], 80)} does not exist"
        fix = "Create or download it, or correct the path; a relative one starts from the working directory"
    else:
        title, fix = f"The code's own check {quoted(condition, 100)} is false", _compare(crash, check.test)
    return crash.says(title, _said(crash, "assert"), fix, word=condition, general=True)


def _is_theirs(crash: Crash) -> bool:
    """A checkout of a library can pass for the reporter's own code."""
    folders = re.split(r"[\\/]", crash.frame.path.lower())[:-1] if crash.frame else []
    return crash.own and bool(crash.workspace or not WELL_KNOWN.intersection(folders) - {"datasets", "evaluate"})


def _compare(crash: Crash, test: ast.expr) -> str:
    sides = [test.left, *test.comparators] if isinstance(test, ast.Compare) else []
    values = ", ".join(crash.line.text(side) for side in sides if not isinstance(side, ast.Constant))
    first = f"Put {quoted(f'print({values})')} before it, and change" if values else "Change"
    return f"{first} the setting or the data that breaks the condition"


@rules.on()
def raised(crash: Crash) -> Finding | None:
    if not (_is_theirs(crash) and crash.frame and re.match(r"raise [A-Z]", crash.code)):
        return None
    if any(error.frames and error.type != "ChildFailedError" for error in crash.case.failure.chain):
        return None
    guard = _guard(crash)
    if crash.type == "NotImplementedError" and not guard:
        title = f"{quoted(crash.frame.function)} does not handle this case"
        fix = "Choose an option that it implements, or implement this one"
    else:
        title = f"The code's own check in {quoted(crash.frame.function)} stopped the run"
        fix = f"Change the setting or the data so that {quoted(guard, 100) if guard else 'the check above it'} " + (
            "is false" if guard else "passes, or extend the code to handle this value"
        )
    return crash.says(title, _said(crash, "raise"), fix, general=True)


def _guard(crash: Crash) -> str:
    """The condition of the `if` that the `raise` stands in."""
    for node in crash.source.all(ast.If):
        if any(crash.frame and item.lineno == crash.frame.line and isinstance(item, ast.Raise) for item in node.body):
            return crash.source.text(node.test)
    return ""


def _said(crash: Crash, keyword: str) -> str:
    message = f" It says {quoted(crash.message, 300)}." if crash.message.strip() else ""
    where = place(crash.frame) if crash.frame else ""
    return f"The `{keyword}` at {where} is part of this project, and not of a library.{message}"
