"""The format of `entry.toml`. docs/entries.md explains each field."""

import ast
from typing import Annotated, Literal, Self

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from triage.kb.patterns import compiled
from triage.rewrite import Rewrite


def _pattern(text: str) -> str:
    compiled(text)
    return text


def _range(text: str) -> str:
    SpecifierSet(text)
    return text


def _requirement(text: str) -> str:
    requirement = Requirement(text)
    if requirement.url or requirement.marker or requirement.extras:
        raise ValueError("a requirement is a name and a version range, nothing more")
    return text


def _expression(text: str) -> str:
    try:
        ast.parse(text, mode="eval")
    except SyntaxError as error:
        raise ValueError(f"not an expression: {error.msg}") from None
    return text


_OneOrMany = BeforeValidator(
    lambda value: [value] if isinstance(value, str) else value, json_schema_input_type=str | list[str]
)
Pattern = Annotated[str, AfterValidator(_pattern)]
Patterns = Annotated[tuple[Pattern, ...], _OneOrMany]
Range = Annotated[str, AfterValidator(_range)]
Prose = Annotated[str, Field(min_length=1), AfterValidator(lambda text: " ".join(text.split()))]
PackageName = Annotated[str, Field(pattern=r"^[a-z0-9]+(-[a-z0-9]+)*$")]
ScriptName = Annotated[str, Field(pattern=r"^\w[\w-]*\.py$")]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Condition(Frozen):
    """Holds when every field that is given holds. Within a list, any one item will do."""

    type: Annotated[tuple[str, ...], _OneOrMany] = ()
    message: Patterns = ()
    frame: Patterns = ()
    clue: Patterns = ()
    text: Patterns = ()
    observed: Patterns = ()
    versions: dict[PackageName, Range] = {}
    added: str | None = None
    removed: str | None = None
    indexed: str | None = None
    test: Annotated[str, AfterValidator(_expression)] | None = None
    unless: "Condition | None" = None

    @model_validator(mode="after")
    def _not_empty(self) -> Self:
        if not any(getattr(self, name) for name in Condition.model_fields):
            raise ValueError("a condition needs at least one field to test")
        return self


class Sign(Condition):
    """How the bug shows itself."""

    weight: Literal["certain", "likely", "weak"]

    @model_validator(mode="after")
    def _about_the_failure(self) -> Self:
        if not (self.type or self.message or self.clue or self.observed):
            raise ValueError("a sign needs a type, a message, a clue or something observed")
        return self


class Support(Condition):
    note: Prose
    points: int = Field(default=1, ge=-2, le=2)
    says: Prose | None = None
    headline: Prose | None = None
    cause: Prose | None = None


class Exclusion(Condition):
    note: Prose


class EntryQuestion(Frozen):
    ask: Prose
    check: str | None = None
    means: Prose


class Example(Frozen):
    text: str
    expect: Literal["match", "no-match", "ambiguous"] = "match"
    rival: str | None = None

    @model_validator(mode="after")
    def _names_its_rival(self) -> Self:
        if (self.expect == "ambiguous") != (self.rival is not None):
            raise ValueError('rival goes with expect = "ambiguous"')
        return self


class PackageRange(Frozen):
    range: Range = ""
    default: str | None = None

    @model_validator(mode="after")
    def _default_in_range(self) -> Self:
        if self.default and Version(self.default) not in SpecifierSet(self.range):
            raise ValueError(f"default {self.default} is outside {self.range}")
        return self


class Placeholder(Frozen):
    """A word of a repro that stands for a captured value, and what confirms such a value."""

    word: Annotated[str, Field(pattern=r"^\w[\w.-]*$")]
    one_of: tuple[Annotated[str, Field(pattern=r"^\w[\w.-]*$")], ...] = ()
    indexed: str = ""
    release_of: PackageName | None = None
    between: tuple[int, int] | None = None

    @model_validator(mode="after")
    def _confirmed_in_one_way(self) -> Self:
        if sum(map(bool, (self.one_of, self.indexed, self.release_of, self.between))) != 1:
            raise ValueError("a slot has exactly one of one_of, indexed, release_of and between")
        return self


class Repro(Frozen):
    script: ScriptName = "repro.py"
    device: Literal["cpu", "cuda", "either"]
    gpus: int = Field(default=1, ge=1)
    packages: dict[PackageName, PackageRange] = {}
    when: Condition | None = None
    fill: dict[str, Placeholder] = {}
    fresh: bool = False
    env: dict[str, str] = {}
    shm_mb: int = Field(default=512, ge=1)
    stand_in: Prose | None = None
    fails: Pattern | None = None
    proves: Prose

    @property
    def defaults(self) -> dict[str, str]:
        return {name: package.default for name, package in self.packages.items() if package.default}


class ScriptEdit(Frozen):
    before: str = Field(min_length=1)
    after: str


class ReproChange(Frozen):
    """What fixes and traps have in common."""

    title: Prose
    edits: tuple[ScriptEdit, ...] = ()
    requirements: tuple[Annotated[str, AfterValidator(_requirement)], ...] = ()
    repros: Annotated[tuple[ScriptName, ...], _OneOrMany] = ()
    when: Condition | None = None

    @property
    def runnable(self) -> bool:
        return bool(self.edits or self.requirements)

    def belongs_to(self, repro: Repro | None) -> bool:
        return not self.repros or (repro is not None and repro.script in self.repros)


class EntryFix(ReproChange):
    cost: Prose | None = None
    workaround: bool = False
    unsafe: Prose | None = None
    steps: str | None = None
    first: Condition | None = None
    rewrites: tuple[Annotated[Rewrite, Field(discriminator="op")], ...] = ()

    @model_validator(mode="after")
    def _does_something(self) -> Self:
        if self.runnable == bool(self.steps):
            raise ValueError("a fix has edits or requirements, which are run, or else steps, which are not")
        return self


class EntryTrap(ReproChange):
    why: Prose
    fails: Pattern | None = None

    @model_validator(mode="after")
    def _says_how_it_fails(self) -> Self:
        if self.runnable != bool(self.fails):
            raise ValueError("fails goes with edits or requirements")
        return self


class EntryFile(Frozen):
    """One known bug."""

    format: Literal[1]
    title: Prose
    headline: Prose | None = None
    cause: Prose
    sources: tuple[Annotated[str, Field(pattern=r"^https?://[^\s<>()|`]+$")], ...] = ()
    values: dict[str, str] = {}
    affects: dict[PackageName, Range] = {}
    signs: tuple[Sign, ...] = Field(min_length=1)
    supports: tuple[Support, ...] = ()
    rules_out: tuple[Exclusion, ...] = ()
    frames: Patterns = ()
    general: bool | Condition = False
    question: EntryQuestion | None = None
    examples: tuple[Example, ...] = ()
    no_repro: Prose | None = None
    repros: tuple[Repro, ...] = ()
    fixes: tuple[EntryFix, ...] = Field(min_length=1)
    traps: tuple[EntryTrap, ...] = ()

    @model_validator(mode="after")
    def _runs_or_says_why(self) -> Self:
        if bool(self.repros) == bool(self.no_repro):
            raise ValueError("an entry has repros, or else says in no_repro why nothing can be run")
        return self


class Entry(EntryFile):
    """An entry file together with what its folder adds."""

    id: str
    hash: str
    scripts: dict[str, str] = {}

    @property
    def is_silent(self) -> bool:
        """It describes a failure that raises nothing, which only the probe can see."""
        return not any(sign.type or sign.message or sign.clue for sign in self.signs)

    def repro(self, script: str | None) -> Repro | None:
        return next((repro for repro in self.repros if repro.script == script), None)
