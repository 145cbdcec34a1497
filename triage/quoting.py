"""Putting untrusted text into a sentence, where backticks mark code."""


def quoted(text: str, longest: int = 200) -> str:
    """Untrusted text as one piece of inline code."""
    return f"`{shortened(' '.join(text.replace('`', chr(39)).split()), longest) or '?'}`"


def shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"
