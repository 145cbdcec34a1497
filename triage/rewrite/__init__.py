"""Edit operations on Python, notebooks, YAML, JSON and shell. Importing this package loads only their data types."""

from triage.rewrite.operations import (
    Insert,
    Keyword,
    Name,
    Parameter,
    Pin,
    Replace,
    Rewrite,
    Setting,
    applicability_of,
    filled,
)

__all__ = [
    "Insert",
    "Keyword",
    "Name",
    "Parameter",
    "Pin",
    "Replace",
    "Rewrite",
    "Setting",
    "applicability_of",
    "filled",
]
