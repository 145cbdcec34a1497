"""Call patterns: globs for dotted names."""

from collections.abc import Sequence
from fnmatch import fnmatchcase


def short(name: str) -> str:
    """`trl.SFTTrainer.train` for `trl.trainer.sft_trainer.SFTTrainer.train`."""
    root, *rest = name.split(".")
    start = next((position for position, part in enumerate(rest) if part[:1].isupper()), max(len(rest) - 1, 0))
    return ".".join([root, *rest[start:]])


def matches(pattern: str, names: Sequence[str]) -> bool:
    return any(fnmatchcase(name, glob) for glob in pattern.split("|") for name in names)
