"""The tokenizer and the model disagree: about padding, the vocabulary or the longest row."""

import ast
from collections.abc import Iterator

from triage.fix.repairs.common import beside_model
from triage.fix.repairs.scene import Remedy, Scene

_RESIZE = "{model}.resize_token_embeddings(len({tokenizer}))"
_PAD_ID = "{model}.config.pad_token_id = {tokenizer}.pad_token_id"
_NEW_ROWS = "The embedding table grows, so save the tokenizer with the model, and resize before loading an adapter."


def pad_token(scene: Scene) -> Iterator[Remedy]:
    if scene.says(
        r"(have|configured with) a pad(ding)? token|attempting to pad samples|without pad_token|Padding is enabled, but"
    ):
        yield from _pad_token(scene)


def unset_pad_id(scene: Scene) -> Iterator[Remedy]:
    """The script pads by hand, with an id that is `None`."""
    tokenizers = scene.crash.tokenizers if scene.crash and scene.says("NoneType|None") else ()
    is_unset = len(tokenizers) == 1 and "pad_token_id" not in tokenizers[0].ids
    if is_unset and any(site.name == "pad_token_id" and site.is_read for site in scene.nodes(ast.Attribute)):
        yield from _pad_token(scene)


def _will_pad(scene: Scene) -> Iterator[Remedy]:
    tokenizers = scene.crash.tokenizers if scene.crash else ()
    pads = (call.slot("padding") for call in scene.tokenizer_calls)
    is_padded = scene.calls("*.DataCollatorWithPadding") or any(
        slot and slot.value in (True, "max_length") for slot in pads
    )
    is_set = any(
        map(scene.mentions, ("pad_token =", "pad_token=", "pad_token_id =", 'pad_token"', "pad_token'", "chat_"))
    )
    is_whole = not any(site.statement in scene.stack for site in scene.tokenizers)
    if len(tokenizers) == 1 and "pad_token_id" not in tokenizers[0].ids and is_padded and is_whole and not is_set:
        yield from _pad_token(scene)


def _pad_token(scene: Scene) -> Iterator[Remedy]:
    title = "The tokenizer has no padding token"
    cause = "Most decoder models ship without one, so rows of different lengths can't be put in one batch."
    has_end = not scene.crash or any("eos_token_id" in tokenizer.ids for tokenizer in scene.crash.tokenizers)
    config = beside_model(scene, _PAD_ID) if scene.model_is("SequenceClassification") else []
    # That collator masks every padding token, and so would mask the end token that the script appends.
    masks_end = scene.mentions("DataCollatorForLanguageModeling") and scene.mentions("eos_token")
    if has_end and not masks_end:
        edits = [
            e for site in scene.tokenizers for e in site.after(f"{site.target}.pad_token = {site.target}.eos_token")
        ]
        effect = "Code that masks labels by the padding id now masks the end-of-text token too."
        yield Remedy("pad-token-missing", title, cause, "Pad with the end-of-text token", [*edits, *config], effect)
    edits = []
    for site in scene.tokenizers:
        edits += site.after(f"{site.target}.add_special_tokens({site.literal({'pad_token': '[PAD]'})})")
    edits = [*edits, *beside_model(scene, f"{_RESIZE}\n{_PAD_ID}")]
    yield Remedy("pad-token-missing", title, cause, "Add a padding token and resize the embeddings", edits, _NEW_ROWS)


def end_token_masked(scene: Scene) -> Iterator[Remedy]:
    if scene.failure or not (scene.warns("eos-token-masked") or {}).get("is_pad"):
        return
    edits = []
    for site in scene.nodes(ast.Assign):
        target, _, value = (part.strip() for part in site.code.partition("="))
        owner, _, name = target.rpartition(".")
        if name in ("pad_token", "pad_token_id") and ".eos_token" in value and not owner.endswith("config"):
            edits += site.replaced(f"{owner}.add_special_tokens({site.literal({'pad_token': '[PAD]'})})")
    for site in () if edits else scene.tokenizers:  # The checkpoint itself pads with that token.
        edits += site.after(f"{site.target}.add_special_tokens({site.literal({'pad_token': '[PAD]'})})")
    yield Remedy(
        "eos-token-masked",
        "The end-of-text (EOS) token is masked in every label",
        "It is also the padding token, and padding is left out of the loss, so the model never learns to stop.",
        "Add a padding token of its own and resize the embeddings",
        [*edits, *beside_model(scene, _RESIZE)] if edits else [],
        _NEW_ROWS,
    )


