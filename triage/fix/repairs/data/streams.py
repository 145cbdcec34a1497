"""A dataset that is streamed, and is used as one that has a length."""

import ast
from collections.abc import Iterator

from triage.fix.repairs.scene import Remedy, Scene

_LOCAL = ("data_files", "from_generator", "to_iterable_dataset", "IterableDataset)")
_OF_TABLES = ("num_proc", "desc", "load_from_cache_file", "keep_in_memory", "writer_batch_size", "cache_file_name")


def no_steps(scene: Scene) -> Iterator[Remedy]:
    """Only for rows on this machine. A stream from the Hub may be far too long to count."""
    trainer = scene.trainer
    if not (trainer and scene.says("max_steps has to be specified|max_steps must be set")):
        return
    rows, given = trainer.argument("train_dataset", 3), trainer.argument("args", 1)
    if not (rows and given and any(map(scene.mentions, _LOCAL))) or scene.mentions("while True"):
        return
    is_named = isinstance(given.node, ast.Name | ast.Attribute)
    name = given.code if is_named else "training_args"
    lines = [] if is_named else [f"{name} = {given.code}"]
    lines += [
        f"rows_per_step = {name}.train_batch_size * {name}.gradient_accumulation_steps * {name}.world_size",
        f"{name}.max_steps = math.ceil({name}.num_train_epochs * sum(1 for _ in {rows.code}) / rows_per_step)",
    ]
    yield Remedy(
        "iterable-needs-max-steps",
        "A streamed dataset has no length",
        "`Trainer` can't turn epochs into steps, so it needs `max_steps`.",
        "Count the rows, and take as many steps as the epochs come to",
        [*trainer.before("\n".join(lines)), *given.replaced(name), *trainer.importing("import math")],
        "Counting reads the whole stream once before training. If you know the number, write it instead.",
    )


def no_length(scene: Scene) -> Iterator[Remedy]:
    is_local = any(map(scene.mentions, _LOCAL)) and not scene.mentions("while True")
    if not (is_local and scene.says(r"'IterableDataset' has no len")):
        return
    for call, _ in scene.parts(ast.Call):
        if call.callee == "len" and scene.seen(call.positionals[0]).type == "IterableDataset":
            edits = call.replaced(f"sum(1 for _ in {call.positionals[0].code})")
            title, cause = "A streamed dataset has no length", "Its rows are not known until they are read."
            yield Remedy("fix:stream-length", title, cause, "Count them", edits, "That reads the whole stream once.")


def table_options(scene: Scene) -> Iterator[Remedy]:
    if not scene.says(r"IterableDataset\w*\.(map|filter)\(\) got an unexpected keyword"):
        return
    call = scene.running("map", "filter")
    slots = [slot for slot in map(call.slot, _OF_TABLES) if slot] if call else []
    title, cause = "A stream is given options for a table", "It is mapped row by row as it is read, with no cache."
    effect = "For several processes, give the `DataLoader` workers."
    yield Remedy("fix:stream-options", title, cause, "Leave them out", [slot.removed() for slot in slots], effect)


FOR_FAILURE = (no_steps, no_length, table_options)
