"""How a hand-written loop calls the model and the loss, and how a script calls `generate`."""

import ast
import builtins
import re
from collections.abc import Iterator

from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.sites import Site
from triage.quoting import quoted
from triage.rewrite.slots import literal

_INPUTS = {"input_ids", "attention_mask", "labels", "token_type_ids", "decoder_input_ids", None}
_LOSS = r"(?i)^(?!.*backward).*(loss|criterion|entropy)"


def forward_calls(scene: Scene) -> list[Site]:
    """Calls of a loaded model, under the name that it was loaded by or by the keywords of one."""
    built = scene.calls(
        "transformers.*Model|transformers.*[a-zA-Z0-9]For[A-Z]*", "transformers.DataCollator*|*.*Pipeline"
    )
    names = {site.target for site in (*scene.models, *built, *scene.calls("transformers.AutoModel*.from_config"))}
    calls = (site for site in scene.nodes(ast.Call) if site.callee not in ("generate", "dict", "from_pretrained"))
    return [
        call
        for call in calls
        if call.function.code in names or (_INPUTS - {None}) & {item.arg for item in call.node.keywords}  # type: ignore[attr-defined]
    ]


def unpacked_output(scene: Scene) -> Iterator[Remedy]:
    if not scene.says(r"'str' object|not str\b|got \(?str\b|found str|string indices|values to unpack|'str' and"):
        return
    edits = []
    for call in dict.fromkeys([*forward_calls(scene), *_giving_names(scene)]):
        if _is_unpacked(call) and not call.slot("return_dict"):
            edits += call.with_keyword("return_dict", "False")
    cause = "Since transformers 4 a model returns a mapping, and unpacking that gives the names of its fields."
    yield Remedy("fix:output-unpacked", "The model's output is unpacked as a tuple", cause, "Ask for a tuple", edits)


def _giving_names(scene: Scene) -> Iterator[Site]:
    """Calls whose result was unpacked into a variable that holds a string on the failing line."""
    for name in (name for site in scene.stack[:2] for name in site.within(ast.Name)):
        value = scene.value(name.code)
        for binding in name.module.reaching(name.code, name.node) if value and value.type == "str" else ():
            call = name.at(binding.value) if binding.value and binding.position is not None else None
            if call and call.callee and not any(hasattr(owner, call.callee) for owner in (str, dict, builtins)):
                yield call


def _is_unpacked(call: Site) -> bool:
    """At once, or through a variable."""
    assignments = (node for node in call.module.nodes(ast.Assign) if isinstance(node.targets[0], ast.Tuple))
    return any(call.at(node.value).origin() == call for node in assignments)


def no_loss(scene: Scene) -> Iterator[Remedy]:
    is_none = scene.says(
        r"'NoneType' (object has no attribute '(backward|item|mean|detach)|and '(int|float))|and 'NoneType'"
    )
    if not scene.last("loader") or "labels" in scene.columns or not (is_none or scene.says("keyword argument 'label'")):
        return
    datasets = list(filter(None, (loader.argument("dataset", 0) for loader in scene.calls("torch.*DataLoader"))))
    title, cause = "The batches have no `labels`", "The model computes a loss only if it is given that keyword."
    for name in [name for name in ("label", "target", "targets") if name in scene.columns][:1]:
        code = f".rename_column({datasets[0].literal(name)}, {datasets[0].literal('labels')})" if datasets else ""
        edits = [edit for site in datasets for edit in site.replaced(site.code + code)]
        edits += [
            e
            for site in scene.nodes(ast.Subscript)
            if site.code in (f'batch["{name}"]', f"batch['{name}']")
            for e in site.replaced(site.code.replace(name, "labels"))
        ]
        yield Remedy("labels-missing", title, cause, f"Rename {quoted(name)} to `labels`", edits)
    if scene.model_is("CausalLM", "LMHeadModel"):
        edits = []
        for call in (call for call in forward_calls(scene) if not call.slot("labels")):
            batch = next((call.at(item.value) for item in call.node.keywords if not item.arg), None)  # type: ignore[attr-defined]
            if batch and call.module.scope(call.node) is call.module.scope(scene.stack[0].node):
                ids, mask = (f"{batch.code}[{call.literal(key)}]" for key in ("input_ids", "attention_mask"))
                edits += call.with_keyword("labels", f"{ids}.masked_fill({mask} == 0, -100)")
        yield Remedy("labels-missing", title, cause, "Pass the inputs as labels, without their padding", edits)


def _is_loss(callee: Site) -> bool:
    """By its own name, or by that of the class that it was made from."""
    made = callee.origin()
    return bool(re.search(_LOSS, callee.code)) or made.callee.endswith("Loss")


