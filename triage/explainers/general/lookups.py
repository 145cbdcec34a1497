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
def outside_slurm(crash: Crash) -> Finding | None:
    if not (key := key_of(crash)).startswith("SLURM_"):
        return None
    return crash.says(
        "The code expects to be started by Slurm",
        f"`srun` sets {quoted(key)}, and this process was started in another way.",
        "Start it with `srun`, or select its torchrun launcher, often with `--launcher pytorch` or `LAUNCHER=pytorch`",
    )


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
    keys = [str(literal(item)) for value in dicts for item in value.keys if item]
    keys = keys or _seen_keys(crash, holder) or _config_keys(crash, holder, key)
    if outer := _section_with(crash, holder, key):
        old = f"[{key!r}]" if f"[{key!r}]" in crash.code else f'["{key}"]'
        fix = edits.replaced(crash, "Read it from there", holder + old, holder + old.replace(key, outer) + old)
        return crash.says(
            f"The config has {quoted(key)} under {quoted(outer)}",
            "The line reads it from the top level.",
            fix,
            word=key,
        )
    near, spelled = nearest(key, keys), f"'{key}'" in crash.code.replace('"', "'")
    if spelled and re.search(r"checkpoint|ckpt|state_dict", holder, re.IGNORECASE):
        cause = "The checkpoint was saved with other keys, or is a bare `state_dict` with no outer dict."
    elif spelled and re.search(_CONFIG, holder, re.IGNORECASE):
        cause = "The config that this run loaded does not define it, or has it at another level."
    elif via_mapping and last and "utils/generic" in last.path:
        cause = "A model's output has only what was computed: `loss` needs `labels`, and others an `output_...` flag."
    elif spelled:
        cause = "Whatever built this dict never added that key, or names it differently."
    elif len(key) == 1 and key.isalpha():
        cause = "The key is one letter, as when a loop goes over a string in place of a list of strings."
    else:
        cause = f"The key is computed, and this time it was {quoted(key)}, which the dict has no entry for."
    return crash.says(
        f"{either(holder, 'The dict')} has no key {quoted(key)}",
        f"{cause} {f'Its keys are {listed(keys)}.' if keys else ''}",
        edits.renamed(crash, key, near) if near else None,
        f"Add {quoted(key)} where it is built, or use a key that {quoted(holder + '.keys()')} lists",
        word=key,
    )


def _seen_keys(crash: Crash, holder: str) -> list[str]:
    """What the probe found in the dict at the crash."""
    workspace, failure = crash.case.workspace, crash.case.failure
    seen = workspace.observed.crash_of(failure) if workspace and workspace.observed else None
    if not (workspace and seen):
        return []
    from triage.workspace.statements import operands

    value = operands(workspace, seen, failure).get(holder)
    return list(value.items) if value else []


def _section_with(crash: Crash, holder: str, key: str) -> str:
    """The only top-level section of the job's YAML file that has the key."""
    from triage.explainers.general.configs import config_files

    is_whole = holder.isidentifier() and re.search(_CONFIG, holder, re.IGNORECASE)
    texts = [text for name, text in config_files(crash) if name[-1] == "l"] if is_whole else []
    sections = (section for text in texts for section in re.split(r"(?m)^(?=\w)", text))
    found = [section for section in sections if re.search(rf"(?m)^ {{0,4}}{re.escape(key)}:", section)]
    name = found[0].partition(":")[0] if len(found) == 1 else ""
    return name if name != key and name.isidentifier() else ""


def _config_keys(crash: Crash, holder: str, key: str) -> list[str]:
    """The keys that stand in the config files that the job names, unless this one does too."""
    from triage.explainers.general.configs import config_files

    is_config = re.search(_CONFIG, holder, re.IGNORECASE)
    texts = [text for _, text in config_files(crash)] if is_config else []
    keys = [found for text in texts for found in re.findall(r"""(?m)(?:^[ \t]*+|")([\w-]++)"?:""", text)]
    return [] if key in keys else list(dict.fromkeys(keys))
