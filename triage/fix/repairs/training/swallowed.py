"""Keywords that a model or a tokenizer takes through `**kwargs` and ignores, so that nothing fails at the call."""

import ast
from collections.abc import Iterator

from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.similar import meant
from triage.fix.repairs.sites import Site
from triage.quoting import quoted

# Each parameter, and what earlier releases or tutorials call it.
_NAMES = {
    "input_ids": "ids",
    "labels": "masked_lm_labels lm_labels decoder_lm_labels label label_ids targets",
    **dict.fromkeys(("past_key_values", "cache"), "past decoder_past_key_value_states decoder_cached_states"),
    "attention_mask": "mask masks input_mask attn_mask attention_masks",
    "token_type_ids": "segment_ids token_types",
}
_OF_TOKENIZERS = {
    "text_target": "target_text target_texts tgt_texts text_targets",
    "max_length": "max_len maxlen max_seq_length max_seq_len",
    "truncation": "truncate",
    "padding": "pad",
    "return_tensors": "return_tensor",
    "is_split_into_words": "is_split_into_word split_into_words",
}


def swallowed(scene: Scene) -> Iterator[Remedy]:
    pairs, edits = {}, []
    for call, takes in _calls(scene) if scene.failure else ():
        free = [name for name in takes[len(call.positionals) :] if not call.slot(name)]
        for old in dict.fromkeys([*(site.name for site in call.keywords), *" ".join(_NAMES.values()).split()]):
            slot = call.slot(old) if old and old not in takes and not _is_own(scene, call, old) else None
            usual = (name for name in free if old in _NAMES.get(name, "").split())
            if slot and (new := next(usual, "") or meant(old, free)):
                pairs[old] = new
                edits.append(slot.renamed(new))
    title = f"The model ignores {' and '.join(map(quoted, pairs))}"
    cause = "Its `forward` has another name for that, and accepts any keyword without an error."
    action = f"Pass {' and '.join(map(quoted, dict.fromkeys(pairs.values())))}"
    yield Remedy("fix:ignored-keyword", title, cause, action, list(dict.fromkeys(edits)))


def _calls(scene: Scene) -> Iterator[tuple[Site, list[str]]]:
    """Calls of a model by the last name of its variable, each with the parameters of that model."""
    built = scene.calls("transformers.*Model|transformers.*[a-zA-Z0-9]For[A-Z]*", "transformers.DataCollator*")
    records = [(scene.statement_at(r.get("path", ""), r.get("line")), r) for r in scene.rehearsal.records("model")]
    for made in (*scene.models, *built, *scene.calls("transformers.AutoModel*.from_config")):
        takes = next((record["parameters"] for site, record in records if site == made.statement), None)
        name = made.target.rpartition(".")[2] or "model"
        for call in (site for site in scene.nodes(ast.Call) if site.callee == name):
            # A base model takes no labels, but the model with a head that it stands for does.
            yield call, list(dict.fromkeys([*takes, "labels"] if takes else _NAMES))


def _is_own(scene: Scene, call: Site, name: str) -> bool:
    """The user's own `forward` takes that name, and may be the one that is called."""
    methods = (site for site in scene.nodes(ast.FunctionDef) if site.name == "forward" and site != call.definition)
    return any(item.name == name for site in methods for item in site.within(ast.arg))


def by_tokenizer(scene: Scene) -> Iterator[Remedy]:
    calls = scene.tokenizer_calls if scene.failure else []
    pairs = ((call, old, new) for call in calls for new, names in _OF_TOKENIZERS.items() for old in names.split())
    found = [(slot, new) for call, old, new in pairs if (slot := call.slot(old)) and not call.slot(new)]
    for slot, new in found[:1]:
        title, cause = f"The tokenizer ignores {quoted(slot.name)}", "It accepts any keyword without an error."
        yield Remedy("fix:tokenizer-keyword", title, cause, f"Pass `{new}`", [old.renamed(name) for old, name in found])


FOR_FAILURE = FORESEEN = (swallowed, by_tokenizer)
