"""Plain PyTorch: tensors that come from NumPy or go to it, and a loader's iterator."""

import ast
from collections.abc import Iterator

from triage.fix.repairs.scene import Remedy, Scene

# By module: a word that shows its use, and its classes that hold data and run nothing.
_HARMLESS = {
    "argparse": ("argparse", "argparse.Namespace"),
    "pathlib": ("Path", "pathlib.PosixPath, pathlib.WindowsPath"),
    "numpy": (
        "numpy",
        'numpy.ndarray, numpy.dtype, *(type(numpy.dtype(code)) for code in "?bBhilefd"),\n'
        '    *((getattr(numpy._core.multiarray, name), f"numpy.{core}.multiarray.{name}")\n'
        '      for name in ("scalar", "_reconstruct") for core in ("core", "_core"))',
    ),
}


def double_inputs(scene: Scene) -> Iterator[Remedy]:
    """Outermost call first, so that every path through the model gets the converted tensor."""
    if not scene.says(r"(?i)\bdouble\b.{0,40}\bfloat\b|\bfloat\b.{0,40}\bdouble\b|torch\.float64.{0,80}torch\.float32"):
        return
    for statement in reversed(scene.stack):
        for call in statement.within(ast.Call) if not hasattr(statement.node, "body") else ():
            model = scene.value(call.function.code)
            if not model or model.training is None or model.dtype != "float32":
                continue
            given = [call.at(node) for node in call.node.args]  # type: ignore[attr-defined]
            # `x`, `x.to(device)` or `x.view(...)`.
            names = [(index, site.receiver.code if site.callee else site.code) for index, site in enumerate(given)]
            wide = [index for index, name in names if (value := scene.value(name)) and value.dtype == "float64"]
            others = (site for site in scene.nodes(ast.Call) if site.function.code == call.function.code)
            same = [site for site in others if site.module is call.module and len(site.node.args) == len(given)]  # type: ignore[attr-defined]
            inputs = filter(None, (site.argument("", index) for site in same for index in wide))
            yield Remedy(
                "dtype-mismatch",
                "The inputs are float64, and the model is float32",
                "NumPy and pandas make float64 by default, and a tensor keeps the type of its array.",
                "Convert the inputs with `.float()`",
                [e for site in inputs if ".float()" not in site.code for e in site.replaced(f"{site.operand}.float()")],
                "The inputs are rounded to the model's precision.",
            )


def attached_to_numpy(scene: Scene) -> Iterator[Remedy]:
    call = scene.running("numpy") if scene.says(r"Can't call numpy\(\) on Tensor that requires grad") else None
    if call:
        yield Remedy(
            "fix:numpy-needs-detach",
            "A tensor that requires a gradient is converted to NumPy",
            "An array can't be part of the graph.",
            "Detach it first",
            call.function.replaced(f"{call.receiver.operand}.detach().numpy"),
        )


def iterator_next(scene: Scene) -> Iterator[Remedy]:
    call = scene.running("next") if scene.says(r"DataLoaderIter' object has no attribute 'next'") else None
    if call:
        same = (site for site in scene.nodes(ast.Call) if site.code == call.code)
        yield Remedy(
            "fix:iterator-next",
            "A `DataLoader`'s iterator has no `next` method",
            "It was an alias for Python 2, which torch 1.13 removed.",
            "Call the built-in `next`",
            [edit for site in same for edit in site.replaced(f"next({site.receiver.code})")],
        )


def scalar_indexed(scene: Scene) -> Iterator[Remedy]:
    site = scene.failing_expression if scene.says("invalid index of a 0-dim tensor") else None
    if site and site.code.endswith("[0]"):
        code = f"{site.code.removesuffix('[0]').removesuffix('.data')}.item()"
        edits = [edit for same in scene.nodes(ast.Subscript) if same.code == site.code for edit in same.replaced(code)]
        title, cause = "A single number is indexed", "Since torch 0.4 a loss has no dimensions."
        yield Remedy("fix:scalar-indexed", title, cause, "Call `item`", edits)


