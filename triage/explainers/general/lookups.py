"""A key or an index that is not there, and a collection that is empty."""

import ast
import re

from triage.answer import Finding, Fix
from triage.explainers.general import edits
from triage.explainers.general.code import literal
from triage.explainers.general.crash import Crash
from triage.explainers.general.rules import Rules
from triage.explainers.general.words import either, listed, nearest
from triage.quoting import quoted

rules = Rules("lookup")
explain = rules.explain

_CONFIG = r"config|conf\b|cfg|params|args|\bopts?\b"
_MAPPINGS = ("tokenization_utils_base.py", "feature_extraction_utils.py", "utils/generic.py", "collections/", "wandb_")


def key_of(crash: Crash) -> str:
    """A `KeyError`'s key, unless its message is a sentence."""
    found = re.fullmatch(r"'([^'\n]{0,200})'|(-?\d{1,15})", crash.message.partition("\n")[0].strip())
    return (found[1] or found[2] or "") if found else ""


def holder_of(crash: Crash, key: str) -> str:
    """What the line indexes with this key."""
    line = crash.line
    reads = {node for node in line.all(ast.Subscript) if isinstance(node.ctx, ast.Load) or "+=" in crash.code}
    item = line.one(ast.Subscript, lambda node: node in reads and str(literal(node.slice)) == key)
    item = item or line.one(ast.Subscript, lambda node: node in reads and literal(node.slice) is None)
    return line.text(item.value) if item else ""


@rules.on(types="KeyError")
def variable_not_set(crash: Crash) -> Finding | None:
    key = key_of(crash)
    if not re.fullmatch(r"\w+", key) or not (crash.site and re.search(r"(?:^|[/ ])os(?:\.py|>)$", crash.site.path)):
        return None
    return crash.says(
        f"The environment variable {quoted(key)} is not set",
        "`os.environ[...]` needs it in the shell or the job script that starts this process.",
        Fix(
            "Set it before starting the job, or read it with `os.environ.get` and a default",
            steps=f"export {key}=VALUE",
        ),
        word=key,
    )


@rules.on(types="KeyError")
def dropped_by_trainer(crash: Crash) -> Finding | None:
    key = key_of(crash)
    in_hook = crash.frame and (crash.frame.function == "compute_loss" or crash.through("_utils/fetch.py:fetch"))
    if not (key and in_hook and crash.through("transformers/trainer.py:") and crash.frame and key in crash.code):
        return None
    if crash.frame.function == "__getitem__" or not re.match(
        r"inputs|batch|ex|f|x|item|sample|b|d", holder_of(crash, key) or "x"
    ):
        return None
    return crash.says(
        f"The batch has no {quoted(key)}, probably because `Trainer` dropped that column",
        "Before batching, `Trainer` removes every column that the model's `forward` does not name as a parameter.",
        "Set `remove_unused_columns=False` in the training arguments",
        f"If that is already set, check that the dataset and the collator produce {quoted(key)}",
        word=key,
    )


@rules.on(types="KeyError")
def key_missing(crash: Crash) -> Finding | None:
    key, last = key_of(crash), crash.frames[-1] if crash.frames else None
    via_mapping = last and last.function == "__getitem__" and any(mark in last.path for mark in _MAPPINGS)
    if not key or not (crash.own or (via_mapping and crash.frames[-2:-1] == (crash.frame,))):
        return None
    holder = holder_of(crash, key)
    dicts = [value for value in crash.source.assigned(holder) if isinstance(value, ast.Dict)] if holder else []
    keys = [str(literal(item)) for value in dicts for item in value.keys if item] or _config_keys(crash, holder, key)
    near, spelled = nearest(key, keys), f"'{key}'" in crash.code.replace('"', "'")
    if spelled and re.search(r"checkpoint|ckpt|state_dict", holder, re.IGNORECASE):
        cause = "The checkpoint was saved with other keys, or is a bare `state_dict` with no outer dict."
    elif spelled and re.search(_CONFIG, holder, re.IGNORECASE):
        cause = "The config that this run loaded does not define it, or has it at another level."
    elif via_mapping and last and "utils/generic" in last.path:
        cause = "A model's output has only what was computed: `loss` needs `labels`, and others an `output_...` flag."
    elif spelled:
        cause = "Whatever built this dict never added that key, or names it differently."
    else:
        cause = f"The key is computed, and this time it was {quoted(key)}, which the dict has no entry for."
    return crash.says(
        f"{either(holder, 'The dict')} has no key {quoted(key)}",
        f"{cause} {f'Its keys are {listed(keys)}.' if keys else ''}",
        edits.renamed(crash, key, near) if near else None,
        f"Add {quoted(key)} where it is built, or use a key that {quoted(holder + '.keys()')} lists",
        word=key,
    )