def pad_id(scene: Scene) -> Iterator[Remedy]:
    if scene.says(r"Cannot handle batch sizes > 1|pad_token_id has to be defined"):
        yield Remedy(
            "pad-id-missing-in-config",
            "The model's config has no padding id",
            "The model uses it to find the last real token of each row. The tokenizer does not pass it on.",
            "Give the config the tokenizer's padding id",
            beside_model(scene, _PAD_ID),
        )


def added_tokens(scene: Scene) -> Iterator[Remedy]:
    size = scene.model.get("vocabulary") or 0
    lengths = [tokenizer.length or 0 for tokenizer in scene.crash.tokenizers] if scene.crash else []
    is_used = scene.columns.get("input_ids", {}).get("high", 0) >= size or scene.mentions("add_special_tokens")
    is_seen = (scene.warns("id-out-of-range") or {}).get("size") == size
    if (
        size
        and max(lengths, default=0) > size
        and (is_seen or is_used)
        and not scene.mentions("resize_token_embeddings")
    ):
        yield Remedy(
            "embeddings-not-resized",
            "The tokenizer has more tokens than the model",
            f"The tokenizer has {max(lengths)} tokens and the embedding table {size} rows, so the lookup fails.",
            "Resize the embeddings",
            beside_model(scene, _RESIZE),
            _NEW_ROWS,
        )


def _id_out_of_range(scene: Scene) -> Iterator[Remedy]:
    if scene.says(r"index out of range in self|device-side assert|Target \d+ is out of bounds"):
        yield from added_tokens(scene)
        yield from _resized_too_small(scene)
        yield from _default_vocabulary(scene)


def _default_vocabulary(scene: Scene) -> Iterator[Remedy]:
    """For a model that is built from a new config."""
    configs = [site for site in scene.calls("transformers.*Config") if site.slot("hidden_size") or site.slot("n_embd")]
    if len(configs) != 1 or len(scene.tokenizers) != 1 or configs[0].slot("vocab_size"):
        return
    [config], [tokenizer] = configs, scene.tokenizers
    if tokenizer.precedes(config):
        title, cause = "The tokenizer has more tokens than the model", "The config has its default `vocab_size`."
        edits = config.with_keyword("vocab_size", f"len({tokenizer.target})")
        yield Remedy("embeddings-not-resized", title, cause, "Give it the tokenizer's length", edits)


def _resized_too_small(scene: Scene) -> Iterator[Remedy]:
    title = "The embeddings are resized without the added tokens"
    for call in scene.calls("*.resize_token_embeddings"):
        given = call.argument("new_num_tokens", 0)
        later = [site for site in call.calls("*.add_tokens|*.add_special_tokens") if call.precedes(site)]
        if given and given.name == "vocab_size" and isinstance(given.node, ast.Attribute):
            owner, cause = given.part("value").code, "`vocab_size` does not count them."
            edits = given.replaced(f"len({owner})") if "config" not in owner else []
            yield Remedy("embeddings-not-resized", title, cause, "Take the tokenizer's length", edits, _NEW_ROWS)
        elif later and later[-1].definition == call.definition:
            edits = [*call.deleted(), *later[-1].after(call.statement.code)]
            yield Remedy(
                "embeddings-not-resized", title, "They are added later.", "Resize after that", edits, _NEW_ROWS
            )


def long_rows(scene: Scene) -> Iterator[Remedy]:
    limit, longest = scene.model.get("positions") or 0, scene.columns.get("input_ids", {}).get("longest", 0)
    is_lookup = abs(int((scene.warns("id-out-of-range") or {}).get("size", -9)) - limit) <= 2
    if not (limit and (is_lookup or scene.says(rf"(size of tensor|expanded size).*\({limit}\)"))):
        return
    limit -= 2 * ("roberta" in scene.model.get("model_type", ""))
    edits = []
    for call in scene.tokenizer_calls:
        given = call.argument("max_length")
        value = getattr(given.origin().node, "value", None) if given else None
        edits += call.with_keyword("truncation", "True")
        if given is None or not isinstance(value, int):
            edits += call.with_keyword("max_length", f"min({given.code}, {limit})" if given else str(limit))
        elif value > limit:
            edits += given.origin().replaced(str(limit))
    yield Remedy(
        "sequence-exceeds-positions",
        "A row is longer than the model can read",
        f"The model has {limit} positions"
        + (f", and the longest row has {longest} tokens." if longest > limit else "."),
        f"Truncate rows to {limit} tokens",
        list(dict.fromkeys(edits)),
        "The end of each longer row is cut off.",
    )


FOR_FAILURE = (pad_token, unset_pad_id, end_token_masked, pad_id, _id_out_of_range, long_rows)
FORESEEN = (added_tokens, _will_pad)
