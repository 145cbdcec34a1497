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
    return re.compile("|".join(map(translate, pattern.split("|"))))
