"""The keys that a YAML config defines, spelled as Hydra's overrides spell them."""

from collections.abc import Iterator

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

_MOST_KEYS = 20_000


def keys_of(content: bytes) -> set[str]:
    """Empty for a file that does not parse. Aliases can repeat a mapping without end, so the keys are limited."""
    try:
        keys = _keys(YAML(typ="safe").load(content), "")
        return {key for _, key in zip(range(_MOST_KEYS), keys, strict=False)}
    except (YAMLError, ValueError, RecursionError):
        return set()


def _keys(node: object, prefix: str) -> Iterator[str]:
    for name, value in node.items() if isinstance(node, dict) else ():
        if isinstance(name, str) and name.isidentifier() and name not in ("_target_", "defaults"):
            yield prefix + name
            yield from _keys(value, f"{prefix}{name}.")
