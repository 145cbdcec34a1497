"""A user's own model class that was written for an earlier `PreTrainedModel`."""

import ast
import re
from collections.abc import Iterator

from triage.check.problem import Problem
from triage.check.scan import Advice, Fault, Scan, pinned
from triage.rewrite import Insert, Replace
from triage.rewrite.modules import Module
from triage.rewrite.names import Ref, names_of
from triage.rewrite.patterns import matches
from triage.rewrite.slots import literal

_EMBEDDINGS = {
    **dict.fromkeys(("GPT2", "GPTNeo", "GPTJ"), "wte"),
    **dict.fromkeys(("Llama", "Mistral", "Qwen2", "Qwen3", "Gemma", "Phi"), "embed_tokens"),
    **dict.fromkeys(("Bert", "Roberta", "DistilBert", "Electra"), "embeddings.word_embeddings"),
}
_OLD_ENDINGS = ("self.init_weights()", "self.apply(self.init_weights)", "self.apply(self.init_bert_weights)")


def check(scan: Scan, module: Module) -> Iterator[Problem]:
    for node in module.nodes(ast.ClassDef):
        bases = list(names_of(scan.project, Ref("", module, node)))[1:] if node.bases else []
        if matches("transformers.*PreTrainedModel", bases):
            start = module.code.find(node.name, module.span(node)[0] + 5)
            faults = [_post_init(scan, module, node), _tied(module, node)] * scan.libraries.at_least("transformers 5.0")
            for fault in filter(None, [*faults, _generation(scan, module, node, bases)]):
                yield from scan.in_code(module, node, fault, span=(start, start + len(node.name)))


def _tied(module: Module, node: ast.ClassDef) -> Fault | None:
    tied = [item.value for item in module.bindings.get((node, "_tied_weights_keys"), [])]
    listed = next((value for value in tied if isinstance(value, ast.List) and value.elts), None)
    if listed is None:
        return None
    cause = "Since transformers 5.0 it maps each tied weight to its source."
    advice = Advice('Write a dict, such as `{"lm_head.weight": "model.embed_tokens.weight"}`')
    inner = re.search(rf"self\.(\w+) = ({'|'.join(_EMBEDDINGS)})Model\(", module.source(node))
    if inner and len(listed.elts) == 1 and str(literal(listed.elts[0])).endswith(".weight"):
        new = f'{{{module.source(listed.elts[0])}: "{inner[1]}.{_EMBEDDINGS[inner[2]]}.weight"}}'
        rewrites = pinned([Replace(old=ast.unparse(listed), new=new)], module.document, module.span(listed)[0])
        advice = Advice("Tie it to the input embeddings with a dict", rewrites)
    title = "`_tied_weights_keys` is a list"
    return Fault("tied-weights-keys-list", "_tied_weights_keys", title, cause, advice, "warning")


def _post_init(scan: Scan, module: Module, node: ast.ClassDef) -> Fault | None:
    source, made = module.source(node), module.bindings.get((node, "__init__"), [])
    is_built = "__init__(" in source.partition("def __init__(")[2] and "self." in source
    if not (made and is_built) or "post_init" in source or len(node.bases) > 1 or node.name.endswith("PreTrainedModel"):
        return None
    body: list[ast.stmt] = getattr(made[-1].node, "body", [node])
    old = next((item for item in body if ast.unparse(item) in _OLD_ENDINGS), None)
    is_own = (node, "init_weights") in module.bindings
    rewrite = (
        Replace(old=ast.unparse(old), new="self.post_init()", applicability="safe")
        if old and not is_own
        else Insert(after="*", code="self.post_init()")
    )
    advice = Advice(
        "End `__init__` with `self.post_init()`",
        () if is_own else pinned([rewrite], module.document, module.span(old or body[-1])[0]),
        "" if old else "It initialises the layers that no checkpoint fills, in place of torch's defaults.",
    )
    cause = "Since transformers 5.0, loading and saving read what `post_init` sets up."
    title, is_loaded = f"`{node.name}` never calls `post_init`", f"{node.name}.from_pretrained(" in module.code
    is_certain = (old and not is_own) or is_loaded
    return Fault("post-init-not-called", "post_init", title, cause, advice, "error" if is_certain else "warning")


def _generation(scan: Scan, module: Module, node: ast.ClassDef, bases: list[str]) -> Fault | None:
    generates = (node, "prepare_inputs_for_generation") in module.bindings and (node, "generate") not in module.bindings
    if not generates or not scan.libraries.at_least("transformers 4.53") or matches("*GenerationMixin", bases):
        return None
    title, cause = f"`{node.name}` has no `generate`", "`PreTrainedModel` no longer inherits it."
    advice = Advice("Add `GenerationMixin` to the bases, after the model")
    return Fault("generation-mixin-missing", "GenerationMixin", title, cause, advice, "warning")
