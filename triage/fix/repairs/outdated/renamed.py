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

_IN_PLACE = ("rename_column_", "remove_columns_", "cast_", "flatten_")
# By callee: the parameters that could once be given by position, from the first that no longer can.
_POSITIONS = {
    "compute_class_weight": (1, "classes y"),
    "confusion_matrix": (2, "labels sample_weight"),
    "classification_report": (2, "labels target_names"),
    **dict.fromkeys(("f1_score", "precision_score", "recall_score"), (2, "labels pos_label average")),
    **dict.fromkeys(("KFold", "StratifiedKFold"), (1, "shuffle random_state")),
    **dict.fromkeys(("drop", "concat", "sort_values"), (1, "axis")),
    **dict.fromkeys(("any", "all", "dropna"), (0, "axis")),
    **dict.fromkeys(("read_csv", "to_csv"), (1, "sep")),
    **dict.fromkeys(("split", "rsplit"), (1, "n expand")),
    "drop_duplicates": (1, "keep"),
    "pivot": (0, "index columns values"),
    "generate": (0, "input_ids"),
}
# By callee and keyword: its new name, or nothing where leaving it out does the same.
_KEYWORDS = {
    ("OneHotEncoder", "sparse"): "sparse_output",
    ("TSNE", "n_iter"): "max_iter",
    ("LogisticRegression", "multi_class"): "",
    ("to_csv", "line_terminator"): "lineterminator",
    ("percentile", "interpolation"): "method",
    ("quantile", "interpolation"): "method",
    ("sort", "column"): "column_names",
}


def renamed_method(scene: Scene) -> Iterator[Remedy]:
    found = scene.says(r"'(DataFrame|Series|\w+Vectorizer|OneHotEncoder)' object has no attribute '(\w+)'")
    if not found or not (call := scene.running(found[2])):
        return
    old, title = found[2], f"`{found[1]}.{found[2]}` has been removed"
    if new := _METHODS.get(old):
        same = (site.function for site in scene.nodes(ast.Call) if site.function.code == call.function.code)
        edits = [edit for site in same for edit in site.replaced(f"{site.code.removesuffix(old)}{new}")]
        yield Remedy("fix:removed-method", title, f"`{new}` does the same.", f"Call `{new}`", edits)
    if old == "append":
        calls = (site for site in scene.nodes(ast.Call) if site.function.code == call.function.code)
        alike = (site for site in calls if site == call or not isinstance(site.statement.node, ast.Expr))
        edits = list(dict.fromkeys(edit for site in alike for edit in _concatenated(scene, site, found[1])))
        yield Remedy("fix:removed-method", title, "pandas 2 has only `concat`.", "Call `concat`", edits)


def in_place(scene: Scene) -> Iterator[Remedy]:
    if scene.says(rf"'Dataset(Dict)?' object has no attribute '({'|'.join(_IN_PLACE)})'"):
        calls = (site for site in scene.nodes(ast.Call) if site.callee in _IN_PLACE)
        edits = [
            e for site in calls for e in site.function.replaced(f"{site.receiver.code} = {site.function.code[:-1]}")
        ]
        title, cause = "A dataset is changed in place", "Since datasets 2 each method returns a new one."
        yield Remedy("fix:removed-method", title, cause, "Keep what it returns", edits)


def _concatenated(scene: Scene, call: Site, kind: str) -> list[Edit]:
    if not (other := call.argument("other", 0)):
        return []
    concat, imports = call.name_for("pandas.concat")
    added, given = other.code, other.origin().node
    value = scene.value(other.code)
    is_row = isinstance(given, ast.Dict) or other.origin().callee in ("dict", "Series")
    is_row = kind == "DataFrame" and (value.type in ("dict", "Series") if value else is_row)
    are_rows = isinstance(given, ast.List) and any(isinstance(item, ast.Dict) for item in given.elts)
    if is_row or are_rows or (value and value.type == "list" and value.items):
        added = f"{concat.removesuffix('concat')}DataFrame({f'[{added}]' if is_row else added})"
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
    if not scene.says("unexpected keyword argument '(error|warn)_bad_lines'"):
        return
    edits = []
    for call in scene.calls("pandas.read_csv|pandas.read_table|datasets.load_dataset"):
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


def keyword_only(scene: Scene) -> Iterator[Remedy]:
    is_wrong = scene.says(r"takes (from \d+ to )?\d+ positional arguments? but|too many positional arguments")
    site = scene.failing_expression if is_wrong else None
    call = site if site and site.callee else scene.running(*_POSITIONS) if is_wrong else None
    if call and call.callee in _POSITIONS:
        first, names = _POSITIONS[call.callee]
        given = (call.argument("", position) for position in range(first, first + len(names.split())))
        pairs = zip(names.split(), given, strict=True)
        edits = [edit for name, site in pairs if site for edit in site.replaced(f"{name}={site.code}")]
        title, cause = f"`{call.callee}` is given too much by position", "It takes these options only by keyword."
        yield Remedy("fix:keyword-only", title, cause, "Name them", edits)


def renamed_keyword(scene: Scene) -> Iterator[Remedy]:
    for (callee, old), new in _KEYWORDS.items():
        if scene.says(f"unexpected keyword argument '{old}'") and scene.running(callee):
            slots = filter(None, (site.slot(old) for site in scene.nodes(ast.Call) if site.callee == callee))
            edits = [slot.renamed(new) if new else slot.removed() for slot in slots if new or slot.value != "ovr"]
            cause, action = (f"It is `{new}` now.", "Rename it") if new else ("That is the default now.", "Remove it")
            yield Remedy("fix:keyword-name", f"`{callee}` no longer takes `{old}`", cause, action, edits)


def path_object(scene: Scene) -> Iterator[Remedy]:
    given = (site.argument("data_files") for site in scene.calls("datasets.load_dataset"))
    if scene.says("Path' object is not iterable") and scene.running("load_dataset"):
        paths = (site for site in given if site and not isinstance(site.origin().node, ast.Dict | ast.List))
        edits = [edit for site in paths for edit in site.replaced(f"str({site.code})")]
        yield Remedy("fix:data-files", "`data_files` is a `Path`", "It takes strings.", "Convert it", edits)


def unshuffled_folds(scene: Scene) -> Iterator[Remedy]:
    call = scene.running("KFold", "StratifiedKFold")
    if call and scene.says("Setting a random_state has no effect since shuffle is False"):
        yield Remedy(
            "fix:fold-seed",
            "The folds have a seed and are not shuffled",
            "scikit-learn once ignored the seed, and now refuses it.",
            "Shuffle them",
            call.with_keyword("shuffle", "True"),
            "The folds hold other rows than before.",
        )


FOR_FAILURE = (
    keyword_only,
    renamed_keyword,
    unshuffled_folds,
    path_object,
    renamed_method,
    in_place,
    root_of_error,
    bad_lines,
    renamed_attribute,
)
