"""Encoding the targets of a sequence-to-sequence task, which a block or a method of its own once did."""

import ast
import re
from collections.abc import Iterator

from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.sites import Site
from triage.rewrite.documents import Edit
from triage.rewrite.slots import without_item


def target_blocks(scene: Scene) -> Iterator[Remedy]:
    found = scene.says(r"has no attribute '?(as_target_(?:tokenizer|processor))")
    if not found:
        return
    edits = []
    for site in scene.nodes(ast.With):
        assert isinstance(site.node, ast.With)
        items = [site.at(item.context_expr) for item in site.node.items]
        for context in (item for item in items if item.callee == found[1]):
            inner = _as_targets(site, context.receiver.code, found[1].endswith("processor"))
            removal = without_item(site.module.document, *site.module.span(context.node))
            edits += [removal, *inner] if len(items) > 1 else _unwrapped(site, inner)
    action = "Call its tokenizer" if found[1].endswith("processor") else "Pass the targets as `text_target`"
    yield Remedy(
        "fix:target-block", f"`{found[1]}` has been removed", "Each call now says what it encodes.", action, edits
    )


def _as_targets(block: Site, owner: str, is_processor: bool) -> list[Edit]:
    module, edits = block.module, []
    for call in block.within(ast.Call):
        text = call.argument("text", 0)
        if is_processor and call.function.code in (owner, f"{owner}.pad"):
            edits += call.function.replaced(call.function.code.replace(owner, f"{owner}.tokenizer", 1))
        elif text and call.function.code in (
            owner,
            f"{owner}.encode",
            f"{owner}.encode_plus",
            f"{owner}.batch_encode_plus",
        ):
            start, (first, _), end = module.span(call.node)[0], module.span(text.node), module.span(call.node)[1]
            gap = re.sub(r"text\s*=\s*$", "", module.code[module.span(call.function.node)[1] : first])
            edits.append(module.document.edit(start, first, f"{owner}{gap}text_target="))
            edits += [module.document.edit(end, end, ".input_ids")] * (call.callee == "encode")
    return edits


def _unwrapped(block: Site, edits: list[Edit]) -> list[Edit]:
    module = block.module
    (start, end), body = module.span(block.node), module.span(block.node.body[0])[0]  # type: ignore[attr-defined]
    code = module.code[start:end]
    for edit in sorted(edits, key=lambda edit: -edit.start):
        code = code[: edit.start - start] + edit.text + code[edit.end - start :]
    outer, inner = module.document.indent_at(start), module.document.indent_at(body)
    code = code[code.index("\n") :] if module.document.starts_line(body) else code[body - start :]
    return block.replaced(code.replace(f"\n{inner}", f"\n{outer}").strip())


def seq2seq_batch(scene: Scene) -> Iterator[Remedy]:
    if not scene.says("has no attribute '?prepare_seq2seq_batch"):
        return
    edits = []
    for call in scene.calls("*.prepare_seq2seq_batch"):
        source, target = call.argument("src_texts", 0), call.argument("tgt_texts", 1)
        given = {item.arg: call.at(item.value).code for item in call.node.keywords if item.arg}  # type: ignore[attr-defined]
        options = {"padding": call.literal("longest"), "truncation": "True"} | given
        shared = "".join(
            f", {name}={options[name]}" for name in ("padding", "truncation", "return_tensors") if name in options
        )
        lengths = [given.get("max_length"), given.get("max_target_length", given.get("max_length"))]
        first, second = (f"{f', max_length={length}' if length else ''}{shared}" for length in lengths)
        inputs, tokenizer = f"{call.receiver.code}({source.code if source else ''}{first})", call.receiver.code
        if source and target:
            name, imports = call.name_for("transformers.BatchEncoding")
            labels = f"{tokenizer}(text_target={target.code}{second}).input_ids"
            edits += [*call.replaced(f"{name}(dict({inputs}, labels={labels}))"), *imports]
        elif source:
            edits += call.replaced(inputs)
    yield Remedy(
        "fix:removed-helper",
        "`prepare_seq2seq_batch` has been removed",
        "The tokenizer itself now encodes targets, which it takes as `text_target`.",
        "Call the tokenizer for the sources and for the targets",
        list(dict.fromkeys(edits)),
    )


FOR_FAILURE = (target_blocks, seq2seq_batch)
