"""Something that holds a tensor, or could be one, where the tensor itself is needed."""

import ast
from collections.abc import Iterator

from triage.fix.repairs.origins import source
from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.seen import Seen
from triage.fix.repairs.sites import Site
from triage.quoting import quoted
from triage.rewrite.documents import Edit

_OF_LOGITS = ("argmax", "softmax", "sigmoid", "tensor", "from_numpy", "squeeze", "flatten", "reshape", "shape")
_FIELDS = ("logits", "loss", "last_hidden_state", "pooler_output")
_RECURRENT = ("LSTM", "GRU", "RNN", "MultiheadAttention")
_NOT_A_TENSOR = r"Tensor|'(list|numpy.ndarray|Series|int)' object (has no attribute|is not callable)|list indices"


def whole_output(scene: Scene) -> Iterator[Remedy]:
    for site, seen in scene.parts(ast.Name, ast.Call, frames=2):
        if not seen.is_a("ModelOutput") or _is_field(site, seen) or not scene.says(rf"{seen.type}|not tuple"):
            continue
        if scene.seen(site.parent).lacking and site.parent.name in _FIELDS:
            continue
        wants_loss = site.parent.name in ("backward", "item") or (site.name == "loss" and "loss" in seen.keys)
        fields = ("loss",) if wants_loss else ("logits", "last_hidden_state")
        made, uses = site.origin(), [site.at(node) for node in site.module.uses.get(site.name, ())]
        same = [use for use in uses if use.origin() == made]
        holder = site.module.reaching(site.name, site.node)[0].value if same else None
        place = site.at(holder) if holder and not any(_is_field(use, seen) for use in same) else site
        for name in [name for name in fields if name in seen.keys][:1]:
            title = f"{quoted(site.code)} is the model's whole output"
            cause = f"It holds {', '.join(map(quoted, seen.keys))}."
            yield Remedy("fix:whole-output", title, cause, f"Take its `{name}`", place.followed_by(f".{name}"))


def _is_field(site: Site, seen: Seen) -> bool:
    key = site.parent.part("slice").constant if isinstance(site.parent.node, ast.Subscript) else None
    return (site.parent.name in seen.keys and not isinstance(site.parent.node, ast.keyword)) or isinstance(key, int)


def with_state(scene: Scene) -> Iterator[Remedy]:
    for site, seen in scene.parts(ast.Name, ast.Call) if scene.says("tuple") else ():
        made = site.origin()
        if seen.is_a("tuple") and made.callee and made.function.origin().callee in _RECURRENT:
            title, cause = f"{quoted(made.function.code)} returns a pair", "The output comes first, and then the state."
            yield Remedy("fix:whole-output", title, cause, "Take the output", made.followed_by("[0]"))


def whole_encoding(scene: Scene) -> Iterator[Remedy]:
    edits = []
    for call in filter(scene.may_have_run, scene.tokenizer_calls):
        uses = [call, *(call.at(node) for node in call.module.uses.get(call.target, ()))]
        for site in (site for site in uses if call.callee != "encode" and isinstance(site.parent.node, ast.Assign)):
            target = site.at(site.parent.node.targets[0])  # type: ignore[attr-defined]
            is_stored = isinstance(target.node, ast.Subscript) and target.name == "labels"
            edits += site.followed_by(f"[{site.literal('input_ids')}]") if is_stored and site.origin() == call else []
    title, cause = "The labels are the tokenizer's whole output", "They are only its `input_ids`."
    yield Remedy("fix:whole-output", title, cause, "Take the ids", edits)


def plain_values(scene: Scene) -> Iterator[Remedy]:
    title = "A tensor is needed here"
    for site, seen in scene.parts(ast.Name, ast.Subscript, ast.Attribute, ast.Call, ast.List):
        if seen.is_a("DataFrame", "Series") and site.parent.callee in (
            "tensor",
            "from_numpy",
            "FloatTensor",
            "LongTensor",
        ):
            cause = "torch reads NumPy arrays, and not pandas objects."
            yield Remedy("fix:not-a-tensor", title, cause, "Take the array", site.followed_by(".to_numpy()"))
        if not scene.says(_NOT_A_TENSOR):
            continue
        is_encoding = seen.is_mapping and seen.keys.get("input_ids") == "list"
        is_numbers = seen.is_a("ndarray") or (seen.leaf and seen.leaf.number is not None and not seen.is_a("tuple"))
        if (is_encoding or is_numbers) and (call := _encoder_of(scene, site)):
            cause = "The tokenizer gives lists unless it is asked for tensors."
            edits = call.with_keyword("return_tensors", call.literal("pt"))
            yield Remedy("fix:not-a-tensor", title, cause, "Ask for them", edits)
        elif is_numbers and _needs_tensor(scene, site):
            cause = f"{quoted(site.code)} is a {quoted(seen.type)}."
            yield Remedy("fix:not-a-tensor", title, cause, "Convert it", _as_tensor(site, seen))
        elif seen.leaf and seen.leaf.is_a("Tensor") and seen.is_a("list") and site.parent.callee in ("tensor", "mean"):
            is_numpy = site.parent.code.startswith("n")
            edits = site.replaced(f"[value.item() for value in {site.code}]") if is_numpy else []
            yield Remedy("fix:not-a-tensor", "A list holds tensors", "NumPy needs numbers.", "Take their values", edits)


