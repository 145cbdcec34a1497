"""Entries' patterns are RE2, so that none can take more than linear time on a reporter's text."""

from functools import lru_cache
from typing import Any

import re2


def options() -> Any:
    chosen = re2.Options()
    chosen.case_sensitive = False
    chosen.log_errors = False
    return chosen


@lru_cache(maxsize=8192)
def compiled(pattern: str) -> Any:
    """The pattern over UTF-8 bytes, which spares RE2 from encoding a long report once per pattern."""
    try:
        return re2.compile(pattern.encode(), options())
    except re2.error as error:
        raise ValueError(f"not an RE2 pattern: {error.args[0].decode(errors='replace')}") from None
