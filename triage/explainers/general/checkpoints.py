"""A checkpoint that does not fit the model or the loader."""

import ast
import re

from triage.answer import Finding, Fix
from triage.explainers.general import edits
from triage.explainers.general.crash import Crash
from triage.explainers.general.modules import distribution_of
from triage.explainers.general.rules import Rules
from triage.explainers.general.words import listed, names_in, numbers_in
from triage.quoting import quoted

rules = Rules("checkpoint")
explain = rules.explain

_LOADING = "loading state_dict for {model}:"
_OUTER = ("state_dict", "model_state_dict", "model", "model_state", "net", "module", "params", "weights")
_ADDED_BY = {
    "module.": "`DataParallel` or `DistributedDataParallel`",
    "_orig_mod.": "`torch.compile`",
    "base_model.model.": "peft",
}
_SIZES = re.compile(r"size mismatch for (\S{1,300}): [^\[\n]{1,80}\[([\d, ]*)\][^\[\n]{1,80}\[([\d, ]*)\]")


def _keys(crash: Crash, kind: str) -> list[str]:
    found = re.search(rf"{kind} key\(s\) in state_dict: (.*)", crash.message)
    return re.findall(r'"([\w.-]{1,300})"', found[1]) if found else []


def _loaded(crash: Crash, title: str, template: str) -> Fix:
    """`template` is what to load instead, with `STATE` for what is loaded now."""
    call = crash.line.call("load_state_dict")
    state = crash.line.text(call.args[0]) if call and call.args else ""
    fix = edits.replaced(crash, title, state, template.replace("STATE", state))
    return fix if fix.diff else Fix(title, diff=f"+ state = {template.replace('STATE', 'state')}")


@rules.on(_LOADING)
def nested(crash: Crash, model: str) -> Finding | None:
    unexpected = _keys(crash, "Unexpected")
    inner = next((key for key in _OUTER if key in unexpected), None)
    if not inner:
        return None
    return crash.says(
        f"The weights are under the checkpoint's key {quoted(inner)}",
        f"The file holds {listed(unexpected)}, and all of that was given to {quoted(model)}.",
        _loaded(crash, "Load only the weights", f'STATE["{inner}"]'),
    )


@rules.on(_LOADING)
def prefixed(crash: Crash, model: str) -> Finding | None:
    missing, unexpected = _keys(crash, "Missing"), _keys(crash, "Unexpected")
    if prefix := _prefix(unexpected, missing):
        side, title = "checkpoint", "Remove the prefix"
        template = f'{{key.removeprefix("{prefix}"): value for key, value in STATE.items()}}'
    elif prefix := _prefix(missing, unexpected):
        side, title = "model", "Add the prefix, or load the weights before wrapping the model"
        template = f'{{"{prefix}" + key: value for key, value in STATE.items()}}'
    else:
        return None
    wrapper = _ADDED_BY.get(prefix, "a module that holds the model as an attribute")
    return crash.says(
        f"The {side}'s keys have the prefix {quoted(prefix)}"
        + ", and otherwise they match" * bool(missing and unexpected),
        f"That is added by {wrapper}. `strict=False` would hide the error and load nothing into {quoted(model)}.",
        _loaded(crash, title, template),
    )


def _prefix(longer: list[str], shorter: list[str]) -> str:
    """What most of the longer keys have in front of a shorter one."""
    if longer and not shorter:  # Only one list was quoted.
        return next((prefix for prefix in _ADDED_BY if all(key.startswith(prefix) for key in longer)), "")
    known, parts = set(shorter), longer[0].split(".") if longer else []
    for prefix in (".".join(parts[:size]) + "." for size in range(1, min(len(parts), 5))):
        matching = sum(key.startswith(prefix) and key.removeprefix(prefix) in known for key in longer)
        if matching > 0.6 * min(len(longer), len(shorter)):
            return prefix
    return ""


