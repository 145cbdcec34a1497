"""The kind of dataset, and the columns, that trl's trainers now expect."""

import ast
import re
from collections.abc import Callable, Iterator

from triage.fix.repairs.common import set_argument
from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.sites import Site
from triage.quoting import quoted
from triage.rewrite.documents import Edit
from triage.rewrite.names import spellings

_PROMPTS = ("prompt", "instruction", "question", "query", "input", "problem")
_COMPLETIONS = ("completion", "output", "response", "answer")


def class_of(trainer: Site) -> str:
    """The name of trl's class, behind an alias or a subclass."""
    names = spellings(trainer.project, trainer.module, trainer.function.node)  # type: ignore[arg-type]
    return next((name.rpartition(".")[2] for name in names if name.startswith("trl.")), trainer.callee)


def given_datasets(scene: Scene) -> list[Site]:
    """What the trainer is given to train and evaluate on."""
    trainer = scene.trainer
    first = 4 if trainer and class_of(trainer) == "DPOTrainer" else 3
    given = [trainer.argument("train_dataset", first), trainer.argument("eval_dataset", first + 1)] if trainer else []
    found = []
    for site in filter(None, given):
        parts: tuple[ast.AST, ...]
        parts = (site.node.body, site.node.orelse) if isinstance(site.node, ast.IfExp) else (site.node,)
        parts = tuple(site.node.values) if isinstance(site.node, ast.Dict) else parts
        found += [site.at(part) for part in parts if site.at(part).origin().code != "None"]
    return found


def on_given(scene: Scene, change: Callable[[str], str]) -> list[Edit]:
    """Changes the datasets for the trainer only, so the rest of the script still finds its columns."""
    return [edit for site in given_datasets(scene) for edit in site.replaced(change(site.operand))]


def not_a_dataset(scene: Scene) -> Iterator[Remedy]:
    found = scene.says(r"`train_dataset` must be a `Dataset` or `IterableDataset`, got `(\w+)`")
    if not (found and scene.trainer) or found[1].endswith("DatasetDict"):
        return
    name, imports = scene.trainer.name_for("datasets.Dataset")
    value = next(filter(None, (scene.value(site.code.partition("[")[0]) for site in given_datasets(scene))), None)
    ways = {"list": "from_list(DATA)", "DataFrame": "from_pandas(DATA)", "dict": "from_dict(DATA)"}
    ways |= {"BatchEncoding": "from_dict(dict(DATA))"}
    way = ways.get(found[1], "from_list([DATA[index] for index in range(len(DATA))])")
    way = 'from_dict({"text": DATA})' if value and value.holds == ("str",) else way
    edits = on_given(scene, lambda data: f"{name}.{way.replace('DATA', data)}")
    yield Remedy(
        "fix:trl-dataset",
        f"The trainer is given a {quoted(found[1])}",
        "trl now takes only the datasets of the `datasets` library.",
        "Convert it",
        edits and [*edits, *imports],
        "" if found[1] in ways else "Each row is read once, before training, and kept in memory.",
    )


