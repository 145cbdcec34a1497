"""The keys of the JSON answer. docs/schemas/answer.json is generated from these types.

Keys may be added, never renamed or removed.
"""

from typing import Literal, NotRequired

# pydantic reads typing's own TypedDict only from Python 3.12.
from typing_extensions import TypedDict

from triage.answer import FixStatus, Role, TrapStatus, Verdict


class FrameJson(TypedDict):
    path: str
    line: int | None
    function: str
    package: str | None
    """Null for the reporter's own code."""


class ErrorJson(TypedDict):
    type: str
    message: str
    frames: list[FrameJson]


class FailureJson(ErrorJson):
    chain: list[ErrorJson]
    ranks: list[int]
    clues: list[str]


class LocationJson(TypedDict):
    """A line of the reporter's own code."""

    path: str
    line: int | None
    cell: int | None
    function: str
    code: str
    columns: list[int] | None
    """The start and end of the part of `code` that is at fault."""


class VersionsJson(TypedDict):
    stated: str | None
    inferred: list[str]
    """From line numbers alone."""
    near: bool
    """The line numbers are weak evidence, so a neighbouring release may fit too."""
    disagree: bool
    """The line numbers contradict the stated version."""
    installed: bool
    """`stated` was read from the interpreter that ran the job."""


class PlatformJson(TypedDict):
    python: str | None
    cuda: str | None
    gpus: list[str]
    models: list[str]


class FixJson(TypedDict):
    title: str
    status: FixStatus
    scope: str
    """Empty unless it was verified on another release than the reporter's."""
    detail: str
    diff: str
    requirements: list[str]
    changes: list[str]
    steps: str | None
    cost: str
    """The side effect."""
    workaround: bool
    unsafe: str | None


class TrapJson(TypedDict):
    title: str
    why: str
    status: TrapStatus


class QuestionJson(TypedDict):
    ask: str
    check: str | None
    means: str


class PassJson(TypedDict):
    date: str
    versions: dict[str, str]
    device: str


class RunJson(TypedDict):
    status: Literal["reproduced", "passed", "not-reproduced", "not-run"]
    detail: str
    versions: dict[str, str]
    substitutions: list[str]
    device: str | None
    isolation: Literal["bubblewrap", "process"] | None
    date: str | None
    cached: bool


class CandidateJson(TypedDict):
    id: str
    """An entry's id, or `<explainer>:<case>`."""
    score: float
    """Orders candidates; not a probability."""
    evidence: list[str]
    against: list[str]


class FindingJson(CandidateJson):
    role: Role
    title: str
    cause: str
    location: LocationJson | None
    question: QuestionJson | None
    fixes: list[FixJson]
    traps: list[TrapJson]
    stand_in: bool
    no_repro: str | None
    """Why a known bug has nothing to run."""
    run: RunJson | None
    last_pass: PassJson | None
    sources: list[str]


class ApiJson(TypedDict):
    """The history of a missing name."""

    package: str
    name: str
    first: str | None
    """Null if before the index starts."""
    last: str | None
    """Null if still present."""
    moved_to: str | None
    asked_by: str | None


class RelatedJson(TypedDict):
    """An earlier issue."""

    url: str
    title: str
    state: str
    same: bool
    score: float
    fixed_by: str | None
    reply: str | None


class ChoiceJson(TypedDict):
    id: str
    quote: str


class ClaimJson(TypedDict):
    text: str
    status: Literal["confirmed", "unchecked"]
    detail: str


class ExplanationJson(TypedDict):
    title: str
    cause: str
    fixes: list[FixJson]
    confidence: str
    """The model's own: `sure` or `likely`."""
    claims: list[ClaimJson]
    """What triage checked. An explanation with a false claim is dropped."""


class InvestigationJson(TypedDict):
    proven: bool
    """The model's repro failed as the report did, and passed with its fix."""
    finding: FindingJson | None
    versions: dict[str, str]
    on_reported_versions: bool
    draft: str | None
    """The folder of the draft entry."""
    problem: str


class ModelJson(TypedDict):
    """Written by a language model."""

    model: str
    choice: ChoiceJson | None
    adapted: str | None
    guess: str | None
    """The explanation's cause and fix, as one text."""
    explanation: ExplanationJson | None
    investigation: InvestigationJson | None


class AnswerJson(TypedDict):
    schema: Literal[1]
    source: str
    """The argument as given."""
    fingerprint: str | None
    """The same for one crash on any machine."""
    verdict: Verdict
    failure: FailureJson | None
    location: LocationJson | None
    other_failures: list[FailureJson]
    """Separate crashes in the same input."""
    versions: dict[str, VersionsJson]
    """By normalised distribution name."""
    platform: PlatformJson
    matches: list[FindingJson]
    """One if known, two or three if ambiguous."""
    context: list[FindingJson]
    """Facts that help, but are not a cause."""
    api: ApiJson | None
    related: list[RelatedJson]
    llm: ModelJson | None
    missing: list[str]
    """What to ask the reporter for."""
    notes: list[str]
    candidates: NotRequired[list[CandidateJson]]
    """With --why."""


class UnreadableJson(TypedDict):
    schema: Literal[1]
    source: str
    error: str
