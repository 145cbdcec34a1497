"""The JSON answer, with secrets and home-folder names removed."""

from typing import TYPE_CHECKING, Any

from triage.answer import Answer, Finding, Fix, Location
from triage.redaction import home_names, redact
from triage.render import document
from triage.report import Error, Failure

if TYPE_CHECKING:
    from triage.kb.evidence import Candidate
    from triage.kb.passes import Pass
    from triage.llm.assist import Assistance, Investigation
    from triage.llm.explanation import Explanation
    from triage.releases import Versions
    from triage.releases.api import Api
    from triage.tracker.related import Related
    from triage.verify.result import Result


def render(answer: Answer, why: bool = False) -> dict[str, Any]:
    report = answer.report
    rendered: document.AnswerJson = {
        "schema": 1,
        "source": answer.source,
        "fingerprint": answer.fingerprint,
        "verdict": answer.verdict,
        "failure": _failure(answer.failure) if answer.failure else None,
        "location": _location(answer.location),
        "other_failures": [_failure(failure) for failure in report.others],
        "versions": {name: _versions(versions) for name, versions in answer.versions.items()},
        "platform": {
            "python": report.python,
            "cuda": report.cuda,
            "gpus": list(report.gpus),
            "models": list(report.models),
        },
        "matches": [finding_json(match) for match in answer.matches],
        "context": [finding_json(finding) for finding in answer.context],
        "api": _api(answer.api) if answer.api and answer.api.spans else None,
        "related": [_related(item) for item in answer.related],
        "llm": _model(answer.assistance) if answer.assistance else None,
        "missing": list(answer.missing),
        "notes": list(answer.notes),
    }
    if why:
        rendered["candidates"] = [_candidate(candidate) for candidate in answer.considered]
    # The caller finds its own argument by `source`, so that stays as given.
    return {**redacted(rendered, home_names(report.text)), "source": answer.source}


def render_error(source: str, message: str) -> document.UnreadableJson:
    """The line for a file that could not be read."""
    return {"schema": 1, "source": source, "error": message}


def schema() -> dict[str, Any]:
    from pydantic import ConfigDict, TypeAdapter

    line = TypeAdapter[Any](
        document.AnswerJson | document.UnreadableJson, config=ConfigDict(use_attribute_docstrings=True)
    )
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "One line of `triage explain --json`",
        "description": "Later releases may add keys.",
        **line.json_schema(),
    }


def redacted(value: Any, names: tuple[str, ...] = ()) -> Any:
    if isinstance(value, dict):
        return {key: redacted(item, names) for key, item in value.items()}
    if isinstance(value, list):
        return [redacted(item, names) for item in value]
    return redact(value, names) if isinstance(value, str) else value


def finding_json(finding: Finding) -> document.FindingJson:
    question, verification = finding.question, finding.verification
    return {
        "id": finding.id,
        "score": finding.score,
        "evidence": list(finding.evidence),
        "against": list(finding.against),
        "role": finding.role,
        "title": finding.title,
        "cause": finding.cause,
        "location": _location(finding.location),
        "question": {"ask": question.ask, "check": question.check, "means": question.means} if question else None,
        "fixes": [_fix(fix) for fix in finding.fixes],
        "traps": [{"title": trap.title, "why": trap.why, "status": trap.status} for trap in finding.traps],
        "stand_in": bool(verification and verification.stand_in),
        "no_repro": (verification.no_repro or None) if verification else None,
        "run": _run(finding.result) if finding.result else None,
        "last_pass": _pass(verification.last_pass) if verification and verification.last_pass else None,
        "sources": list(finding.sources),
    }


def _fix(fix: Fix) -> document.FixJson:
    return {
        "title": fix.title,
        "status": fix.status,
        "scope": fix.scope,
        "detail": fix.detail,
        "diff": fix.diff,
        "requirements": list(fix.requirements),
        "changes": list(fix.changes),
        "steps": fix.steps,
        "cost": fix.cost,
        "workaround": fix.workaround,
        "unsafe": fix.unsafe,
    }


def _run(result: "Result") -> document.RunJson:
    return {
        "status": result.status,
        "detail": result.detail,
        "versions": result.versions,
        "substitutions": list(result.substitutions),
        "device": result.device,
        "isolation": result.isolation,
        "date": result.date.isoformat() if result.date else None,
        "cached": result.cached,
    }


def _pass(record: "Pass") -> document.PassJson:
    return {"date": record.date.isoformat(), "versions": record.versions, "device": record.device}


def _location(location: Location | None) -> document.LocationJson | None:
    if location is None:
        return None
    return {
        "path": location.path,
        "line": location.line,
        "cell": location.cell,
        "function": location.function,
        "code": location.code,
        "columns": list(location.columns) if location.columns else None,
    }


def _error(error: Error) -> document.ErrorJson:
    return {
        "type": error.type,
        "message": error.message,
        "frames": [
            {"path": frame.path, "line": frame.line, "function": frame.function, "package": frame.package}
            for frame in error.frames
        ],
    }


def _failure(failure: Failure) -> document.FailureJson:
    return {
        **_error(failure),
        "chain": [_error(error) for error in failure.chain],
        "ranks": list(failure.ranks),
        "clues": list(failure.clues),
    }


def _versions(versions: "Versions") -> document.VersionsJson:
    return {
        "stated": versions.stated,
        "inferred": list(versions.inferred),
        "near": versions.near,
        "disagree": versions.disagree,
        "installed": versions.installed,
    }


def _api(api: "Api") -> document.ApiJson:
    return {
        "package": api.package,
        "name": api.name,
        "first": api.first,
        "last": api.last,
        "moved_to": api.moved_to,
        "asked_by": api.asked_by,
    }


def _candidate(candidate: "Candidate") -> document.CandidateJson:
    return {
        "id": candidate.entry.id,
        "score": candidate.score,
        "evidence": list(candidate.evidence),
        "against": list(candidate.against),
    }


def _related(item: "Related") -> document.RelatedJson:
    return {
        "url": item.url,
        "title": item.issue.title,
        "state": item.issue.state,
        "same": item.same,
        "score": item.score,
        "fixed_by": item.fix_url,
        "reply": item.issue.reply,
    }


def _model(said: "Assistance") -> document.ModelJson:
    return {
        "model": said.model,
        "choice": {"id": said.choice.entry, "quote": said.choice.quote} if said.choice else None,
        "adapted": said.adapted,
        "guess": said.guess,
        "explanation": _explanation(said.explanation) if said.explanation else None,
        "investigation": _investigation(said.investigation) if said.investigation else None,
    }


def _explanation(explanation: "Explanation") -> document.ExplanationJson:
    return {
        "title": explanation.finding.title,
        "cause": explanation.finding.cause,
        "fixes": [_fix(fix) for fix in explanation.finding.fixes],
        "confidence": explanation.confidence,
        "claims": [
            {"text": claim.text, "status": claim.status, "detail": claim.detail}
            for claim in explanation.claims
            if claim.status != "refuted"
        ],
    }


def _investigation(outcome: "Investigation") -> document.InvestigationJson:
    return {
        "proven": outcome.finding is not None,
        "finding": finding_json(outcome.finding) if outcome.finding else None,
        "versions": dict(outcome.versions),
        "on_reported_versions": outcome.on_reported_versions,
        "draft": str(outcome.folder) if outcome.folder else None,
        "problem": outcome.problem,
    }
