"""What a model or a tokenizer returns only if it is asked to."""

import ast
from collections.abc import Iterator

from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.similar import meant
from triage.fix.repairs.sites import Site

_OF_MODELS = ("hidden_states", "attentions")
# Each key of a tokenizer's result, and the option that adds it.
_OF_TOKENIZERS = {
    "token_type_ids": "return_token_type_ids",
    "offset_mapping": "return_offsets_mapping",
    "special_tokens_mask": "return_special_tokens_mask",
    "overflow_to_sample_mapping": "return_overflowing_tokens",
    "length": "return_length",
}


def key_not_requested(scene: Scene) -> Iterator[Remedy]:
    for key, option in _OF_TOKENIZERS.items():
        if not scene.says(rf"KeyError: '{key}'") or not scene.stack:
            continue
        sources = [site.origin() for site in scene.stack[0].within(ast.Name, ast.Attribute, ast.Call)]
        calls = [call for call in scene.tokenizer_calls if call.callee != "encode" and not call.slot(option)]
        calls = [call for call in calls if call in sources] or (calls if key != "length" else [])
        edits = []
        for call in calls:
            written = [site.name for site in call.keywords if site.name.startswith("return_")]
            slot = next((call.slot(name) for name in written if meant(name, [option])), None)
            edits += [slot.renamed(option)] if slot else call.with_keyword(option, "True")
        title, cause = f"The tokenizer returns no `{key}`", "This one adds that key only if it is asked to."
        yield Remedy("fix:not-requested", title, cause, f"Pass `{option}=True`", edits)


def output_not_requested(scene: Scene) -> Iterator[Remedy]:
    if not scene.says("NoneType|KeyError: '(hidden_states|attentions)'|tuple index out of range"):
        return
    lacking = [site for site, seen in scene.parts(ast.Subscript) if seen.lacking]
    for site in (*scene.nodes(ast.Attribute), *scene.nodes(ast.Subscript)):
        is_third = site in lacking and site.code.endswith("[2]") and "pooler_output" in _keys(scene, site)
        name = "hidden_states" if is_third else site.name
        if name not in _OF_MODELS or not site.is_read or scene.mentions(f"output_{name}=True"):
            continue
        call = site.part("value").origin()
        if isinstance(call.node, ast.Call) and scene.may_have_run(call) and not call.slot(f"output_{name}"):
            title, cause = f"The model returns no `{name}`", "It keeps them only if it is asked to."
            yield Remedy("fix:not-requested", title, cause, "Ask for them", call.with_keyword(f"output_{name}", "True"))


def _keys(scene: Scene, item: Site) -> list[str]:
    return list(scene.seen(item.part("value")).keys)


FOR_FAILURE = (key_not_requested, output_not_requested)
