"""A command line that the script's parser refuses."""

import ast
import re

from triage.answer import Finding, Fix
from triage.explainers.general import edits
from triage.explainers.general.code import Code, last_name, literal
from triage.explainers.general.crash import Crash
from triage.explainers.general.rules import Rules
from triage.explainers.general.words import listed, names_in, nearest
from triage.quoting import quoted
from triage.rewrite import Setting

rules = Rules("flag")
explain = rules.explain


def _declared(crash: Crash) -> list[str]:
    """The flags in the usage text that the parser printed, and in the script if it is here."""
    usage = crash.case.report.text.rpartition("usage: ")[2].partition("error:")[0]
    flags = re.findall(r"[\[ ](--[\w-]+)", usage) if "usage: " in crash.case.report.text else []
    script = crash.local(crash.message.partition(":")[0]) if ".py:" in crash.message else None
    code = Code.of_file(script.read_text(errors="replace")) if script and script.is_file() else crash.source
    calls = (call for call in code.all(ast.Call) if last_name(call.func) == "add_argument")
    return [*flags, *(flag for call in calls for word in call.args if (flag := str(literal(word))).startswith("--"))]


@rules.on("ipykernel_launcher", "colab_kernel_launcher", "-f {}kernel-", "--f={}kernel-")
def in_notebook(crash: Crash) -> Finding | None:
    if crash.type != "UsageError":
        return None
    return crash.says(
        "`parse_args()` read the notebook kernel's own command line",
        "In a notebook, `sys.argv` holds the arguments that Jupyter started the kernel with.",
        "Pass the arguments as a list: `parser.parse_args([])`",
    )


@rules.on("argument {flag}: expected one argument", "argument {flag}: expected at least one argument")
def no_value(crash: Crash, flag: str) -> Finding:
    return crash.says(
        f"{quoted(flag)} was given no value",
        """Usually the shell variable after it is unset or empty, so the next flag follows at once. A value that starts
        with `-` is taken for a flag too.""",
        Fix(
            "Set the variable, or give it a value. This makes a shell script stop at any unset variable", steps="set -u"
        ),
    )


@rules.on("unrecognized arguments:{words}", "not used by the HfArgumentParser: {words}", "remaining_argv: {words}")
def unknown(crash: Crash, words: str) -> Finding:
    given = names_in(words) if words.startswith("[") else words.split()
    flags, declared = [word for word in given if word.startswith("-")], _declared(crash)
    flag = flags[0].partition("=")[0] if flags else ""
    if not any(word.strip("\\ \r") for word in given):
        cause = "A backslash that continues a line has a space after it, or the script has Windows line endings."
        return crash.says("The command has a blank argument", cause, "End each such line right after its backslash")
    start = max(
        (known for known in declared if flag.startswith(known) and flag[len(known) :][:1] not in "_-s"),
        key=len,
        default="",
    )
    glued = re.fullmatch(r"(--[a-z_-]+?)(cuda:\d|--\w.*|[\d.]+e-\d+|\d*\.\d+|\.?/.*)", flag)
    if (start := start or (glued[1] if glued else "")) and given[1:2] == flags[1:2]:
        spaced = f"Write {quoted(f'{start} {flag.removeprefix(start)}')}"
        return crash.says(
            f"A space is missing in {quoted(flag)}", "The flag and what follows are run together.", spaced
        )
    if flag and (near := nearest(flag, declared, 0.8)):
        rewrite = Setting(kind="flag", name=flag.lstrip("-"), rename=near.lstrip("-"))
        fix = Fix(f"Use {quoted(near)}", diff=f"- {flag}\n+ {near}", rewrites=(rewrite,))
        return crash.says(
            f"The script has no {quoted(flag)}, but it has {quoted(near)}",
            "The names differ slightly.",
            fix,
            "If you meant another setting, remove the flag or add the argument to the parser",
        )
    if not flags and words.startswith(" "):
        return crash.says(
            f"{listed(given)} belongs to no flag",
            "A switch takes no value, not even `True`. A value with spaces needs quotes, and each flag its two dashes.",
            "Remove it, or put it in quotes after its flag",
        )
    return crash.says(
        f"The script does not define {listed(flags or given)}",
        "The command was written for another script, or for another version of it or of its library.",
        "Remove that from the command, or find its present name with `--help`, or add the argument to the parser",
        general=True,
    )


@rules.on("the following arguments are required: {flags}")
def required(crash: Crash, flags: str) -> Finding:
    return crash.says(
        f"The command leaves out {listed(flags.split(', '))}",
        "If your shell script does pass that, the command ends early: at a missing `\\`, a blank line or a comment.",
        "Add it to the command",
    )


@rules.on("argument {flag}: invalid choice: {value} (choose from {choices})")
def not_a_choice(crash: Crash, flag: str, value: str, choices: str) -> Finding:
    allowed = [choice.strip("' ") for choice in choices.split(",")]
    near = nearest(value.strip("'"), allowed, 0.6)
    return crash.says(
        f"{quoted(flag)} does not allow {quoted(value)}",
        f"The parser lists only {listed(allowed)}.",
        f"Use {quoted(near)}" if near else "Use one of those, or add yours to its `choices`",
    )


@rules.on("argument {flag}: invalid {kind} value: {value}")
def wrong_type(crash: Crash, flag: str, kind: str, value: str) -> Finding:
    unset = value == "''" or "$" in value
    return crash.says(
        f"{quoted(flag)} takes {quoted(kind)}, and was given {quoted(value)}",
        "The shell variable there is unset or was not expanded." if unset else "The parser cannot convert that text.",
        "Set the variable" if unset else "Pass a plain value of that type, or change the flag's `type=`",
    )


@rules.on("Could not override '{key}'")
def hydra_override(crash: Crash, key: str) -> Finding:
    return crash.says(
        f"The Hydra config has no {quoted(key)} to override",
        "The key is misspelt, lies at another level, or is from another version of the config.",
        f"Find its name with `--cfg job`, or add it as a new key with {quoted(f'+{key}=...')}",
    )


@rules.on(
    "{value} is not supported, only {choices} are supported",
    "{value} is not a valid {}, please select one of {choices}",
    "must be a str among {choices}. Got {value} instead",
    "Expected one of {choices} device type at start of device string: {value}",
)
def not_an_option(crash: Crash, value: str, choices: str) -> Finding | None:
    value, allowed = value.strip("' "), re.findall(r"[\w:-]+", choices)
    if len(value) == 1 and (whole := [choice for choice in allowed if choice.startswith(value)]):
        cause = "The setting takes a list, and a string in its place is read one letter at a time."
        return crash.says(
            f"{quoted(value)} is only a first letter", cause, f"Pass a list, such as {quoted(str(whole[:1]))}"
        )
    near = "cuda" if value == "gpu" else nearest(value, allowed, 0.7)
    if not near:
        return None
    cause = "The name must be spelled exactly."
    return crash.says(
        f"{quoted(value)} is not an option, but {quoted(near)} is", cause, edits.renamed(crash, value, near)
    )


@rules.on("conflicting option string{}: {flag}")
def declared_twice(crash: Crash, flag: str) -> Finding:
    cause = "Two `add_argument` calls have it, or your dataclass repeats a field of `TrainingArguments`."
    return crash.says(f"The parser is given {quoted(flag)} twice", cause, "Remove or rename one of the two")
