"""Call patterns: globs for dotted names."""

import functools
import re
from collections.abc import Sequence
from fnmatch import translate


@functools.lru_cache(4096)
def short(name: str) -> str:
    """`trl.SFTTrainer.train` for `trl.trainer.sft_trainer.SFTTrainer.train`."""
    root, *rest = name.split(".")
    start = next((position for position, part in enumerate(rest) if part[:1].isupper()), max(len(rest) - 1, 0))
    return ".".join([root, *rest[start:]])


def matches(pattern: str, names: Sequence[str]) -> bool:
    return any(map(_compiled(pattern).match, names))


@functools.lru_cache(512)
def _compiled(pattern: str) -> re.Pattern[str]:
    """A `*` that ends a word stops at the next dot, so `torch.optim.Adam*` is not also `AdamW.step`."""
    globs = [(glob[:-1], r"\w*\Z") if re.search(r"\w\*$", glob) else (glob, r"\Z") for glob in pattern.split("|")]
    return re.compile("|".join(f"(?s:{'.*'.join(map(_part, glob.split('*')))}){end}" for glob, end in globs))


def _part(glob: str) -> str:
    return translate(glob)[: -len(r"\Z")]
