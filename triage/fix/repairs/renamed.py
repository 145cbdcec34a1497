"""Removed names that `check` does not find: those of pandas and scikit-learn, and attributes of objects."""

import ast
from collections.abc import Iterator

from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.sites import Site
from triage.rewrite.documents import Edit

_METHODS = {
    "iteritems": "items",
    "applymap": "map",
    "as_matrix": "to_numpy",
    "get_feature_names": "get_feature_names_out",
}
_ATTRIBUTES = {
    "max_len": "{}.model_max_length",
    "additional_special_tokens": "{}.extra_special_tokens",
    "use_fp16": '({}.mixed_precision != "no")',
}


def renamed_method(scene: Scene) -> Iterator[Remedy]:
    found = scene.says(r"'(DataFrame|Series|\w+Vectorizer|OneHotEncoder)' object has no attribute '(\w+)'")
    if not found or not (call := scene.running(found[2])):
        return
    old, title = found[2], f"`{found[1]}.{found[2]}` has been removed"
    if new := _METHODS.get(old):
        edits = call.function.replaced(f"{call.function.code.removesuffix(old)}{new}")
        yield Remedy("fix:removed-method", title, f"`{new}` does the same.", f"Call `{new}`", edits)
    if old == "append":
        yield Remedy("fix:removed-method", title, "pandas 2 has only `concat`.", "Call `concat`", _concatenated(call))


def _concatenated(call: Site) -> list[Edit]:
    if not (other := call.argument("other", 0)):
        return []
    concat, imports = call.name_for("pandas.concat")
    added, given = other.code, other.origin().node
    if isinstance(given, ast.Dict) or other.origin().callee == "dict":
        added = f"{concat.removesuffix('concat')}DataFrame([{added}])"
        imports = [*imports, *call.name_for("pandas.DataFrame")[1]] if "." not in concat else imports
    elif isinstance(given, ast.List):
        added = f"*{added}"
    options = "".join(f", {item.code}" for item in call.keywords if not item.code.startswith("other"))
    return [*call.replaced(f"{concat}([{call.receiver.code}, {added}]{options})"), *imports]


def root_of_error(scene: Scene) -> Iterator[Remedy]:
    if not scene.says("unexpected keyword argument 'squared'"):
        return
    edits = []
    for call in scene.calls("sklearn.*mean_squared*_error"):
        if (slot := call.slot("squared")) and isinstance(slot.value, bool):
            name, imports = call.name_for(f"sklearn.metrics.root_{call.callee}")
            edits += [slot.removed(), *([] if slot.value else [*call.function.replaced(name), *imports])]
    title, cause = "`squared` has been removed from scikit-learn", "The root of the error has its own function."
    yield Remedy("fix:squared", title, cause, "Call the function that gives the same number", edits)


def bad_lines(scene: Scene) -> Iterator[Remedy]:
    if not scene.says("unexpected keyword argument 'error_bad_lines'"):
        return
    edits = []
    for call in scene.calls("pandas.read_csv|pandas.read_table"):
        if (slot := call.slot("error_bad_lines")) and isinstance(slot.value, bool):
            warns = call.slot("warn_bad_lines")
            value = "error" if slot.value else "skip" if warns and warns.value is False else "warn"
            edits += [slot.renamed("on_bad_lines"), *(slot.set_to(call.literal(value)) or ())]
            edits += [warns.removed()] if warns else []
    title, cause = "`error_bad_lines` has been removed", "pandas 2 has `on_bad_lines` in its place."
    yield Remedy("fix:bad-lines", title, cause, "Ask for the same with `on_bad_lines`", edits)


def renamed_attribute(scene: Scene) -> Iterator[Remedy]:
    found = scene.says(r"(Tokenizer|Backend|Accelerator)\w*'? (?:object )?has no attribute '?(\w+)")
    site = scene.failing_expression
    if found and site and isinstance(site.node, ast.Attribute) and (new := _ATTRIBUTES.get(found[2])):
        code = new.format(site.at(site.node.value).code)
        edits = [edit for same in scene.nodes(ast.Attribute) if same.code == site.code for edit in same.replaced(code)]
        title, cause = f"`{found[2]}` has been removed", "The same value is there under another name."
        yield Remedy("fix:removed-attribute", title, cause, "Read that", edits)


FOR_FAILURE = (renamed_method, root_of_error, bad_lines, renamed_attribute)
