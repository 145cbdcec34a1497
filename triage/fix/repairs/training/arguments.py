"""Training arguments that contradict each other, or the trainer that they are given to."""

import ast
import math
from collections.abc import Iterator

from triage.fix.repairs.common import set_argument
from triage.fix.repairs.scene import Remedy, Scene
from triage.quoting import quoted

_FOR_EARLY_STOPPING = {
    "metric_for_best_model": ("metric_for_best_model", "loss"),
    "IntervalStrategy": ("eval_strategy", "epoch"),
    "load_best_model_at_end": ("load_best_model_at_end", True),
}
_HAS_BF16 = "torch.cuda.is_available() and torch.cuda.is_bf16_supported()"


def strategies(scene: Scene) -> Iterator[Remedy]:
    found = scene.says(r"(?is)eval strategy to match.*?strategy: (?:\w+\.)?(\w+).*?strategy: (?:\w+\.)?(\w+)")
    title = "`load_best_model_at_end` needs a checkpoint at every evaluation"
    if found:
        evaluating, saving = found[1].lower(), found[2].lower()
        cause = f"The evaluation strategy is {quoted(evaluating)} and the save strategy {quoted(saving)}."
        name, other = ("eval_strategy", "save_strategy") if evaluating == "no" else ("save_strategy", "eval_strategy")
        value = saving if evaluating == "no" else evaluating
        edits = set_argument(scene, name, value, "load_best_model_at_end")
        steps, every = f"{name[:4]}_steps", scene.arguments.slot(f"{other[:4]}_steps") if scene.arguments else None
        if value == "steps" and every and every.code and scene.arguments and not scene.arguments.slot(steps):
            edits += scene.arguments.with_keyword(steps, every.code)
        effect = (
            "Evaluation now runs during training." if evaluating == "no" else "Checkpoints are saved at other times."
        )
        yield Remedy("best-model-strategy-mismatch", title, cause, f"Set `{name}` to {quoted(value)}", edits, effect)
    if found := scene.says(r"but found (\d+), which is not a round multiple of (\d+)"):
        saving, evaluating = int(found[1]), int(found[2])
        rounded = math.ceil(saving / evaluating) * evaluating
        cause = f"`save_steps` is {saving}, which is not a multiple of the {evaluating} steps between evaluations."
        edits = set_argument(scene, "save_steps", rounded, "load_best_model_at_end")
        yield Remedy("best-model-strategy-mismatch", title, cause, f"Save every {rounded} steps", edits)


def default_bf16(scene: Scene) -> Iterator[Remedy]:
    """A rehearsal leaves out a `bf16=True` of the user's, so this is trl's default."""
    if scene.says(r"Your setup doesn't support bf16") and (site := scene.arguments):
        yield Remedy(
            "bf16-unsupported",
            "trl switches bf16 on, and this machine does not have it",
            "trl's configs default to `bf16=True` unless `fp16` is set.",
            "Use bf16 only where the GPU has it",
            [*site.with_keyword("bf16", _HAS_BF16), *site.importing("import torch")],
            "Elsewhere it trains in float32. On a GPU that has bf16 nothing changes.",
        )


def no_checkpoint(scene: Scene) -> Iterator[Remedy]:
    call = scene.running("train")
    if call and scene.says("No valid checkpoint found in output directory"):
        folder = f"{call.receiver.code}.args.output_dir"
        name, imports = call.name_for("transformers.trainer_utils.get_last_checkpoint")
        is_named = isinstance(call.receiver.node, ast.Name | ast.Attribute)
        yield Remedy(
            "no-checkpoint-to-resume",
            "There is no checkpoint to resume from",
            "`resume_from_checkpoint=True` fails on a first run, when the output folder is empty.",
            "Resume only if there is a checkpoint",
            [*call.with_keyword("resume_from_checkpoint", f"{name}({folder})", 0), *imports] if is_named else [],
            "If the folder is wrong, training starts afresh without a word.",
        )


def unused_columns(scene: Scene) -> Iterator[Remedy]:
    """A collator or a transform of the user's reads columns that the model's `forward` does not take."""
    found, record = scene.says(r"KeyError: '(\w+)'"), scene.last("trainer")
    is_own = scene.mentions(f"def {record.get('collator')}") or scene.mentions(f"class {record.get('collator')}")
    is_empty = is_own and scene.says(r"No columns in the dataset match|out of bounds for size 0")
    if record and (is_empty or (found and (found[1] in scene.columns or scene.mentions("_transform(")))):
        yield Remedy(
            "unused-columns-removed",
            "`Trainer` drops the columns that your own code reads",
            "It keeps only those that the model's `forward` takes, unless `remove_unused_columns` is off.",
            "Keep every column",
            set_argument(scene, "remove_unused_columns", False),
        )


def early_stopping(scene: Scene) -> Iterator[Remedy]:
    found = scene.says(
        r"EarlyStoppingCallback requires (metric_for_best_model|IntervalStrategy|load_best_model_at_end)"
    )
    if found:
        name, value = _FOR_EARLY_STOPPING[found[1]]
        title, cause = "Early stopping lacks a setting", "It compares one metric from each evaluation to the next."
        yield Remedy("fix:early-stopping", title, cause, f"Set `{name}` to `{value}`", set_argument(scene, name, value))


def no_tracker(scene: Scene) -> Iterator[Remedy]:
    if scene.says(r"ValueError: None is not supported, only .*tensorboard"):
        title, cause = "`report_to=None` is not accepted", "transformers 5 takes the name of a tracker, or `none`."
        effect = "In transformers 4, `None` meant every installed tracker. For that, use `all`."
        yield Remedy("fix:report-to", title, cause, "Report to none", set_argument(scene, "report_to", "none"), effect)


def absent_tracker(scene: Scene) -> Iterator[Remedy]:
    """A repair never installs anything, and the tracker stays on wherever it is installed."""
    found, site = scene.says(r"(?i)\b(tensorboard|wandb|mlflow)Callback requires"), scene.arguments
    slot = site.slot("report_to") if site and found else None
    if not (found and site and slot and slot.node) or slot.value not in (name := found[1].lower(), [name]):
        return
    find, imports = site.name_for("importlib.util.find_spec")
    edits = slot.set_to(f"{slot.code} if {find}({site.literal(name)}) else {site.literal('none')}") or []
    yield Remedy(
        "fix:tracker-absent",
        f"`report_to` names {name}, which is not installed",
        "`Trainer` refuses to start without it.",
        "Report to it only where it is installed",
        [*edits, *imports],
        f"Nothing is logged there until you run `pip install {name}`.",
    )


FOR_FAILURE = (no_tracker, strategies, default_bf16, no_checkpoint, unused_columns, early_stopping, absent_tracker)
