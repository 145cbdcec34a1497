"""Text that cannot be formatted or parsed."""

import re

from triage.answer import Finding
from triage.explainers.general.crash import Crash
from triage.explainers.general.nones import none_value
from triage.explainers.general.rules import Rules
from triage.explainers.general.words import either, kind_of, listed
from triage.quoting import quoted

rules = Rules("text")
explain = rules.explain
_OF_FILES = re.compile(r"checkpoint|ckpt|\bdirs\b|listdir|glob\(|basename|\.(?:safetensors|pth?|bin)'$")


@rules.on("unsupported format string passed to {kind}.__format__", "Unknown format code{}of type '{kind}'")
def format_spec(crash: Crash, kind: str) -> Finding | None:
    if not crash.own:
        return None
    fields = re.findall(r"\{([^{}:]{1,80}):[^{}]{1,12}\}", crash.code)
    value = fields[0] if len(fields) == 1 else ""
    if kind == "NoneType":
        return none_value(crash, value, "cannot be formatted as a number")
    suspects = f"One of {listed(fields)}" if fields else "A value"
    return crash.says(
        f"{either(value, suspects)} is {kind_of(kind)}, and the f-string formats it as one number",
        "A format such as `:.4f` takes a single number."
        + " A function that returns several values gives a tuple, and so does a stray comma." * (kind == "tuple"),
        "Take the number out first, by index, key, `.mean()` or `.item()`, or drop the format",
        word=value,
    )


@rules.on("invalid literal for int() with base 10: {text}")
def numbered_name(crash: Crash, text: str) -> Finding | None:
    """Scripts find their latest checkpoint by the number in each name."""
    is_cut_out = re.search(r"\bint\(.{0,80}(?:\.r?split\(|\.replace\(|\[-?\d*:-?\d*\])", crash.code)
    context = f"{crash.code} {crash.frame.function if crash.frame else ''} {text}"
    if not (crash.own and is_cut_out and _OF_FILES.search(context)):
        return None
    return crash.says(
        "A file or folder is not named as this line expects",
        f"""The line cuts a number out of each name, as from `checkpoint-500`, and got {quoted(text, 60)}. Something
        else lies beside the numbered ones, or the run saved single files where this looks for folders.""",
        "Move other files out of that folder, or pass the path of one checkpoint",
        "To resume, make the run save its whole training state, and not only the weights",
    )


@rules.on("could not convert string to float: {text}", "invalid literal for int() with base 10: {text}")
def not_a_number(crash: Crash, text: str) -> Finding | None:
    if not (crash.own or (crash.site and crash.site.package in ("numpy", "pandas", "scikit-learn"))):
        return None
    if text == "''":
        cause = "The input, the line or the field has nothing in it."
        return crash.says("An empty string is read as a number", cause, "Skip empty values, or give them a default")
    return crash.says(
        f"The text {quoted(text, 60)} is read as a number",
        "The data has text where the code expects only numbers: a header, a label, an empty field or another format.",
        "Leave out or encode that column, or check each value before converting it",
        general=True,
    )


@rules.on("not all arguments converted during string formatting", "not enough arguments for format string")
def placeholders(crash: Crash) -> Finding:
    return crash.says(
        f"The format string has {'fewer' if 'not all' in crash.message else 'more'} `%` placeholders than values",
        "A logger treats its extra arguments in the same way, and not as `print` does.",
        "Give each value one placeholder, or use an f-string",
    )


@rules.on("{problem} at position {position#}", types="error PatternError")
def invalid_pattern(crash: Crash, problem: str, position: int) -> Finding:
    return crash.says(
        f"The regular expression is invalid at character {position}",
        "A bracket is not closed, or a special character such as `(`, `[`, `*` or a backslash was meant literally.",
        "Correct the pattern in a raw string, and pass literal text through `re.escape`",
    )
