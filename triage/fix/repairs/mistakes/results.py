"""A result that is lost: never assigned, never returned, or assigned from a method that works in place."""

import ast
import re
from collections.abc import Iterator

from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.sites import Site
from triage.rewrite.documents import Edit

_OF_TABLES = """map filter rename_column rename_columns remove_columns select_columns add_column cast_column cast
    class_encode_column with_format with_transform train_test_split dropna fillna rename reset_index astype drop
    merge_and_unload"""
_OF_TENSORS = "float long squeeze unsqueeze view reshape flatten permute transpose argmax mean"
_IN_PLACE = """set_format set_transform append extend sort update load_state_dict resize_token_embeddings add_tokens
    add_special_tokens gradient_checkpointing_enable print_trainable_parameters backward"""
_CALLED_FOR_A_VALUE = ("forward", "__getitem__", "__len__", "__call__", "compute_loss")
_GIVES_NOTHING = r"print|log\w*|info|append|update|step|backward|save\w*|zero_grad|write|dump|train|eval"


def dropped(scene: Scene) -> Iterator[Remedy]:
    tensors = {site.code for site, seen in scene.parts(ast.Name, frames=3) if seen.is_a("Tensor")}
    edits = []
    for call in (site for site in scene.nodes(ast.Call) if isinstance(site.parent.node, ast.Expr)):
        owner = call.positionals[0] if call.callee == "get_peft_model" and call.positionals else call.receiver
        is_new = call.callee in (*_OF_TABLES.split(), "get_peft_model") and owner != call.function
        is_new |= call.callee in _OF_TENSORS.split() and owner.code in tensors
        is_variable = isinstance(owner.node, ast.Name | ast.Attribute | ast.Subscript)
        is_other = re.search(r"(?i)pool|executor|^(os|p|ex)$|path", owner.code) or call.slot("inplace")
        is_done = scene.may_have_run(call) and call.statement not in scene.stack
        if is_new and is_variable and not is_other and is_done and _is_used_later(owner):
            edits += call.replaced(f"{owner.code} = {call.code}")
    title, cause = "A result is thrown away", "This call returns a new object, and leaves the old one as it was."
    yield Remedy("fix:result-dropped", title, cause, "Assign it", edits)


def _is_used_later(owner: Site) -> bool:
    name = next(owner.within(ast.Name), owner).name
    return any(owner.statement.precedes(owner.at(use).statement) for use in owner.module.uses.get(name, ()))


def overwritten(scene: Scene) -> Iterator[Remedy]:
    edits = []
    for call in filter(scene.may_have_run, scene.nodes(ast.Call)):
        is_in_place = call.callee in _IN_PLACE.split() or ((slot := call.slot("inplace")) and slot.value is True)
        is_shuffle = call.function.code.endswith("random.shuffle") and call.positionals
        owner = call.positionals[0] if is_shuffle else call.receiver
        is_plain = call.callee not in ("append", "sort", "update") or scene.says("NoneType")
        if (is_in_place or is_shuffle) and is_plain and call.target == owner.code and call.parent == call.statement:
            edits += call.statement.replaced(call.code)
    title, cause = "An object is replaced by what its method returns", "That method changes it in place."
    yield Remedy("fix:in-place", title, cause, "Call it without assigning", edits)


def not_returned(scene: Scene) -> Iterator[Remedy]:
    for function in filter(scene.may_have_run, scene.nodes(ast.FunctionDef)):
        if not any(function.within(ast.Return, ast.Yield, ast.Raise)) and _is_needed(scene, function):
            title, cause = (
                f"`{function.name}` returns nothing",
                "Its result is used, and without `return` that is `None`.",
            )
            yield Remedy("fix:no-return", title, cause, "Return what it computes", _returning(function))


def _is_needed(scene: Scene, function: Site) -> bool:
    for use in (site for site in scene.nodes(ast.Name) if site.name == function.name and scene.may_have_run(site)):
        parent = use.parent
        if parent.callee == use.name and not isinstance(parent.parent.node, ast.Expr) and scene.says("None"):
            return True
        if parent.callee == "map" or parent.name in ("compute_metrics", "collate_fn", "data_collator", "model_init"):
            return True
    return function.name in _CALLED_FOR_A_VALUE and bool(scene.says("None"))


def _returning(function: Site) -> list[Edit]:
    last = function.at(function.node.body[-1])  # type: ignore[attr-defined]
    if isinstance(last.node, ast.Expr) and not re.fullmatch(_GIVES_NOTHING, last.part("value").callee):
        return [] if isinstance(last.part("value").node, ast.Constant) else last.replaced(f"return {last.code}")
    targets = getattr(last.node, "targets", ())
    owner = next(last.at(targets[0]).within(ast.Name), None) if targets else None
    return last.after(f"return {owner.code}") if owner and owner.code != "self" else []


def trailing_comma(scene: Scene) -> Iterator[Remedy]:
    lone = [site for site in scene.nodes(ast.Tuple) if site.code.endswith(",") and len(site.node.elts) == 1]  # type: ignore[attr-defined]
    edits = [
        e for site in lone if site.is_read and site.parent == site.statement for e in site.replaced(site.code[:-1])
    ]
    title, cause = "A stray comma makes a tuple", "`x = 1,` assigns a tuple of one element."
    yield Remedy("fix:stray-comma", title, cause, "Remove it", edits if scene.says(r"tuple|,\)") else [])


FOR_FAILURE = (trailing_comma, overwritten, dropped, not_returned)
