"""The special tokens of the tokenizers that the job has loaded."""

from __future__ import annotations

from .objects import attributes, instances, package_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ROLES = ("pad", "eos", "bos", "unk", "sep", "cls", "mask")


def loaded() -> list[Any]:
    return instances("transformers.tokenization_utils_base", "PreTrainedTokenizerBase")


def special_ids(tokenizer: object) -> dict[str, int | None]:
    """A token that is not set is left out. One that is set, but is not in the vocabulary, has the id None."""
    held = attributes(tokenizer)
    tokens = held.get("_special_tokens_map") or {f"{role}_token": held.get(f"_{role}_token") for role in _ROLES}
    found = {}
    for role in _ROLES:
        token = tokens.get(f"{role}_token")
        if token is not None:
            found[f"{role}_token_id"] = _id_of(tokenizer, held, str(token))
    return found


def added_ids(tokenizer: object) -> set[int]:
    """Every token that was added to the vocabulary, which includes a chat template's end of turn."""
    held = attributes(tokenizer)
    backend = _backend(held)
    if backend and hasattr(backend, "get_added_tokens_decoder"):
        return set(backend.get_added_tokens_decoder())
    return set(held.get("_added_tokens_decoder", ()))


def size(tokenizer: object) -> int | None:
    backend = _backend(attributes(tokenizer))
    return int(backend.get_vocab_size(True)) if backend else None


def _backend(held: dict[str, Any]) -> Any:
    backend = held.get("_tokenizer")
    return backend if package_of(type(backend)) == "tokenizers" else None


def _id_of(tokenizer: Any, held: dict[str, Any], token: str) -> int | None:
    if backend := _backend(held):
        found = backend.token_to_id(token)
    elif package_of(type(tokenizer)) == "transformers":
        found = tokenizer.convert_tokens_to_ids(token)
    else:
        found = held.get("_added_tokens_encoder", {}).get(token)
    return found if type(found) is int else None
