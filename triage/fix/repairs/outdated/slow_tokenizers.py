"""What the tokenizers of transformers 4 did, above all the slow ones, and those of 5 do not."""

import ast
import re
from collections.abc import Iterator

from triage.fix.repairs.outdated.removed import defined, fails_on_5
from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.sites import Site
from triage.rewrite.documents import Edit
from triage.rewrite.names import resolve

_PREPARE = """
def prepare_for_model(
    tokenizer, ids, pair_ids=None, add_special_tokens=True, padding=False, truncation=None, max_length=None, **options
):
    parts = [list(part) for part in (ids, pair_ids) if part is not None]
    frame = tokenizer(*["a"] * len(parts), add_special_tokens=add_special_tokens, return_token_type_ids=True)
    owners = frame.sequence_ids()
    is_cut = max_length and (truncation or (truncation is None and not padding))
    while is_cut and sum(map(len, parts)) + owners.count(None) > max_length:
        {"only_first": parts[0], "only_second": parts[-1]}.get(truncation, max(reversed(parts), key=len)).pop()
    row = {"input_ids": [], "token_type_ids": []}
    for at, owner in enumerate(owners):
        piece = [frame["input_ids"][at]] if owner is None else parts[owner] * (owners.index(owner) == at)
        row["input_ids"] += piece
        row["token_type_ids"] += [frame["token_type_ids"][at]] * len(piece)
    if not options.get("return_token_type_ids", "token_type_ids" in tokenizer.model_input_names):
        del row["token_type_ids"]
    row = tokenizer.pad(row, padding=padding, max_length=max_length)
    return row.convert_to_tensors(options.get("return_tensors"), options.get("prepend_batch_axis", False))
"""
_FROM_IDS = {
    "prepare_for_model": "prepare_for_model({})",
    "build_inputs_with_special_tokens": 'prepare_for_model({})["input_ids"]',
    "create_token_type_ids_from_sequences": 'prepare_for_model({}, return_token_type_ids=True)["token_type_ids"]',
}
_FILES = {"vocab_file": "vocab", "merges_file": "merges"}


def from_ids(scene: Scene) -> Iterator[Remedy]:
    found = scene.says(rf"has no attribute '?({'|'.join(_FROM_IDS)})")
    if not found:
        return
    edits = []
    for call in (call for call in scene.nodes(ast.Call) if call.callee in _FROM_IDS and "." in call.function.code):
        given = [call.at(node).code for node in (*call.node.args, *call.node.keywords)]  # type: ignore[attr-defined]
        given = [re.sub(r"^token_ids_([01])\b", lambda at: ("ids", "pair_ids")[int(at[1])], code) for code in given]
        edits += [*call.replaced(_FROM_IDS[call.callee].format(", ".join([call.receiver.code, *given])))]
        edits += defined(call, _PREPARE)
    yield Remedy(
        "fix:removed-helper",
        f"Tokenizers have no `{found[1]}`",
        "In transformers 5 they add special tokens only to text, and not to ids.",
        "Define a function that puts the same special tokens around ids",
        _once(edits),
    )


def _once(edits: list[Edit]) -> list[Edit]:
    """With only the first definition in each file."""
    first = {edit.path: edit for edit in sorted(edits, key=lambda edit: -edit.start) if _PREPARE.strip() in edit.text}
    return [*(edit for edit in edits if _PREPARE.strip() not in edit.text), *first.values()]


def encoded_tokens(scene: Scene) -> Iterator[Remedy]:
    """A slow tokenizer took a list of tokens or ids for one text. Now that is a batch, or an error."""
    edits = []
    for call in scene.nodes(ast.Call) if fails_on_5(scene) else ():
        text = call.argument("text", 0) if call.callee == "encode" or call in scene.tokenizer_calls else None
        tokenizer = call.function.code.removesuffix(".encode")
        if not (text and _made_by(text, tokenizer)) or call.slot("is_split_into_words"):
            continue
        given = [call.at(node) for node in (*call.node.args, *call.node.keywords)]  # type: ignore[attr-defined]
        codes = [
            f"{tokenizer}.convert_tokens_to_ids({item.code})" if _made_by(item, tokenizer) == "tokenize" else item.code
            for item in given
        ]
        code = f"prepare_for_model({', '.join([tokenizer, *codes])}"
        code += ", prepend_batch_axis=True)" if call.slot("return_tensors") else ")"
        edits += [*call.replaced(code + '["input_ids"]' * (call.callee == "encode")), *defined(call, _PREPARE)]
    yield Remedy(
        "fix:encoded-tokens",
        "The tokenizer is given tokens that it has already made",
        "Since transformers 5 it reads a list of tokens as a batch of texts, and takes no ids.",
        "Put the special tokens around their ids",
        _once(edits),
    )


