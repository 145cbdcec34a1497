"""Preference data in a form that trl's trainers once took."""

from collections.abc import Iterator

from packaging.version import Version

from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.trl_data import class_of, on_given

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


FOR_FAILURE = (_at_crash, mixed_forms)
FORESEEN = (tokenized_pairs,)
