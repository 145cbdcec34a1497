"""What a fix does to a user's files, as data. docs/check.md has an example of each operation.

A *call pattern* is a glob for the dotted name that a callee resolves to, with `|` between alternatives:
`transformers.*TrainingArguments|trl.SFTConfig`, `*Tokenizer*.from_pretrained`, `*.generate`. Aliases are followed, and
a user's subclass also goes by its bases' names. A `*` that ends a word stops at the next dot.

A *template* is Python code in which `$name` stands for something of the user's:

    $value        the keyword's or setting's present value
    $target       what the matched call is assigned to
    $receiver     the object whose method the matched call is
    $arg0, $arg_model    an argument of the matched call, by position or keyword
    $tokenizer    any key of `names`: the variable that is assigned the result of that call pattern

A rewrite whose template names something that the user's code lacks does nothing.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from string import Template
from typing import Literal, TypeVar

Applicability = Literal["safe", "review"]


@dataclass(frozen=True, kw_only=True)
class Operation:
    applicability: Applicability = "review"
    """`safe` keeps the behaviour that the code had when it was written."""
    path: str = ""
    """Only in files that match this glob, or whose path ends with it."""
    line: int | None = None
    """Only in the statement that has this line."""
    cell: int | None = None
    """The notebook cell that `line` counts in, from 1."""


@dataclass(frozen=True, kw_only=True)
class Templated(Operation):
    names: Mapping[str, str] = field(default_factory=dict, hash=False)
    """Placeholders, each with the call pattern whose result it stands for."""
    imports: tuple[str, ...] = ()
    """Import statements that the new code needs. Each is added unless the file has it."""


@dataclass(frozen=True, kw_only=True)
class Keyword(Templated):
    """Set, rename, move or remove a keyword, be it written in the call, a `**dict`, a config file or a `--flag`."""

    op: Literal["keyword"] = "keyword"
    call: str
    name: str
    value: str = ""
    """A template. On its own, it sets the keyword, and adds it where it is missing."""
    rename: str = ""
    remove: bool = False
    move_to: str = ""
    """Another keyword of the same call, such as `args`, whose value is the call that takes this one from now on."""
    build: str = ""
    """With `move_to`: the class to construct if that keyword is missing, such as `transformers.BitsAndBytesConfig`."""
    if_value: str = ""
    """Only where the present value is this literal, such as `"adamw_hf"` with its quotes."""
    if_absent: bool = False
    """Leave a value that the user has set."""
    position: int | None = None
    """Its place among the positional arguments, if it can be passed that way. With `move_to`, that keyword's."""

    def __post_init__(self) -> None:
        if self.remove == bool(self.value or self.rename or self.move_to):
            raise ValueError("a keyword rewrite has remove, or else value, rename or move_to")


@dataclass(frozen=True, kw_only=True)
class Name(Operation):
    """Replace a module, a name or a class's attribute, together with its import."""

    op: Literal["name"] = "name"
    old: str
    """In full: `transformers.AdamW`, `transformers.deepspeed`, `transformers.Trainer.tokenizer`."""
    new: str
    """In full too. If empty, the import goes, and so does each statement that only calls it."""


@dataclass(frozen=True, kw_only=True)
class Insert(Templated):
    """Insert statements beside each statement that has a matching call, or beside the statement at `line`."""

    op: Literal["insert"] = "insert"
    code: str
    """A template. It goes after the anchor and after whatever assigns its `names`. It is never inserted twice."""
    after: str = ""
    before: str = ""

    def __post_init__(self) -> None:
        if bool(self.after) == bool(self.before):
            raise ValueError("an insert has either after or before: a call pattern, or * with a line")


@dataclass(frozen=True, kw_only=True)
class Replace(Templated):
    """Replace an expression or a simple statement. In `old`, each `$name` matches any expression."""

    op: Literal["replace"] = "replace"
    old: str
    """Such as `$x.numpy()` or `"en-de.jsonl"`. It is compared as syntax, and `...` matches the remaining arguments."""
    new: str


@dataclass(frozen=True, kw_only=True)
class Parameter(Operation):
    """Add a parameter, with the default `None`, to a method that overrides a library's."""

    op: Literal["parameter"] = "parameter"
    method: str
    """A call pattern, such as `*Trainer.compute_loss`."""
    name: str
    forward: bool = True
    """Pass it on where the method calls `super()`."""
    code: str = ""
    """A statement to start the method with."""


@dataclass(frozen=True, kw_only=True)
class Setting(Operation):
    """Set, rename or remove a flag in a shell script, a key in a YAML or JSON file, or an environment variable."""

    op: Literal["setting"] = "setting"
    kind: Literal["flag", "key", "variable"]
    name: str
    """A flag without its dashes; a key, with dots for nesting; a variable."""
    value: str = ""
    """A Python literal, written in each file's own syntax."""
    word: str = ""
    """For a variable in a shell script, in place of `value`: a word as the shell reads it, such as `$OUT/logs`."""
    rename: str = ""
    remove: bool = False
    beside: str = ""
    """Add it where it is missing: to commands with a word, or mappings with a key, that matches this glob."""

    def __post_init__(self) -> None:
        if self.remove == bool(self.value or self.word or self.rename):
            raise ValueError("a setting rewrite has remove, or else value or rename")


@dataclass(frozen=True, kw_only=True)
class Pin(Operation):
    """Put a requirement in the project's `requirements*.txt`, if it has one. Nothing is installed."""

    op: Literal["pin"] = "pin"
    requirement: str


Rewrite = Keyword | Name | Insert | Replace | Parameter | Setting | Pin
_R = TypeVar("_R", bound=Operation)


def applicability_of(rewrites: tuple[Rewrite, ...]) -> Applicability:
    return "safe" if all(rewrite.applicability == "safe" for rewrite in rewrites) else "review"


def filled(rewrite: _R, values: Mapping[str, str]) -> _R:
    """With `$name` replaced by values from a report. Only numbers and plain words, so that none can become code."""
    plain = {name: value for name, value in values.items() if re.fullmatch(r"-?\d+(\.\d+)?|\w+", value, re.ASCII)}
    texts = {item.name: getattr(rewrite, item.name) for item in fields(rewrite)}
    changed = {name: Template(text).safe_substitute(plain) for name, text in texts.items() if isinstance(text, str)}
    return replace(rewrite, **changed)  # type: ignore[arg-type]
