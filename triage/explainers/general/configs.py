"""Numbers that a config file or a flag gave as strings."""

import ast
import re
from collections.abc import Iterator

from triage.answer import Finding, Fix
from triage.errors import TriageError
from triage.explainers.general.code import literal
from triage.explainers.general.crash import Crash
from triage.explainers.general.rules import Rules
from triage.files import read_source
from triage.quoting import quoted
from triage.report.parse.python_errors import bad_operands
from triage.rewrite import Setting

rules = Rules("config")
explain = rules.explain

_LARGEST = 200_000
_EXPONENT = re.compile(r"(?m)^[ \t]*+([\w-]++): *+(\d++[eE][-+]?\d++)[ \t]*+(?:#.*)?$")
_HYPERPARAMETER = re.compile(r"\b(?:lr|learning_rate|eps|epsilon|weight_decay|\w+_lr|lr_\w+)\b")


def config_files(crash: Crash) -> Iterator[tuple[str, str]]:
    """The name and text of each YAML or JSON file that the command or the reporter's file names."""
    words = [word.rpartition("=")[2] for word in crash.workspace.command] if crash.workspace else []
    words += [str(literal(node)) for node in crash.source.all(ast.Constant)] if crash.workspace else []
    for name in dict.fromkeys(word for word in words if word.endswith((".yaml", ".yml", ".json"))):
        try:
            if (path := crash.local(name)) and path.is_file() and path.stat().st_size < _LARGEST:
                yield name, read_source(path)
        except (OSError, TriageError):
            continue


@rules.on("'str'", "multiply sequence by non-int", types="TypeError")
def number_as_string(crash: Crash) -> Finding | None:
    operands = bad_operands(crash.message)
    if not crash.site or (
        {*operands[1:]} not in ({"str", "float"}, {"str", "int"}) if operands else "multiply" not in crash.message
    ):
        return None
    setting = _HYPERPARAMETER.search(crash.site.code)
    found = [(name, *pair) for name, text in config_files(crash) for pair in _EXPONENT.findall(text) if name[-1] == "l"]
    if not setting and not (found and (not crash.own or any(key in crash.code for _, key, _ in found))):
        return None
    cause = """YAML reads a number such as `2e-4` as a string, since it has no dot. So does `add_argument` without
        `type=float`."""
    if not found:
        fix = "Write it as `2.0e-4` in the YAML file, or convert it with `float(...)`"
        return crash.says(f"{quoted(setting[0] if setting else '')} is a string, and not a number", cause, fix)
    fixed = [
        (name, key, value, re.sub(r"[eE]\+?(-?)", lambda sign: f".0e{sign[1] or '+'}", value))
        for name, key, value in found
    ]
    return crash.says(
        f"{quoted(found[0][0])} gives {quoted(f'{found[0][1]}: {found[0][2]}')} as a string",
        "YAML reads an exponent as a number only if it has a dot and a sign.",
        Fix(
            "Write it with a dot",
            diff="\n".join(f"- {key}: {old}\n+ {key}: {new}" for _, key, old, new in fixed),
            rewrites=tuple(Setting(kind="key", name=key, value=new, path=name) for name, key, _, new in fixed),
        ),
    )


@rules.on("`{key}` not found in kwargs. Please specify{}without `auto`")
def auto_not_filled(crash: Crash, key: str) -> Finding:
    return crash.says(
        f'The DeepSpeed config sets {quoted(key)} to "auto", and nothing fills it in',
        'The trainer replaces "auto" only for the settings that it has a value of its own for.',
        f"Give {quoted(key.rpartition('.')[2])} an explicit value (a number, for a size), or remove that key",
    )


@rules.on(types="ScannerError ParserError ConstructorError ComposerError")
def invalid_yaml(crash: Crash) -> Finding | None:
    places = re.findall(r'in "([^"\n]{1,300})", line (\d{1,9})', crash.message)
    if not places:
        return None
    name, line = places[-1]
    return crash.says(
        f"{quoted(name)} is not valid YAML at line {line}",
        "The usual faults are uneven indentation, a tab, no space after a colon, and a value with `:` but no quotes.",
        f"Correct line {line}, or the line above it",
    )


@rules.on("{problem}: line {line#} column {column#} (char {offset#})", types="JSONDecodeError")
def invalid_json(crash: Crash, problem: str, line: int, column: int, offset: int) -> Finding | None:
    if crash.through("requests/models.py:", "httpx/", "aiohttp/") or not crash.frame:
        return None
    if problem == "Extra data":
        return crash.says(
            "The file holds one JSON value per line, and is read as a single value",
            f"The first value ends, and another starts on line {line}. That format is JSON Lines.",
            "Read it line by line: `[json.loads(line) for line in file]`",
        )
    if offset == 0:
        return crash.says(
            "What is parsed as JSON is empty, or is not JSON at all",
            "It fails at the first character: an empty file or line, an error page, plain text or a Git LFS pointer.",
            "Print the start of the text, and restore or skip it",
        )
    return crash.says(
        f"The JSON is malformed at line {line}, column {column}",
        "JSON allows no trailing comma, comment or single quote. A file that was cut short fails at its end.",
        "Correct the text at that place, or write the file again",
    )


@rules.on("Interpolation key '{key}' not found", "Missing mandatory value: {key}")
def not_filled_in(crash: Crash, key: str) -> Finding:
    is_marked = "mandatory" in crash.message
    return crash.says(
        f"The config gives no value for {quoted(key)}",
        "The file has `???` there, which the run must replace."
        if is_marked
        else "Another value refers to it with `${...}`, and that path starts from the top of the whole config.",
        f"Pass {quoted(key + '=...')} on the command line" if is_marked else "Define it, or correct the reference",
    )


@rules.on(
    "Could not load '{name}'", "Could not find '{name}'", "find primary config '{name}'", types="MissingConfigException"
)
def not_on_search_path(crash: Crash, name: str) -> Finding:
    return crash.says(
        f"Hydra finds no {quoted(name.removesuffix('.yaml') + '.yaml')} on its search path",
        "`config_path` is relative to the script, and a `file://` search path to the working directory.",
        "Correct the name or that path, or start the job from the project's root",
    )