def target_type(scene: Scene) -> Iterator[Remedy]:
    wants_long = scene.says(r"expected (scalar type|target dtype to be) Long|not implemented for '(Int|Float|Double)'")
    wants_float = scene.says(
        r"Found dtype (Long|Double|Int) but expected Float|can't be cast to the desired output type"
    )
    if (
        not (wants_long or wants_float)
        or not scene.stack
        or (scene.last("trainer") and not scene.mentions("compute_loss"))
    ):
        return
    method = "long" if wants_long else "float"
    cause = f"This loss takes its targets as {'64-bit integers' if wants_long else '32-bit floats'}."
    if scene.passes_through(
        "cross_entropy", "nll_loss", "mse_loss", "binary_cross_entropy", "binary_cross_entropy_with_logits", "backward"
    ):
        targets = [call.argument("target", 1) for call in scene.nodes(ast.Call) if _is_loss(call.function)]
        targets = list(filter(None, targets)) or [call.argument("labels") for call in forward_calls(scene)]
        edits = [edit for site in filter(None, targets) for edit in site.replaced(f"{site.operand}.{method}()")]
        yield Remedy(
            "fix:target-dtype", "The targets have the wrong dtype", cause, f"Convert them with `.{method}()`", edits
        )


def token_types(scene: Scene) -> Iterator[Remedy]:
    if scene.says(r"unexpected keyword argument 'token_type_ids'|not used by the model: \['token_type_ids'\]"):
        edits = []
        for keyword in (site for site in scene.nodes(ast.keyword) if site.node.arg == "token_type_ids"):  # type: ignore[attr-defined]
            slot = keyword.at(keyword.module.parents[keyword.node]).slot("token_type_ids")
            edits += [slot.removed()] if slot else []
        if not edits:
            edits = [e for call in scene.tokenizer_calls for e in call.with_keyword("return_token_type_ids", "False")]
        cause = "This architecture has no segment embeddings, unlike BERT."
        yield Remedy("fix:token-types", "The model takes no `token_type_ids`", cause, "Leave them out", edits)


def generation(scene: Scene) -> Iterator[Remedy]:
    call = scene.running("generate")
    if call is None:
        return
    given = call.argument("inputs", 0) or call.argument("input_ids")
    value = scene.value(given.code) if given else None
    if given and (value.type == "BatchEncoding" if value else scene.says("KeyError: 'shape'")):
        keyword = call.module.parents[given.node]
        site = call.at(keyword) if isinstance(keyword, ast.keyword) else given
        yield Remedy(
            "encoding-passed-to-generate",
            "`generate` is given the tokenizer's whole output",
            "It takes a tensor of ids, or the output's items as keywords.",
            "Unpack it, which passes the attention mask too",
            site.replaced(f"**{given.operand}"),
        )
    if scene.says("without beam search do not support `num_return_sequences`") and (
        count := call.argument("num_return_sequences")
    ):
        title, cause = "Greedy decoding gives one sequence", "Several need beam search or sampling."
        edits = call.with_keyword("num_beams", count.code)
        yield Remedy("fix:several-sequences", title, cause, "Search with as many beams", edits)
    if scene.says(r"Input length of \w+ is \d+, but `max_length` is set") and (slot := call.slot("max_length")):
        yield Remedy(
            "prompt-exceeds-max-length",
            "The prompt is longer than `max_length`",
            "`max_length` counts the prompt as well as the reply.",
            "Limit the reply instead, with `max_new_tokens`",
            [slot.renamed("max_new_tokens")],
            "The output can be longer than before.",
        )


def own_pickle(scene: Scene) -> Iterator[Remedy]:
    """Only for a file that the script itself writes. For any other, trusting it is the user's decision."""
    call = scene.running("load")
    path = call.argument("f", 0) if call and scene.says("Weights only load failed") else None
    if call and path and _is_written_here(scene, path.origin()):
        yield Remedy(
            "torch-load-weights-only",
            "`torch.load` now loads only weights unless it is told otherwise",
            "The file holds other objects, and this script is what saves it.",
            "Load your own file in full",
            call.with_keyword("weights_only", "False"),
            "Loading runs any code that the file holds. Never put someone else's file at that path.",
        )


def _is_written_here(scene: Scene, path: Site) -> bool:
    saved = [site.origin().code for call in scene.calls("torch.save") if (site := call.argument("f", 1))]
    if path.code in saved or (scene.last("trainer") and re.search(r"training_args\.bin|rng_state", path.code)):
        return True
    name = literal(path.code)
    is_new = (
        isinstance(name, str) and not name.startswith(("/", "~", "..")) and not (scene.rehearsal.root / name).exists()
    )
    return bool(saved and is_new) and not any(map(scene.mentions, ("download", "http")))


FOR_FAILURE = (unpacked_output, no_loss, target_type, token_types, generation, own_pickle)
