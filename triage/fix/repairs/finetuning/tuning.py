"""Settings of a fine-tuning run that the adapter or the model does not take."""

import ast
import re
from collections.abc import Iterator

from triage.fix.repairs.common import set_argument
from triage.fix.repairs.origins import config_slots_of, flag_slots, setting_changed
from triage.fix.repairs.scene import Remedy, Scene
from triage.rewrite.documents import Edit
from triage.rewrite.slots import literal

_CHECKPOINTING = ("gradient_checkpointing", "activation_checkpointing")
_DTYPES = {"fp32": "float32", "fp16": "float16", "bf16": "bfloat16", "bfloat": "bfloat16", "fp64": "float64"}


def _without_checkpointing(scene: Scene) -> list[Edit]:
    slots = [call.slot(name) for call in scene.nodes(ast.Call) for name in _CHECKPOINTING]
    slots += [slot for slot in (*config_slots_of(scene), *flag_slots(scene)) if slot.name in _CHECKPOINTING]
    edits = [edit for slot in slots if slot for edit in slot.set_to("False") or [slot.removed()]]
    if not edits and scene.calls("trl.*Trainer"):  # It is on by default there.
        edits = set_argument(scene, "gradient_checkpointing", False)
    for call in scene.calls("|".join(f"*.{name}_enable" for name in _CHECKPOINTING)):
        edits += call.deleted()
    for call in scene.calls("peft.prepare_model_for_kbit_training"):
        edits += call.with_keyword("use_gradient_checkpointing", "False", 1)
    return list(dict.fromkeys(edits))


def prefix_tuning(scene: Scene) -> Iterator[Remedy]:
    if scene.calls("peft.PrefixTuningConfig") and scene.says("size of tensor|with gradient checkpointing"):
        yield Remedy(
            "fix:checkpointing",
            "Prefix tuning does not work with gradient checkpointing",
            "The prefix is passed in the cache, and a checkpointed layer is not given the cache.",
            "Switch checkpointing off",
            _without_checkpointing(scene),
            "The activations take more memory.",
        )


def adapter_options(scene: Scene) -> Iterator[Remedy]:
    if not (scene.failure and any(frame.package == "peft" for frame in scene.failure.frames)):
        return
    for site in scene.calls("peft.*Config"):
        bias, saved = site.slot("bias"), site.slot("modules_to_save")
        if bias and bias.value in (None, False, "None") and scene.says("bias|'(NoneType|bool)'"):
            title, cause = "`bias` is not one of its three strings", "They say which biases are trained."
            edits = bias.set_to(site.literal("none")) or []
            yield Remedy("fix:adapter-option", title, cause, "Write `none`", edits)
        if saved and isinstance(saved.value, str):
            title, cause = "`modules_to_save` is a string", "peft takes each of its letters for a name."
            edits = saved.set_to(site.literal(re.findall(r"[\w.]+", saved.value))) or []
            yield Remedy("fix:adapter-option", title, cause, "Make it a list", edits)
        every, inner = site.argument("target_modules"), site.argument("feedforward_modules")
        if every and inner and scene.says("should be a subset of .target_modules"):
            lists = [literal(given.origin().code) for given in (every, inner)]
            names = dict.fromkeys(name for names in lists if isinstance(names, list) for name in names)
            code = site.literal([*names]) if all(isinstance(names, list) for names in lists) else ""
            title, cause = (
                "A feed-forward layer is not a target",
                "`feedforward_modules` only says which targets are such.",
            )
            edits = every.replaced(code or f"[*{every.operand}, *{inner.operand}]")
            yield Remedy("fix:adapter-option", title, cause, "Add it to the targets", edits)


def dtype_name(scene: Scene) -> Iterator[Remedy]:
    found = scene.says(rf"module 'torch' has no attribute '({'|'.join(_DTYPES)}|torch\.\w+)'")
    if not found:
        return
    old, new = found[1], _DTYPES.get(found[1], found[1].removeprefix("torch."))
    slots = [slot for call in scene.nodes(ast.Call) for name in ("dtype", "torch_dtype") if (slot := call.slot(name))]
    edits = [edit for slot in slots if slot.value == old for edit in slot.set_to(f'"{new}"') or ()]
    for site in (site for site in scene.nodes(ast.Attribute) if site.code == f"torch.{old}"):
        edits += site.replaced(f"torch.{new}")
    title, cause = f"torch has no dtype `{old}`", f"Its name is `{new}`."
    yield Remedy(
        "fix:dtype-name", title, cause, "Use that", [*dict.fromkeys(edits)] or setting_changed(scene, old, new)
    )


def foreign_token(scene: Scene) -> Iterator[Remedy]:
    found = scene.says(r"The specified .(eos_token|pad_token). \(.*\) is not found in the vocabulary")
    if not found:
        return
    written = scene.arguments.slot(found[1]) if scene.arguments else None
    slots = [written] if written else [s for s in (*config_slots_of(scene), *flag_slots(scene)) if s.name == found[1]]
    title, cause = f"The `{found[1]}` is not in the vocabulary", "The config names another model's token."
    edits = [slot.removed() for slot in slots]
    yield Remedy("special-token-id-none", title, cause, "Keep the checkpoint's own token", edits)


def rope_scaling(scene: Scene) -> Iterator[Remedy]:
    """In transformers 5 it is another name for `rope_parameters`, which also holds the base."""
    edits = []
    for site in scene.nodes(ast.Assign) if scene.says(r"pow\(\): 'NoneType'|KeyError: 'rope_(theta|type)'") else ():
        if found := re.match(r"([\w.]+)\.rope_scaling *=", site.code):
            base, value = site.literal("rope_theta"), site.part("value")
            edits += value.replaced(f"{value.operand} | {{{base}: {found[1]}.rope_parameters[{base}]}}")
    title, cause = "Setting `rope_scaling` drops `rope_theta`", "transformers 5 keeps both in one dict."
    yield Remedy("fix:rope-parameters", title, cause, "Keep the model's own base in it", edits)


def every_log(scene: Scene) -> Iterator[Remedy]:
    """Not every call of `on_log` is for a training step, nor is every entry of `log_history`."""
    found, failing = scene.says(r"KeyError: '(loss|eval_loss|learning_rate|grad_norm)'"), scene.failing_expression
    function = failing.definition if failing else None
    if not (found and failing and function and function.name == "on_log" and isinstance(failing.node, ast.Subscript)):
        return
    body = function.node.body  # type: ignore[attr-defined]
    last = function.at(body[-1])
    reads = [site for site in function.within(ast.Subscript) if site.code == failing.code]
    first = next(
        function.at(node) for node in body if any(site in reads for site in function.at(node).within(ast.expr))
    )
    document, start, end = function.module.document, first.module.span(first.node)[0], last.module.span(last.node)[1]
    indent, test = document.indent_at(start), f"{failing.literal(found[1])} in {failing.part('value').code}"
    code = f"if {test}:\n{indent}{function.module.code[start:end]}".replace("\n", "\n    ")
    title, cause = f"Not every log has `{found[1]}`", "Training steps, evaluations and the summary each log their own."
    yield Remedy("fix:log-key", title, cause, "Read it from those that do", [document.edit(start, end, code)])


FOR_FAILURE = (prefix_tuning, adapter_options, dtype_name, foreign_token, rope_scaling, every_log)
