"""One expression's value at a crash, as `rehearsal/descriptions.py` records it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Seen:
    type: str = ""
    """Empty if it was not evaluated."""
    classes: Sequence[str] = ()
    number: float | None = None
    numeral: str = ""
    """A string's text, if that is a number."""
    shape: Sequence[int] | None = None
    dtype: str = ""
    low: int | None = None
    high: int | None = None
    length: int | None = None
    blanks: int = 0
    """Of a list of texts: how many are `None` or NaN."""
    depth: int = 0
    leaf: "Seen | None" = None
    """The first element of a list, `depth` lists down."""
    keys: Mapping[str, str] = field(default_factory=dict)
    """Keys or columns that look like names, with the types of their values."""
    key_types: Sequence[str] = ()
    parameters: Sequence[str] = ()
    required: Sequence[str] = ()
    lacking: bool = False
    """This attribute or key does not exist."""
    instead: Sequence[str] = ()
    """Then, the attributes of the object that was asked."""
    parts: Sequence[str] = ()
    """And those of them that have what was asked for."""

    @classmethod
    def of(cls, record: Mapping[str, Any]) -> "Seen":
        return cls(**{**record, "leaf": cls.of(record["leaf"]) if record.get("leaf") else None})

    def is_a(self, *names: str) -> bool:
        """By the bare names of its classes."""
        return any(kind.partition(".")[2] in names for kind in self.classes)

    @property
    def is_mapping(self) -> bool:
        return self.is_a("dict", "Mapping")
