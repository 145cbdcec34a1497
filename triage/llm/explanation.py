"""Having a model explain a crash: it may look things up, and what it claims is checked before anyone sees it."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from triage.answer import Answer, Finding, Fix
from triage.errors import TriageError
from triage.explainers.case import Case
from triage.llm import guards, reply
from triage.llm.backend import Deadline
from triage.llm.claims import CheckedClaim, check_claim, check_install
from triage.llm.dossier import dossier
from triage.llm.lookups import look_up
from triage.llm.model import Model, Prompt
from triage.llm.moves import invented_releases
from triage.llm.reply import Confidence, Malformed, Proposed
from triage.redaction import redact

_ROUNDS = 3
_LOOK_UPS_PER_ROUND = 4
_MOST_CLAIMS = 8
_MOST_WORDS = 160
_FEWEST_NEW_WORDS = 6
_RULES = """Explain why this machine-learning job failed, and what to do. Reply with one JSON object:
"look_ups": [] or, to read more first, up to 4 of {"tool", "query"}. Then leave the other keys empty.
  when: which releases have a name, as a.b.c, Class.method, a.Class(keyword=) or model_type=llama
  source: a library's code, as "PACKAGE RELEASE path/file.py FUNCTION"
  entries: a search of the known bugs, in plain words
"title": the cause in one line
"cause": why it happens here, in up to three sentences that add to what the error says
"fix": the next thing to do, in up to two sentences
"install": the requirements that fix it, such as ["peft>=0.13"], or []
"claims": each fact that the answer rests on, as {"kind", "subject", "release"}. All are checked. Give one or more.
  quote: subject is part of a line of the report, copied exactly; release is ""
  present, absent: the name in subject (spelled as for `when`) is, or is not, in that release
  added, removed: that release is the first with the name, or the first without it
  changed: the function in subject, as "path/file.py FUNCTION", changed in that release
"confidence": "sure" if the evidence shows it, "likely" if it is the best of few causes, "unsure" if a guess or no fault
Put only names, Python, flags and config lines in backticks. Give no links, mentions or shell commands."""


@dataclass(frozen=True)
class Explanation:
    finding: Finding
    confidence: Confidence
    claims: tuple[CheckedClaim, ...]
    """None of them is refuted."""


@dataclass(frozen=True)
class Outcome:
    explanation: Explanation | None
    dropped: str = ""
    """Why there is none, in triage's own words."""


def explain(model: Model, answer: Answer, case: Case, deadline: Deadline) -> Outcome:
    evidence = [dossier(answer, case, deadline)]
    rounds, spent, correction = 0, 0, ""
    while True:
        # Each look-up costs a whole question again, and a correction may need one more.
        affordable = spent + 3 * spent // max(rounds, 1) <= case.settings.llm_budget
        may_look = rounds < _ROUNDS and not correction and affordable and deadline.left() > deadline.seconds / 2
        prompt = _prompt(case, evidence, may_look, correction)
        text = model.ask(prompt, deadline)
        spent += model.tokens(prompt, deadline)
        try:
            proposed = reply.parse(text)
        except Malformed as error:
            problems, dropped = [str(error)], "its reply did not have the required form"
        else:
            if proposed.look_ups and may_look:
                rounds += 1
                evidence[:0] = (look_up(item, case, deadline) for item in proposed.look_ups[:_LOOK_UPS_PER_ROUND])
                continue
            if proposed.confidence == "unsure":
                return Outcome(None, "it was unsure")
            claims = _checked(proposed, case, deadline)
            problems = list(_problems(proposed, claims, case))
            if not problems:
                return Outcome(_explanation(proposed, claims))
            refuted = any(claim.status == "refuted" for claim in claims)
            dropped = "a claim of its explanation is false" if refuted else "its explanation failed the checks"
        if correction:
            return Outcome(None, dropped)
        correction = "\n".join(["Your last reply:", text[:3000], "It was rejected:", *problems])


def _prompt(case: Case, evidence: Sequence[str], may_look: bool, correction: str) -> Prompt:
    if correction:
        question = f'{correction}\nCorrect it, with no look-ups. If it no longer holds, set confidence to "unsure".'
    else:
        question = "Answer, or look something up first." if may_look else "Answer now, with no look-ups."
    return Prompt(_RULES, case.report.text, question, 800, evidence="\n\n".join(evidence), schema=reply.schema())


def _checked(proposed: Proposed, case: Case, deadline: Deadline) -> list[CheckedClaim]:
    claims = [check_claim(claim, case, deadline) for claim in dict.fromkeys(proposed.claims[:_MOST_CLAIMS])]
    with contextlib.suppress(TriageError):  # A damaged index settles nothing.
        claims += invented_releases(proposed.fix, case)
    return [*claims, check_install(proposed.install, case, deadline)] if proposed.install else claims


def _problems(proposed: Proposed, claims: Sequence[CheckedClaim], case: Case) -> Iterator[str]:
    yield from (f"False: {claim.text}. {claim.detail}" for claim in claims if claim.status == "refuted")
    parts = (proposed.title, proposed.cause, proposed.fix)
    yield from dict.fromkeys(problem for part in parts for problem in guards.problems(part))
    if not all(part.strip() for part in parts) or sum(len(part.split()) for part in parts) > _MOST_WORDS:
        yield f"Give a title, a cause and a fix, in at most {_MOST_WORDS} words together."
    if not any(claim.status == "confirmed" for claim in claims):
        yield "Give at least one claim that can be confirmed, such as a quote from the report."
    errors = " ".join(error.message for error in case.report.failure.errors) if case.report.failure else ""
    said = _words(" ".join(parts))
    if len(said - _words(errors) - _words(_RULES)) < _FEWEST_NEW_WORDS or proposed.fix == proposed.cause:
        yield "Say more than the error does."
    elif len(said & _words(case.report.text) - _words(_RULES)) < 2:
        yield "Name what failed in this report."


def _explanation(proposed: Proposed, claims: Sequence[CheckedClaim]) -> Explanation:
    title, cause, fix = (redact(" ".join(part.split())) for part in (proposed.title, proposed.cause, proposed.fix))
    risky = re.search(r"trust_remote_code|weights_only ?= ?False", fix)
    unsafe = "That lets a downloaded model or checkpoint run its own code." if risky else None
    requirements = claims[-1].requirements if proposed.install else ()
    finding = Finding("llm:explanation", title, cause, fixes=(Fix(fix, requirements=requirements, unsafe=unsafe),))
    return Explanation(finding, proposed.confidence, tuple(claims))


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z_]\w{3,}", text.lower()))