def _config_keys(crash: Crash, holder: str, key: str) -> list[str]:
    """The keys that stand in the config files that the job names, unless this one does too."""
    from triage.explainers.general.configs import config_files

    is_config = re.search(_CONFIG, holder, re.IGNORECASE)
    texts = [text for _, text in config_files(crash)] if is_config else []
    keys = [found for text in texts for found in re.findall(r"""(?m)(?:^[ \t]*+|")([\w-]++)"?:""", text)]
    return [] if key in keys else list(dict.fromkeys(keys))


@rules.on("no such group", types="IndexError")
def regex_group(crash: Crash) -> Finding | None:
    item = crash.line.one(ast.Subscript)
    value = crash.line.text(item.value) if item else ""
    return crash.says(
        f"{either(value, 'The value')} is one `re.Match`, and the pattern has no such group",
        "Indexing a match picks a group in parentheses, from 0. It is not a list of matches.",
        "Use `re.findall` for a list of all matches, or `.group(0)` for this one's text",
        word=value,
    )


@rules.on("list index out of range", "tuple index out of range", "string index out of range", "assignment index out of")
def index_past_end(crash: Crash) -> Finding | None:
    if not crash.own or not crash.frame:
        return None
    line = crash.line
    lists = {node for node in line.all(ast.Subscript) if not isinstance(node.slice, ast.Slice | ast.Tuple)}
    item = line.one(ast.Subscript, lambda node: node in lists and not isinstance(literal(node.slice), str))
    value, index = (line.text(item.value), literal(item.slice)) if item else ("", None)
    shown = either(value, "A list on this line")
    if value == "sys.argv":
        title = f"The script needs {index or 'more'} command-line argument{'s' * (index != 1)}"
        return crash.says(
            title, "It reads `sys.argv`, and was started with fewer.", "Pass them after the script's name"
        )
    if ".split(" in value[-40:] and value.endswith(")"):
        cause = "This text does not have the separator as often as the line assumes."
        return crash.says(f"{shown} has too few parts", cause, "Print the text, and handle that format", word=value)
    if value.endswith((".shape", ".size()")):
        title = f"{quoted(value.rpartition('.')[0])} has fewer dimensions than the line assumes"
        return crash.says(title, "A batch or a channel dimension is missing.", f"Print {shown}", word=value)
    if index in (0, -1):
        cause = "Even its first item is missing: the search, filter or loop that fills it found nothing."
        return crash.says(f"{shown} is empty", cause, "Check what fills it, and handle the empty case", word=value)
    if crash.frame.function == "__getitem__" and index is None:
        cause = "The `DataLoader` asks for every index below `__len__`, and this list is empty or shorter than that."
        fix = "Return this list's length from `__len__`, and check that the list was filled"
        return crash.says(f"{shown} has fewer items than the dataset's `__len__` says", cause, fix, word=value)
    position = quoted(line.text(item.slice), 60) if item else "the index"
    return crash.says(
        f"{shown} is too short for {position}",
        "It is empty, or has fewer items than the loop or the other list that the index comes from.",
        f"Compare {quoted(f'len({value})') if value else 'its length'} with {position} before this line",
        word=value,
        general=not item,
    )
