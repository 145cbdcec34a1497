"""Code that was written for one architecture and runs with another."""

import ast
import re
from collections.abc import Iterator

from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.seen import Seen
from triage.fix.repairs.sites import Site
from triage.quoting import quoted
from triage.rewrite.documents import Edit

_BACKBONES = "bert roberta distilbert albert electra deberta xlnet longformer mpnet transformer"
# Each group is one setting of a config.
_SETTINGS = (
    "hidden_dropout_prob dropout resid_pdrop dropout_rate",
    "attention_probs_dropout_prob attention_dropout attn_pdrop",
    "seq_classif_dropout hidden_dropout_prob",
    "hidden_size dim d_model n_embd",
    "num_hidden_layers n_layers n_layer num_layers",
    "num_attention_heads n_heads n_head num_heads",
    "intermediate_size hidden_dim d_ff",
    "max_position_embeddings n_positions n_ctx",
)
_IN_LOADER = {
    "DistilBert": "dropout attention_dropout",
    "GPT2": "resid_pdrop attn_pdrop",
    "T5": "dropout_rate",
    "Bart": "dropout attention_dropout",
    "Bert|Roberta|XLMRoberta|Albert|Electra|Deberta": "hidden_dropout_prob attention_probs_dropout_prob",
}
"""By the start of a class's name: what its config calls the rates of dropout."""


def no_pooler(scene: Scene) -> Iterator[Remedy]:
    edits = []
    for site, seen in scene.parts(ast.Attribute, ast.Subscript):
        holder = site.part("value")
        is_second = site.code.endswith("[1]") and _is_states_alone(scene.seen(holder)) and not _is_of_layers(site)
        if seen.lacking and site.name == "pooler_output" and "last_hidden_state" in scene.seen(holder).keys:
            edits += site.replaced(f"{holder.code}.last_hidden_state[:, 0]")
        elif seen.lacking and is_second:
            edits += site.replaced(f"{holder.code}[0][:, 0]")
    if scene.says(r"values to unpack \(expected 2, got 1\)") and scene.stack:
        edits += _unpacked_states(scene, scene.stack[0])
    title, cause = "This model has no pooler", "Only some, such as BERT, have a layer on top of the first token."
    is_causal = scene.model.get("model_type", "").startswith(("gpt", "llama", "qwen", "mistral", "opt", "bloom"))
    yield Remedy("fix:no-pooler", title, cause, "Take the first token's state", [] if is_causal else edits)


def _is_states_alone(output: Seen) -> bool:
    is_tuple = output.length == 1 and output.leaf is not None and len(output.leaf.shape or ()) == 3
    return is_tuple or list(output.keys) == ["last_hidden_state"]


def _is_of_layers(site: Site) -> bool:
    """Without a pooler, the second output is every layer's states, if they were asked for."""
    names = (site.at(node).code for node in getattr(site.parent.node, "targets", ()))
    return isinstance(site.parent.node, ast.Subscript) or any(re.search("states|layers", name) for name in names)


def _unpacked_states(scene: Scene, statement: Site) -> list[Edit]:
    if not isinstance(statement.node, ast.Assign) or not _is_states_alone(scene.seen(statement.part("value"))):
        return []
    target, value = statement.at(statement.node.targets[0]), statement.part("value")
    states, pooled = (target.at(node).code for node in getattr(target.node, "elts", ()))
    if states == "_":
        return [*target.replaced(pooled), *value.followed_by("[0][:, 0]")]
    return [*target.replaced(states), *value.followed_by("[0]"), *statement.after(f"{pooled} = {states}[:, 0]")]


def other_name(scene: Scene) -> Iterator[Remedy]:
    for site, seen in scene.parts(ast.Attribute) if scene.says("has no attribute") else ():
        holder = site.part("value")
        held, old = scene.seen(holder), site.name
        if not (seen.lacking and site.is_read and scene.says(rf"'{old}'")):
            continue
        names = []
        if held.is_a("PreTrainedConfig", "PretrainedConfig"):
            names = [name for group in _SETTINGS if old in group.split() for name in group.split()]
        elif held.is_a("PreTrainedModel") and old in ("encoder", "transformer") and site.parent.name == "layer":
            names = ["encoder", "transformer"]
        elif held.is_a("PreTrainedModel") and old in _BACKBONES.split():
            names = [*_BACKBONES.split(), "base_model"]
        for new in [name for name in names if name in seen.instead][:1]:
            same = (item for item in scene.nodes(ast.Attribute) if item.code == site.code and item.is_read)
            edits = [edit for item in same for edit in item.replaced(f"{holder.code}.{new}")]
            title, cause = f"`{held.type}` has no {quoted(old)}", "That is another architecture's name for it."
            yield Remedy("fix:other-architecture", title, cause, f"Use `{new}`", edits)


def mask_token(scene: Scene) -> Iterator[Remedy]:
    if found := scene.says(r"No mask_token \((\S+)\) found"):
        masks = r"(?i)\[mask\]|<mask>"
        texts = (site for site in scene.nodes(ast.Constant) if isinstance(site.constant, str))
        plain = (site for site in texts if not isinstance(site.parent.node, ast.JoinedStr))
        edits = [edit for site in plain for edit in site.replaced(re.sub(masks, found[1], site.code))]
        title, cause = "The text has another model's mask token", f"This tokenizer's is {quoted(found[1])}."
        yield Remedy("fix:other-architecture", title, cause, "Write that one", edits)


def loader_option(scene: Scene) -> Iterator[Remedy]:
    found = scene.says(r"(\w+)\.__init__\(\) got an unexpected keyword argument '(\w+)'")
    call = scene.running("from_pretrained")
    if not (found and call):
        return
    own = next((names.split() for start, names in _IN_LOADER.items() if re.match(start, found[1])), [])
    groups = [group.split() for group in _SETTINGS[:2]]
    pairs = {old: new for group in groups for new in own if new in group for old in group if old != new}
    edits = [slot.renamed(new) for old, new in pairs.items() if (slot := call.slot(old)) and not call.slot(new)]
    if new := pairs.get(found[2]):
        title, cause = f"`{found[1]}` has no {quoted(found[2])}", "That is another architecture's name for it."
        yield Remedy("fix:other-architecture", title, cause, f"Use `{new}`", edits)


def unused_head(scene: Scene) -> Iterator[Remedy]:
    """The script reads the encoder's states from a model with a head, and never that head's results."""
    is_read = any(site.name in ("logits", "loss") for site in scene.nodes(ast.Attribute))
    found = scene.says(
        r"(?:Classifier|LM|Answering\w*)Output\w*' object has no attribute '(last_hidden_state|pooler_output)'"
    )
    if found and not is_read and len(scene.models) == 1:
        name, imports = scene.models[0].name_for("transformers.AutoModel")
        title, cause = f"A model with a head returns no `{found[1]}`", "It returns only what its head computes."
        edits = [*scene.models[0].receiver.replaced(name), *imports]
        yield Remedy("fix:unused-head", title, cause, "Load the model without a head", edits)


FOR_FAILURE = (no_pooler, other_name, mask_token, loader_option, unused_head)
