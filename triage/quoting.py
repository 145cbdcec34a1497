"""Putting untrusted text, and lists, into a sentence, where backticks mark code."""

from collections.abc import Iterable, Sequence


def quoted(text: str, longest: int = 200) -> str:
    """Untrusted text as one piece of inline code."""
    return f"`{shortened(' '.join(text.replace('`', chr(39)).split()), longest) or '?'}`"


def shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"


def in_words(items: Iterable[str]) -> str:
    """As in "a, b and c"."""
    items = list(items)
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def one_of(versions: Sequence[str]) -> str:
    """As in "1.0 or 1.1", and "1.0 to 1.4" for more than two."""
    return " or ".join(versions) if len(versions) <= 2 else f"{versions[0]} to {versions[-1]}"