def text_field(scene: Scene) -> Iterator[Remedy]:
    found, trainer = scene.says(r"KeyError: '(text|prompt|completion|chosen|rejected|messages)'"), scene.trainer
    columns = scene.columns or scene.last("table").get("columns", {})
    if not (
        found
        and trainer
        and scene.failure
        and getattr(scene.failure.library_frame, "package", "") in ("trl", "datasets")
    ):
        return
    if not (scene.stack[0] == trainer.statement or scene.passes_through("train")):
        return
    texts = [name for name, column in columns.items() if column["kind"] == "str" and name.isidentifier()]
    title, cause = f"The dataset has no column {quoted(found[1])}", f"It has {', '.join(map(quoted, columns))}."
    prompt, completion = ([name for name in names if name in texts][:1] for names in (_PROMPTS, _COMPLETIONS))
    turns = [name for name, column in columns.items() if column["kind"] == "dict" and column["depth"] == 1]
    if class_of(trainer).startswith("SFT") and len(turns) == 1:
        edits = on_given(scene, lambda data: f"{data}.rename_columns({trainer.literal({turns[0]: 'messages'})})")
        yield Remedy("sft-text-column-missing", title, cause, f"Rename {quoted(turns[0])} to `messages`", edits)
    elif class_of(trainer).startswith("SFT") and prompt and completion and len(texts) == 2:
        names = {old: new for old, new in ((prompt[0], "prompt"), (completion[0], "completion")) if old != new}
        edits = on_given(scene, lambda data: f"{data}.rename_columns({trainer.literal(names)})")
        effect = "The two are joined with nothing between them, and only the completion is learned."
        yield Remedy("sft-text-column-missing", title, cause, "Train on prompts and completions", edits, effect)
    elif class_of(trainer).startswith("SFT") and {*texts} == {"instruction", "input", "output"}:
        row = '{"prompt": f"{row[\'instruction\']}\\n{row[\'input\']}\\n", "completion": row["output"]}'
        edits = on_given(scene, lambda data: f"{data}.map(lambda row: {row})")
        effect = "The instruction and the input each end with a line break, and only the output is learned."
        yield Remedy("sft-text-column-missing", title, cause, "Train on prompts and completions", edits, effect)
    elif class_of(trainer).startswith(("GRPO", "RLOO")) and (prompt := prompt or texts[: len(texts) == 1]):
        row = f"{{{trainer.literal('prompt')}: row[{trainer.literal(prompt[0])}]}}"
        edits = on_given(scene, lambda data: f"{data}.map(lambda row: {row})")
        yield Remedy("fix:column", title, cause, f"Take {quoted(prompt[0])} as the prompt", edits)
    elif class_of(trainer).startswith("KTO") and prompt and completion:
        names = {old: new for old, new in ((prompt[0], "prompt"), (completion[0], "completion")) if old != new}
        edits = on_given(scene, lambda data: f"{data}.rename_columns({trainer.literal(names)})")
        yield Remedy("fix:column", title, cause, "Rename them to `prompt` and `completion`", edits)
    elif class_of(trainer).startswith("SFT") and texts:
        name = max(texts, key=lambda name: columns[name]["characters"])
        effect = "The other columns are not trained on." if len(texts) > 1 else ""
        edits = set_argument(scene, "dataset_text_field", name)
        if not (scene.arguments and scene.arguments.callee == "SFTConfig"):
            edits = on_given(scene, lambda data: f"{data}.rename_columns({trainer.literal({name: 'text'})})")
        edits = edits if len(texts) == 1 or not completion else []
        yield Remedy("sft-text-column-missing", title, cause, f"Train on {quoted(name)}", edits, effect)
    elif others := _preference_columns(texts):
        edits = on_given(scene, lambda data: f"{data}.rename_columns({trainer.literal(others)})")
        action = f"Rename {', '.join(f'{quoted(old)} to `{new}`' for old, new in others.items())}"
        yield Remedy("fix:column", title, cause, action, edits)


def _preference_columns(names: list[str]) -> dict[str, str]:
    patterns = {
        "prompt": "|".join(_PROMPTS),
        "chosen": "chosen|(?<!dis)preferred|good|better|accepted|winn|positive|_[jw]$",
        "rejected": "reject|dispreferred|bad|worse|los[ei]|negative|_[kl]$",
    }
    found = {new: [name for name in names if re.search(pattern, name)] for new, pattern in patterns.items()}
    return {old[0]: new for new, old in found.items() if len(old) == 1 and new not in names}


def tokenized_twice(scene: Scene) -> Iterator[Remedy]:
    if scene.says("'list' object has no attribute 'numel'") and scene.last("trainer").get("library") == "trl":
        names = [name for name in ("input_ids", "attention_mask") if name in scene.columns]
        yield Remedy(
            "list-inputs-reach-trainer",
            "Columns that were tokenized beforehand reach the trainer as lists",
            "This trainer tokenizes the text itself, and passes other columns through unpadded.",
            "Give it the text columns only",
            on_given(scene, lambda data: f"{data}.remove_columns({names})") if names else [],
        )


FOR_FAILURE = (not_a_dataset, text_field, tokenized_twice)
