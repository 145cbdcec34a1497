"""Which text `SFTTrainer` trains on: that of a `formatting_func`, or of the column that the script names."""

import ast
import re
from collections.abc import Iterator

from triage.fix.repairs.common import set_argument
from triage.fix.repairs.finetuning.trl_data import class_of, on_given
from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.sites import Site
from triage.quoting import quoted

_PREFERRED = (
    "Where a dataset has `prompt` or `messages`, trl now trains on those, whatever else it is told to train on."
)
_OVERRULED = "KeyError: 'completion'|formatting function was provided while|chat_template is not set|a chat template"


def definition_of(scene: Scene, given: Site) -> Site | None:
    """The function or lambda that is passed, in whichever file it is."""
    if isinstance(given.origin().node, ast.Lambda):
        return given.origin()
    made = given.origin()
    name = (made.positionals[0] if made.callee == "partial" and made.positionals else made).code.rpartition(".")[2]
    return next((site for site in scene.nodes(ast.FunctionDef) if getattr(site.node, "name", "") == name), None)


def _returns_list(function: Site) -> bool:
    node = function.node
    returned = [getattr(site.node, "value", None) for site in function.within(ast.Return)]
    values = [node.body] if isinstance(node, ast.Lambda) else filter(None, returned)
    made = [function.at(value) for value in values]
    names = {site.code for site in made}
    assigned = (site for site in function.within(ast.Assign, ast.AnnAssign) if getattr(site.node, "value", None))
    made += [site.part("value") for site in assigned if re.split(r"\W", site.code)[0] in names]
    return any(isinstance(site.node, ast.List | ast.ListComp) or site.callee == "list" for site in made)


def _reads_batch(function: Site) -> bool:
    """It loops, or takes an element of a column."""
    nested = (
        site for site in function.within(ast.Subscript) if isinstance(getattr(site.node, "value", 0), ast.Subscript)
    )
    return any(function.within(ast.For, ast.comprehension)) or any(nested)


def _text_of_row(scene: Scene, given: Site) -> str:
    """Code for the text of `row`."""
    function = definition_of(scene, given)
    returned = [site.node for site in function.within(ast.Dict)] if function else []
    if scene.says("'dict' object has no attribute 'endswith'") and function and len(returned) == 1:
        keys = getattr(returned[0], "keys", [])
        return f"{given.operand}(row)" + (f"[{function.at(keys[0]).code}]" if len(keys) == 1 else "")
    is_list = _returns_list(function) if function else False
    if not (is_list or scene.says("'list' object has no attribute 'endswith'")):
        return f"{given.operand}(row)"
    is_batch = function is None or _reads_batch(function)
    return f"{given.operand}({'{name: [value] for name, value in row.items()}' if is_batch else 'row'})[0]"


def formatting_function(scene: Scene) -> Iterator[Remedy]:
    trainer = scene.trainer
    given = trainer.argument("formatting_func") if trainer and trainer.statement in scene.stack else None
    if not (trainer and given) or (given.code.startswith("lambda row:") and given.code.endswith("]")):
        return
    text, columns = _text_of_row(scene, given), {*scene.last("table").get("columns", {})}
    is_overruled = scene.says(_OVERRULED) or (text.endswith("[0]") and columns & {"prompt", "messages"})
    if is_overruled and (slot := trainer.slot("formatting_func")):
        key = trainer.literal("text")
        edits = on_given(scene, lambda data: f"{data}.map(lambda row: {{{key}: {text}}}).select_columns([{key}])")
        title, action = "`formatting_func` is passed over", "Format the rows first, and give it only their text"
        yield Remedy("fix:formatting-func", title, _PREFERRED, action, edits and [*edits, slot.removed()])
    elif text.endswith("]") and scene.passes_through("_prepare_dataset"):
        yield Remedy(
            "fix:formatting-func",
            "`formatting_func` does not return one string",
            "trl now calls it with one row, and expects one string.",
            "Take the one text that it gives for that row",
            given.replaced(f"lambda row: {text}"),
        )


def named_column(scene: Scene) -> Iterator[Remedy]:
    trainer, columns = scene.trainer, scene.last("table").get("columns", {})
    if not (trainer and class_of(trainer) == "SFTTrainer" and scene.passes_through("_prepare_dataset")):
        return
    slot = scene.arguments.slot("dataset_text_field") if scene.arguments else None
    given = scene.arguments.argument("dataset_text_field") if scene.arguments else None
    name = getattr(given.origin().node, "value", None) if given else slot.value if slot else "text"
    if columns.get(name, {}).get("kind") == "dict" and scene.says("'list' object has no attribute 'endswith'"):
        edits = on_given(scene, lambda data: f"{data}.rename_columns({trainer.literal({name: 'messages'})})")
        title, cause = f"The column {quoted(str(name))} holds conversations", "trl looks for those in `messages`."
        yield Remedy("sft-text-column-missing", title, cause, "Rename it", edits)
    if trainer.slot("formatting_func") or not scene.says(_OVERRULED) or columns.get(name, {}).get("kind") != "str":
        return
    change, edits = f".select_columns({trainer.literal([name])})", []
    if name == "prompt":
        change += f".rename_columns({trainer.literal({name: 'text'})})"
        edits = set_argument(scene, "dataset_text_field", "text")
    edits += on_given(scene, lambda data: data + change)
    title = f"The column {quoted(str(name))} is passed over"
    yield Remedy("sft-text-column-missing", title, _PREFERRED, "Give the trainer only that text", edits)


FOR_FAILURE = (formatting_function, named_column)
