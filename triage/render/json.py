"""The JSON answer. Keys may be added, never renamed or removed."""

from typing import Any

from triage.answer import Answer, Finding, Fix
from triage.kb.evidence import Candidate
from triage.releases.api import Api
from triage.render import related
from triage.report import Error, Failure, Frame
from triage.verify.result import Result

SCHEMA = 1


def render(answer: Answer, why: bool = False) -> dict[str, Any]:
    report = answer.report
    rendered = {
        "schema": SCHEMA,
        "source": answer.source,
        "fingerprint": answer.fingerprint,
        "verdict": answer.verdict,
        "failure": _failure(answer.failure) if answer.failure else None,
        "other_failures": [_failure(failure) for failure in report.others],
        "versions": {
            name: {"stated": versions.stated, "inferred": list(versions.inferred), "near": versions.near}
            for name, versions in answer.versions.items()
        },
        "platform": {
            "python": report.python,
            "cuda": report.cuda,
            "gpus": list(report.gpus),
            "models": list(report.models),
        },
        "matches": [_match(match) for match in answer.matches],
        "context": [_match(finding) for finding in answer.context],
        "api": _api(answer.api) if answer.api and answer.api.spans else None,
        **related.as_json(answer),
        "missing": list(answer.missing),
        "notes": list(answer.notes),
    }
    if why:
        rendered["candidates"] = [_candidate(candidate) for candidate in answer.considered]
    return rendered


def render_error(source: str, message: str) -> dict[str, Any]:
    """The line for a file that could not be read."""
    return {"schema": SCHEMA, "source": source, "error": message}


def _api(api: Api) -> dict[str, Any]:
    return {key: getattr(api, key) for key in ("package", "name", "first", "last", "moved_to", "asked_by")}


def _error(error: Error) -> dict[str, Any]:
    return {"type": error.type, "message": error.message, "frames": [_frame(frame) for frame in error.frames]}


def _frame(frame: Frame) -> dict[str, Any]:
    return {"path": frame.path, "line": frame.line, "function": frame.function, "package": frame.package}


def _failure(failure: Failure) -> dict[str, Any]:
    return {
        **_error(failure),
        "chain": [_error(error) for error in failure.chain],
        "ranks": list(failure.ranks),
        "clues": list(failure.clues),
    }


def _candidate(candidate: Candidate) -> dict[str, Any]:
    return {
        "id": candidate.entry.id,
        "score": candidate.score,
        "evidence": list(candidate.evidence),
        "against": list(candidate.against),
    }


def _match(match: Finding) -> dict[str, Any]:
    question, verification = match.question, match.verification
    last_pass = verification and verification.last_pass
    return {
        "id": match.id,
        "score": match.score,
        "evidence": list(match.evidence),
        "against": list(match.against),
        "title": match.title,
        "cause": match.cause,
        "question": question and {"ask": question.ask, "check": question.check, "means": question.means},
        "fixes": [_fix(fix) for fix in match.fixes],
        "traps": [{"title": trap.title, "why": trap.why, "status": trap.status} for trap in match.traps],
        "stand_in": bool(verification and verification.stand_in),
        "run": _run(match.result) if match.result else None,
        "last_pass": last_pass and last_pass.model_dump(mode="json", include={"date", "versions", "device"}),
        "sources": list(match.sources),
    }


def _fix(fix: Fix) -> dict[str, Any]:
    return {
        "title": fix.title,
        "status": fix.status,
        "detail": fix.detail,
        "diff": fix.diff,
        "requirements": list(fix.requirements),
        "changes": list(fix.changes),
        "steps": fix.steps,
        "cost": fix.cost,
        "workaround": fix.workaround,
        "unsafe": fix.unsafe,
    }


def _run(result: Result) -> dict[str, Any]:
    shown = {"status", "detail", "versions", "substitutions", "device", "isolation", "date", "cached"}
    return result.model_dump(mode="json", include=shown)