@rules.on(_LOADING)
def other_size(crash: Crash, model: str) -> Finding | None:
    sizes = [(name, numbers_in(saved), numbers_in(built)) for name, saved, built in _SIZES.findall(crash.message)]
    if not sizes:
        return None
    name, saved, built = sizes[0]
    pairs = list(dict.fromkeys((a, b) for _, old, new in sizes for a, b in zip(old, new, strict=False) if a != b))
    if all("lora_" in name for name, _, _ in sizes) and len(pairs) == 1 and max(pairs[0]) <= 256:
        setting = "the LoRA rank `r`"
    elif len(sizes) <= 2 and saved[1:] == built[1:]:
        setting = "the vocabulary size" if re.search("emb|wte|lm_head", name) else "the number of classes or outputs"
    else:
        setting = "the hidden size or the model's variant"
    differences = "; ".join(f"{a} where the model has {b}" for a, b in pairs[:3]) or "other dimensions"
    return crash.says(
        f"The checkpoint was saved from a {quoted(model)} of another size",
        f"""It has {differences}. {quoted(name)} is {saved} in the file and {built} in the model, and {len(sizes)} in
        all differ. That is probably {setting}.""",
        "Build the model with the same config that it was trained with, or load the checkpoint that belongs to it",
    )


@rules.on(_LOADING)
def other_model(crash: Crash, model: str) -> Finding | None:
    missing, unexpected = _keys(crash, "Missing"), _keys(crash, "Unexpected")
    if not (missing or unexpected):
        return None
    lacks = f"It lacks {len(missing)} of the model's weights, under {_groups(missing)}." if missing else ""
    extra = f"It has {len(unexpected)} that the model does not, under {_groups(unexpected)}." if unexpected else ""
    return crash.says(
        f"The checkpoint was saved from a different architecture than this {quoted(model)}",
        f"{lacks} {extra} The class, its settings or its library changed since, or this is another run's file.",
        "Build the same model that was saved, or load the checkpoint that belongs to this one",
        Fix("If the difference is intended, pass `strict=False`", cost="Missing weights keep their random values."),
    )


def _groups(keys: list[str]) -> str:
    depth = next((size for size in range(1, 6) if len({tuple(key.split(".")[:size]) for key in keys}) > 1), 6)
    return listed(dict.fromkeys(".".join(key.split(".")[:depth]) for key in keys), 4)


@rules.on("Can't get attribute '{name}' on <module '{module}'")
def pickled_class(crash: Crash, name: str, module: str) -> Finding | None:
    if crash.through("multiprocessing/"):
        return None
    if library := distribution_of(crash, module):
        return crash.says(
            f"The data was pickled with another version of {quoted(library)}",
            f"A pickle refers to {quoted(f'{module}.{name}')} by name, and the installed version has no such name.",
            f"Load it with the {quoted(library)} that wrote it, or create the file again in this environment",
            general=True,
        )
    home = "the script that saved it" if module == "__main__" else quoted(module)
    return crash.says(
        f"The checkpoint pickles a {quoted(name)}, and that class is not defined here",
        f"A pickle stores only the class's name and where it was: in {home}.",
        f"Define or import {quoted(name)} before loading; next time, save only the `state_dict` and plain values",
    )


@rules.on("Expected state_dict to be dict-like, got {kind}")
def whole_model(crash: Crash, kind: str) -> Finding:
    name = next(iter(names_in(kind)), kind)
    if name == "str" or "Path" in name:
        title, cause = "`load_state_dict` was given a path", "It takes the weights, and does not read files."
        return crash.says(title, cause, _loaded(crash, "Read the file first", "torch.load(STATE)"))
    return crash.says(
        f"`load_state_dict` was given a {quoted(name)}, and not its weights",
        "The file was written with `torch.save(model)`, which saves the whole object.",
        _loaded(crash, "Take its weights", "STATE.state_dict()"),
    )


@rules.on(
    "loaded state dict contains a parameter group", "loaded state dict has a different number of parameter groups"
)
def optimizer_state(crash: Crash) -> Finding:
    return crash.says(
        "The saved optimizer was for other parameters than this one",
        "The model, or which of its parameters are trained, changed since the checkpoint was saved.",
        "Resume with the same settings, or load only the weights and start a new optimizer",
    )


@rules.on(
    "invalid load key", "Ran out of input", "pickle data was truncated", "Unsupported operand", "Invalid magic number"
)
def not_a_pickle(crash: Crash) -> Finding | None:
    if crash.through("multiprocessing/") or not (crash.through("torch/serialization.py") or "load(" in crash.code):
        return None
    if any(".safetensors" in str(node.value) for node in crash.line.all(ast.Constant)):
        cause = "`torch.load` reads only what `torch.save` wrote."
        return crash.says("This is a safetensors file", cause, "Read it with `safetensors.torch.load_file`")
    return crash.says(
        "The file is empty, cut short, or not in the format that this loader reads",
        "Its saving or download was interrupted, or it is a Git LFS pointer, a web page or another format.",
        "Check its size and type with `ls -l` and `file`, then save or download it again",
        general=True,
    )