def _made_by(site: Site, tokenizer: str, depth: int = 0) -> str:
    """`tokenize` or `convert_tokens_to_ids`, if one of them made the list, which may have been cut or joined since."""
    node = site.origin().node
    if site.at(node).callee in ("tokenize", "convert_tokens_to_ids") and site.at(node).receiver.code == tokenizer:
        return site.at(node).callee
    parts = [node.left, node.right] if isinstance(node, ast.BinOp) else []
    parts += [node.value] if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Slice) else []
    for other in site.at(site.module.scope(site.node)).within(ast.Call, ast.AugAssign):
        if other.code.startswith((f"{site.code}.extend(", f"{site.code} +=")):
            parts += getattr(other.node, "args", None) or [other.node.value]  # type: ignore[attr-defined]
    return next(filter(None, (_made_by(site.at(part), tokenizer, depth + 1) for part in parts if depth < 3)), "")


def old_padding(scene: Scene) -> Iterator[Remedy]:
    edits = []
    for call in (call for call in scene.nodes(ast.Call) if call.keywords and fails_on_5(scene)):
        slot, ref = call.slot("pad_to_max_length"), resolve(call.project, call.module, call.function.node)
        if not slot or slot.value is not True or call.slot("padding") or (ref and ref.module and not ref.name):
            continue
        has_length = call.slot("max_length")
        edits += [
            slot.renamed("padding"),
            *(slot.set_to(call.literal("max_length" if has_length else "longest")) or ()),
        ]
        edits += call.with_keyword("truncation", "True") if has_length and not call.slot("truncation") else []
    title, cause = "Tokenizers ignore `pad_to_max_length`", "So the rows keep their different lengths."
    yield Remedy("fix:old-padding", title, cause, "Pass `padding`", list(dict.fromkeys(edits)))


def vocabulary_files(scene: Scene) -> Iterator[Remedy]:
    """Under their old names the files are ignored, and the tokenizer has only its special tokens."""
    calls = scene.calls("transformers.*Tokenizer|transformers.*TokenizerFast") if fails_on_5(scene) else []
    calls = [call for call in calls if re.search("Bert|berta|GPT2|Bart|Electra", call.callee)]
    edits = [slot.renamed(new) for call in calls for old, new in _FILES.items() if (slot := call.slot(old))]
    title, cause = "The tokenizer ignores `vocab_file`", "Since transformers 5 it takes `vocab` and `merges`."
    yield Remedy("fix:vocabulary-files", title, cause, "Pass the files under those names", edits)


def saved_vocabulary(scene: Scene) -> Iterator[Remedy]:
    calls = scene.calls("*.save_vocabulary") if fails_on_5(scene) else []
    if scene.passes_through("save_vocabulary", "from_pretrained") or any(map(_is_loaded_again, calls)):
        edits = [edit for call in calls for edit in call.function.replaced(f"{call.receiver.code}.save_pretrained")]
        title, cause = (
            "`save_vocabulary` saves nothing that loads",
            "In transformers 5 the vocabulary is in `tokenizer.json`.",
        )
        yield Remedy("fix:saved-vocabulary", title, cause, "Call `save_pretrained`", edits)


def _is_loaded_again(call: Site) -> bool:
    folder = call.argument("save_directory", 0)
    return bool(folder and f"from_pretrained({folder.code}" in call.module.code)


def options(scene: Scene) -> Iterator[Remedy]:
    call = scene.running("from_pretrained") if scene.says("add_special_tokens conflicts with the method") else None
    if call and (slot := call.slot("add_special_tokens")):
        title, cause = (
            "`add_special_tokens` is given to the loader",
            "It never had an effect there.",
        )
        yield Remedy("fix:loader-option", title, cause, "Leave it out", [slot.removed()])
    if scene.says("KeyError: 'additional_special_tokens'"):
        reads = (
            (site, re.fullmatch(r"(.*)\.special_tokens_map\[.additional_special_tokens.\]", site.code))
            for site in scene.nodes(ast.Subscript)
        )
        edits = [edit for site, found in reads if found for edit in site.replaced(f"{found[1]}.extra_special_tokens")]
        title, cause = "`special_tokens_map` has only the named tokens", "transformers 5 keeps the others apart."
        yield Remedy("fix:removed-attribute", title, cause, "Read `extra_special_tokens`", edits)


FOR_FAILURE = (from_ids, options, encoded_tokens, old_padding, vocabulary_files, saved_vocabulary)
FORESEEN = (encoded_tokens, old_padding, vocabulary_files)