def _encoder_of(scene: Scene, site: Site) -> Site | None:
    """The call of the tokenizer that a value comes from, if it runs just before."""
    for _ in range(4):
        site = site.origin()
        if site in scene.tokenizer_calls:
            return site
        inner = (
            site.receiver
            if site.callee == "to"
            else site.part("value")
            if (site.name and "." in site.code) or isinstance(site.node, ast.Subscript)
            else site
        )
        site = inner
    return None


def _needs_tensor(scene: Scene, site: Site) -> bool:
    call = site.parent.parent if isinstance(site.parent.node, ast.keyword) else site.parent
    if isinstance(call.node, ast.Call) and call.function != site:
        is_torch = call.function.code.startswith(("torch.", "F.", "nn.")) and "tensor" not in call.callee.lower()
        is_named = call.callee in ("TensorDataset", "generate") or call.callee.endswith("Loss")
        is_refused = scene.says(r"must be Tensor|torch Tensor or None|invalid combination") and is_torch
        return bool(scene.seen(call.function).is_a("Module") or is_named or is_refused)
    return scene.seen(site.parent).lacking and site.parent.name in ("to", "unsqueeze", "float", "long", "view", "size")


def _as_tensor(site: Site, seen: Seen) -> list[Edit]:
    dtype = ", dtype=torch.float32" * (seen.dtype == "float64" or site.parent.name.endswith("weight"))
    return [*site.replaced(f"torch.tensor({site.code}{dtype})"), *site.importing("import torch")]


def class_weights(scene: Scene) -> Iterator[Remedy]:
    is_refused = scene.says(r"expected scalar type Float but found (Long|Double)") and scene.passes_through(
        "cross_entropy"
    )
    weights = (site.part("value") for site in scene.nodes(ast.keyword) if is_refused and site.name == "weight")
    title, cause = "The classes' weights are not float32", "The loss needs them in the dtype of the logits."
    yield Remedy(
        "fix:weight-dtype", title, cause, "Convert them", [e for site in weights for e in site.followed_by(".float()")]
    )


def bare_text(scene: Scene) -> Iterator[Remedy]:
    call = scene.running("generate") if scene.says("'str' object has no attribute") else None
    for given in call.positionals[:1] if call else ():
        if scene.seen(given).is_a("str") and (tokenizer := scene.tokenizer_at(given)):
            encoded = f"{tokenizer}({given.code}, return_tensors={given.literal('pt')})"
            code = f"**{encoded}.to({given.parent.receiver.code}.device)"
            yield Remedy(
                "fix:not-a-tensor", "`generate` is given text", "It takes ids.", "Tokenize it", given.replaced(code)
            )


def no_axis(scene: Scene) -> Iterator[Remedy]:
    for site, seen in scene.parts(ast.Name, ast.Call):
        made = source(scene, site)
        if not scene.says("y_pred|y_true|0-d|[Ss]ingleton|not iterable|has no len|scalar|at least 1 dim"):
            return
        is_method = made.callee == "argmax" and made.receiver.code not in ("np", "numpy", "torch")
        if (
            made.callee == "argmax"
            and not seen.shape
            and len(made.positionals) == (not is_method)
            and not made.keywords
        ):
            keyword = "dim" if seen.is_a("Tensor") else "axis"
            title, cause = "`argmax` gives one number for all the rows", "Without an axis it flattens its input."
            yield Remedy("fix:no-axis", title, cause, "Take it over the classes", made.with_keyword(keyword, "-1"))


def whole_prediction(scene: Scene) -> Iterator[Remedy]:
    for site, seen in scene.parts(ast.Name, ast.Call):
        is_operand = site in site.parent.positionals[:1] and site.parent.callee in _OF_LOGITS
        if seen.type in ("PredictionOutput", "EvalPrediction") and (is_operand or site.parent.name in _OF_LOGITS):
            title, cause = f"{quoted(site.code)} is the whole prediction", "It holds the labels beside the logits."
            yield Remedy("fix:whole-output", title, cause, "Take its `predictions`", site.followed_by(".predictions"))


FOR_FAILURE = (
    whole_prediction,
    whole_output,
    with_state,
    whole_encoding,
    plain_values,
    class_weights,
    bare_text,
    no_axis,
)
