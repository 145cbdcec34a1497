"""Code that Python cannot parse, or that never ends."""

import keyword
import re

from triage.answer import Finding
from triage.explainers.general.crash import Crash, place
from triage.explainers.general.rules import Rules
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
    if not last or not last.is_own or last.path == "<unknown>":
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
    elif (words := re.match(r"(\w+) (\w+) (\w+)", last.code)) and not any(map(keyword.iskeyword, words.groups())):
        cause, fix = "This line is text, and not code", "Make it a comment, or move it to a Markdown cell"
    return crash.says(
        f"There is a syntax error {'at' if last.line else 'in'} {place(last)}",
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