def plain_globals(scene: Scene) -> Iterator[Remedy]:
    """Unlike `weights_only=False`, this needs no trust in the file."""
    found = scene.says(rf"(?s)Weights only load failed.*GLOBAL ({'|'.join(_HARMLESS)})\.")
    call = scene.running("load")
    if not (found and call) or "add_safe_globals" in call.module.code:
        return
    modules = [name for name, (word, _) in _HARMLESS.items() if name == found[1] or scene.mentions(word)]
    allow, imports = call.name_for("torch.serialization.add_safe_globals")
    imports += [edit for name in modules for edit in call.importing(f"import {name}")]
    classes = "".join(f"    {_HARMLESS[name][1]},\n" for name in modules)
    yield Remedy(
        "torch-load-weights-only",
        "`torch.load` now loads only weights unless it is told otherwise",
        f"The file also holds values of `{found[1]}`.",
        "Allow the classes that hold data and run no code",
        [*call.before(f"{allow}([\n{classes}])"), *imports],
    )


def float_ids(scene: Scene) -> Iterator[Remedy]:
    calls = scene.parts(ast.Call, frames=2) if scene.says("argument #1 'indices' to have one of") else []
    for call in (call for call, _ in calls if scene.seen(call.function).is_a("Module")):
        given = call.argument("input_ids", 0)
        if given and scene.seen(given).dtype.startswith("float") and "id" in given.code.lower():
            title, cause = "The token ids are floats", "An embedding looks its rows up by integers."
            yield Remedy("fix:ids-dtype", title, cause, "Convert them with `.long()`", given.followed_by(".long()"))


def mask_axis(scene: Scene) -> Iterator[Remedy]:
    """A mask with a value for each token meets states with a vector for each."""
    for site, _ in scene.parts(ast.BinOp, ast.Call) if scene.says("expanded size|must match the size|expand") else ():
        if not site.callee.startswith("expand") and not isinstance(site.node, ast.BinOp):
            continue
        parts = [(item, list(scene.seen(item).shape or ())) for item in site.within(ast.Name, ast.Subscript)]
        states = [shape[:2] for _, shape in parts if len(shape) == 3]
        masks = [item for item, shape in parts if shape in states and "mask" in item.code]
        title, cause = "The mask has no axis for the features", "It has one value for each token."
        edits = [edit for item in masks for edit in item.followed_by(".unsqueeze(-1)")]
        yield Remedy("fix:mask-axis", title, cause, "Add that axis", edits)


def narrow_labels(scene: Scene) -> Iterator[Remedy]:
    """pandas' category codes are int8, and transformers takes only wider integers for class numbers."""
    for keyword, _ in scene.parts(ast.keyword, frames=2) if scene.says("Target size") else ():
        given = keyword.part("value")
        seen = scene.seen(given)
        if keyword.name == "labels" and seen.dtype in ("int8", "uint8", "int16") and len(seen.shape or ()) == 1:
            title, cause = f"The labels are {seen.dtype}", "So the model picks the loss for yes-or-no labels."
            yield Remedy("fix:target-dtype", title, cause, "Convert them with `.long()`", given.followed_by(".long()"))


def no_batch_axis(scene: Scene) -> Iterator[Remedy]:
    for call, _ in scene.parts(ast.Call, frames=2):
        is_model = scene.seen(call.function).is_a("PreTrainedModel")
        given = [call.argument("input_ids", 0), *map(call.argument, ("attention_mask", "token_type_ids"))]
        flat = [site for site in given if is_model and site and len(scene.seen(site).shape or ()) == 1]
        if flat[:1] == given[:1] and not (scene.inspected and scene.inspected[0]["own"]):
            title, cause = "The model is given one row", "It takes a batch of rows."
            edits = [edit for site in flat for edit in site.followed_by(".unsqueeze(0)")]
            yield Remedy("fix:batch-axis", title, cause, "Make it a batch of one", edits)


def joined_scalars(scene: Scene) -> Iterator[Remedy]:
    """`hstack` takes single numbers, and also the vectors that several processes gather."""
    call = scene.running("cat", "concatenate", "concat") if scene.says("zero-dimensional .* concatenated") else None
    if call and len(call.positionals) == 1:
        title, cause = "Single numbers are concatenated", "They have no dimension to join along."
        edits = call.replaced(f"{call.receiver.code}.hstack({call.positionals[0].code})")
        yield Remedy("fix:scalars-joined", title, cause, "Join them with `hstack`", edits)


FOR_FAILURE = (
    plain_globals,
    double_inputs,
    attached_to_numpy,
    iterator_next,
    scalar_indexed,
    float_ids,
    mask_axis,
    narrow_labels,
    no_batch_axis,
    joined_scalars,
)
