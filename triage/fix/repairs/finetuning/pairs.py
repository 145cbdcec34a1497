"""Preference data in a form that trl's trainers once took."""

import re
from collections.abc import Iterator

from packaging.version import Version

from triage.fix.repairs.finetuning.trl_data import class_of, on_given
from triage.fix.repairs.origins import source
from triage.fix.repairs.scene import Remedy, Scene
from triage.quoting import quoted

_PAIRED = ("DPO", "KTO", "ORPO", "CPO", "Reward")
_ONLY_PAD = r"(DPO)?DataCollatorWithPadding|DataCollatorFor(LanguageModeling|Seq2Seq)|default_data_collator"
_WITHOUT_PADDING = """def without_padding(row):
    return {
        f"{side}_ids": [int(id_) for id_, kept in zip(row[f"input_ids_{side}"], row[f"attention_mask_{side}"]) if kept]
        for side in ("chosen", "rejected")
    }
"""


def tokenized_pairs(scene: Scene) -> Iterator[Remedy]:
    """Where the text is still there, the trainer tokenizes that instead, without a word."""
    trainer = scene.trainer
    has_pairs = "input_ids_chosen" in scene.last("table").get("columns", {}) or scene.mentions("attention_mask_chosen")
    if not (trainer and class_of(trainer) == "RewardTrainer" and has_pairs) or scene.mentions("without_padding"):
        return
    if Version(scene.rehearsal.workspace.packages.get("trl", "0")) >= Version("0.24"):
        edits = on_given(scene, lambda data: f"{data}.map(without_padding)")
        yield Remedy(
            "fix:reward-columns",
            "`RewardTrainer` no longer reads `input_ids_chosen` and `input_ids_rejected`",
            "It takes tokenized pairs as `chosen_ids` and `rejected_ids`, with no padding and no mask.",
            "Give it your tokens under those names",
            edits and [*trainer.before(f"\n{_WITHOUT_PADDING}"), *edits],
            "The trainer leaves out pairs that are longer than `max_length`.",
        )


def _at_crash(scene: Scene) -> Iterator[Remedy]:
    if scene.passes_through("_prepare_dataset"):
        yield from tokenized_pairs(scene)


def mixed_forms(scene: Scene) -> Iterator[Remedy]:
    columns, trainer = scene.last("table").get("columns", {}), scene.trainer
    prompt, chosen = columns.get("prompt", {}), columns.get("chosen", {})
    if not (trainer and trainer.statement in scene.stack and scene.says("'list' object|concatenate|should be an str")):
        return
    if prompt.get("kind") == "str" and chosen.get("kind") == "dict":
        is_whole = chosen.get("shortest", 0) > 1
        turn = '{"prompt": [{"role": "user", "content": row["prompt"]}]}'
        change = f".remove_columns({trainer.literal('prompt')})" if is_whole else f".map(lambda row: {turn})"
        yield Remedy(
            "fix:preference-forms",
            "The prompts are text, and the answers are conversations",
            "trl needs one form for both.",
            "Let trl take the prompt from the conversations" if is_whole else "Make each prompt a user's turn",
            on_given(scene, lambda data: data + change),
        )
    answers = [name for name in ("chosen", "rejected", "completion") if columns.get(name, {}).get("kind") == "str"]
    if prompt.get("kind") == "dict" and answers:
        row = f'{{name: [{{"role": "assistant", "content": row[name]}}] for name in {trainer.literal(answers)}}}'
        title, cause = "The prompts are conversations, and the answers are text", "trl needs one form for both."
        edits = on_given(scene, lambda data: f"{data}.map(lambda row: {row})")
        yield Remedy("fix:preference-forms", title, cause, "Make each answer an assistant's turn", edits)


def positional_beta(scene: Scene) -> Iterator[Remedy]:
    """Up to trl 0.11 the loss's options came before `args`. With their names, `check` moves them into the config."""
    trainer = scene.trainer
    if not (trainer and class_of(trainer) == "DPOTrainer" and trainer.statement in scene.stack):
        return
    given = trainer.positionals[2:]
    if not given or not (isinstance(source(scene, given[0]).constant, int | float) or "beta" in given[0].name.lower()):
        return
    names, rest = ["beta"], iter(("args", "data_collator"))
    for site in given[1:]:
        value = source(scene, site).constant
        names.append(
            {str: "loss_type", float: "label_smoothing", int: "label_smoothing"}.get(type(value)) or next(rest)
        )
    edits = [edit for name, site in zip(names, given, strict=True) for edit in site.replaced(f"{name}={site.code}")]
    title, cause = "`beta` is passed by position", "The third argument of `DPOTrainer` is now its config."
    yield Remedy("sft-args-moved", title, cause, "Pass it by name", edits)


def other_collator(scene: Scene) -> Iterator[Remedy]:
    trainer = scene.trainer if scene.passes_through("train") and scene.says("KeyError|ValueError") else None
    given = trainer.argument("data_collator") if trainer and class_of(trainer).startswith(_PAIRED) else None
    if given and re.fullmatch(_ONLY_PAD, given.origin().callee or given.name):
        title = "The collator does not make the batches that this trainer reads"
        cause = "The trainer's own collator pads both answers, and marks where each one starts."
        yield Remedy("fix:preference-collator", title, cause, "Let the trainer pad", given.replaced("None"))


def verdicts(scene: Scene) -> Iterator[Remedy]:
    trainer, columns = scene.trainer, scene.last("table").get("columns", {})
    if not (trainer and class_of(trainer) == "KTOTrainer" and scene.says("'label'")) or "label" in columns:
        return
    flags = [name for name, column in columns.items() if column["kind"] == "bool" or column.get("high") == 1]
    if len(flags) == 1 and re.search(r"label|good|desir|up\b|like|prefer|correct|accept|chosen|helpful", flags[0]):
        title, cause = "The dataset has no column `label`", "KTO reads from it whether a completion is desirable."
        edits = on_given(scene, lambda data: f"{data}.rename_columns({trainer.literal({flags[0]: 'label'})})")
        is_opposite = re.search(r"(^|_)(un|dis|in|not)", flags[0])
        yield Remedy("fix:column", title, cause, f"Take {quoted(flags[0])} for it", [] if is_opposite else edits)


FOR_FAILURE = (_at_crash, mixed_forms, positional_beta, other_collator, verdicts)
FORESEEN = (tokenized_pairs,)
