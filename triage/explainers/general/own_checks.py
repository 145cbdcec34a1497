"""The reporter's own `assert`. Its condition says what to change only if it has one of a few shapes."""

import ast
import re

from triage.answer import Finding
from triage.explainers.general.code import literal
from triage.explainers.general.crash import Crash, place
from triage.explainers.general.rules import Rules
from triage.explainers.general.words import listed
from triage.packages import WELL_KNOWN
from triage.quoting import quoted

rules = Rules("own-code")
explain = rules.explain
_SETTING = r"(?:self\.)?(?:\w*args?|opts?|cfg|config|hparams)\.[\w.]+"
# A pattern for the whole condition, then the title, the cause and the fix. `{0}` and `{1}` are its groups.
_CONDITIONS = (
    (
        r"(?:os\.path|osp)\.(?:exists|isfile|isdir)\((.*)\)|(.*)\.(?:exists|is_file|is_dir)\(\)",
        "The path in {0} does not exist",
        "It was never created or downloaded, or it is relative to another working directory.",
        "Create the file or folder, or correct the path",
    ),
    (
        r"not (?:os\.path|osp)\.(?:exists|isdir)\((.*)\)|not (.*)\.exists\(\)",
        "The path in {0} already exists",
        "An earlier run made it, and the code refuses to overwrite it.",
        "Choose a new name, or move the old one away",
    ),
    (
        r"torch\.cuda\.is_available\(\)|torch\.cuda\.device_count\(\) (?:> 0|>= 1)",
        "The code needs a GPU, and torch sees no GPU here",
        "The machine or the job has none, `CUDA_VISIBLE_DEVICES` hides it, or torch is a CPU build.",
        "Check `nvidia-smi` and `torch.version.cuda`, and ask the scheduler for a GPU",
    ),
    (
        r"len\(([\w.]+)\)(?: (?:> 0|!= 0|>= 1))?",
        "{0} is empty",
        "No file matched, a filter removed everything, or the loop that fills it had no items.",
        "Check the path or the filter that fills {0}",
    ),
    (
        r"len\(([^()]+)\) == len\(([^()]+)\)",
        "{0} and {1} must pair up, and have different lengths",
        "One was filtered, cut short, appended to twice, or taken from another split.",
        "Build them in the same loop, from the same rows",
    ),
    (
        r"len\([^()]+\)(?: == len\([^()]+\)){2,}",
        "Lists that must pair up have different lengths",
        "One was filtered, cut short, appended to twice, or taken from another split.",
        "Print each length, and build them in the same loop, from the same rows",
    ),
    (
        r"([\w.]+)\.dtype == ([\w.]+)(?: and .*)?",
        "A tensor has another dtype than the code requires",
        "A collator, a cast of the whole batch or mixed precision can change it.",
        "Convert it before this line, as with `.to(...)` on {0} to {1}",
    ),
    (
        r"([\w.]+) % ([\w.]+) == 0",
        "{0} is not a multiple of {1}",
        "The code divides it into equal parts.",
        "Change one of the two, so that {0} is divisible by {1}",
    ),
    (
        r"not (?:torch|np|math)\.is(?:nan|inf)\(([^()]+)\)(?:\.any\(\))?|\w+\.isfinite\(([^()]+)\)(?:\.all\(\))?",
        "{0} has become NaN or infinite",
        "Training diverged, a log or a division met 0, or the inputs hold NaN.",
        "Lower the learning rate, clip the gradients, check the inputs, and use bf16 or float32 in place of fp16",
    ),
    (
        rf"({_SETTING})(?: is not None)?",
        "The setting {0} was not given",
        "The code requires it, and its default is empty.",
        "Pass it on the command line or in the config",
    ),
    (
        rf"({_SETTING}) == ('[^']*'|\d+)",
        "This code supports only {1} for the setting {0}",
        "The run has another value, which may be the setting's default.",
        "Set {0} to {1}",
    ),
)


def is_theirs(crash: Crash) -> bool:
    """A checkout of a library can pass for the reporter's own code."""
    folders = re.split(r"[\\/]", crash.frame.path.lower())[:-1] if crash.frame else []
    return crash.own and bool(crash.workspace or not WELL_KNOWN.intersection(folders) - {"datasets", "evaluate"})


def own_check(crash: Crash, keyword: str, advice: str) -> Finding:
    """All that can be said is whose check it is."""
    where = place(crash.frame) if crash.frame else ""
    return crash.remarks("The project's own check", f"The `{keyword}` at {where} is not a library's. {advice}")


@rules.on(types="AssertionError")
def assertion(crash: Crash) -> Finding | None:
    check = crash.line.one(ast.Assert) if is_theirs(crash) else None
    if not check:
        return None
    test, word = check.test, crash.line.text(check.test)
    said = f"The code's own check {quoted(word, 100)} stopped the run."
    for pattern, *texts in _CONDITIONS:
        if found := re.fullmatch(pattern, ast.unparse(test)[:300]):
            title, cause, fix = (text.format(*(quoted(part, 80) for part in found.groups() if part)) for text in texts)
            return crash.says(title, f"{said} {cause}", fix, word=word, general=True)
    sides = [test.left, *test.comparators] if isinstance(test, ast.Compare) else []
    if isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.In) and (allowed := strings_in(sides[1])):
        name = quoted(crash.line.text(sides[0]), 80)
        title = f"{name} has a value that this code does not support"
        return crash.says(title, said, f"Set it to one of {listed(allowed, 10)}", word=word, general=True)
    values = ", ".join(crash.line.text(side) for side in sides if not isinstance(side, ast.Constant))
    return own_check(crash, "assert", f"Put {quoted(f'print({values})')} before it to see why." * bool(values))


def strings_in(node: ast.expr) -> list[str]:
    """A string, or the strings of a written-out collection."""
    items = node.elts if isinstance(node, ast.List | ast.Tuple | ast.Set) else [node]
    return [value for item in items if isinstance(value := literal(item), str)]
