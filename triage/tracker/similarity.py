"""How alike two crashes are. Embeddings propose; the exception, its words and its frames decide."""

import re
from collections.abc import Iterable

from triage.kb.conditions import plain, wording
from triage.report import Failure, Frame
from triage.report.parse import python_errors
from triage.tracker.related import CrashSummary, IndexedIssue, Related

# `python -m benchmarks.tracker` derives this from one set of crashes and reports on another.
THRESHOLD = 0.76
_DEEPEST = 3
_FIRST_WORDS = 16
# Paths, numbers, and the classes of whichever model the reporter happens to use.
_VARYING = re.compile(
    r"(?:[A-Za-z]:\\|~?[\w.-]{0,200}+/)[^\s'\"),]*+|\b\d[\w.]*+|<class '[\w.]++'>|\b(?!Auto)[A-Z]\w{1,30}For[A-Z]\w++"
)
# What Python and torch's primitives say about any caller's mistake. Only the caller tells two of these apart.
_CATCH_ALL = re.compile(
    r"index out of range|size of tensor|shapes cannot be multiplied|invalid for input of size|sizes of tensors must"
    r"|tensors to be on the same device|device-side assert|illegal memory access|CUBLAS_STATUS|out of memory"
    r"|'(?:NoneType|bool|int|float|str|list|tuple|dict|function|Tensor)' object "
    r"|values to unpack|unsupported operand|division by zero|no such file or directory",
    re.IGNORECASE,
)
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_PLUMBING = ("callimpl", "wrappedcallimpl", "call", "wrapper", "inner", "decoratecontext", "torchfunction")


def crash_of(failure: Failure) -> CrashSummary:
    message = plain(failure.message[:1000])
    words, subject = _wording(message), _words(python_errors.subject(message))
    calls = [call for frame in reversed(failure.frames) if (call := _call(frame))]
    site = next((frame for frame in reversed(failure.frames) if frame.package not in ("torch", "python")), None)
    return CrashSummary(
        fingerprint=failure.fingerprint,
        type=failure.type,
        subject=subject,
        words=words,
        telling=bool(subject or len(words.split()) > 2) and not _CATCH_ALL.search(message[:200]),
        path=tuple(dict.fromkeys(calls))[:_DEEPEST],
        site=_words(site.code or site.function) if site else "",
        caller=_call(site) if site else None,
    )


def text_of(failure: Failure) -> str:
    """What is embedded."""
    return _VARYING.sub("0", wording(failure))


def related_to(crash: CrashSummary, issue: IndexedIssue, similarity: float, repository: str, site: str) -> Related:
    """`similarity` is that of their embeddings."""
    score = crash_score(crash, issue.crash, similarity) if issue.crash else title_score(crash, issue.title, similarity)
    same = issue.crash is not None and score >= THRESHOLD and is_same(crash, issue.crash)
    return Related(repository, site, issue, round(min(score, 1.0), 3), same)


def merit(item: Related) -> tuple[bool, float, bool, bool, float, int]:
    """Among reports of one crash, the best is the one that was solved, and then the first."""
    issue = item.issue
    score = 1 if item.same else round(item.score, 2)
    return item.same, score, bool(item.fix_url), bool(issue.reply), round(item.score, 2), -issue.number


def crash_score(ours: CrashSummary, theirs: CrashSummary, similarity: float) -> float:
    """From 0 to 1. `similarity` is that of their embeddings."""
    if _differ(ours.type, theirs.type) or _differ(ours.subject, theirs.subject):
        return 0.0
    said = (similarity + _overlap(ours.words.split(), theirs.words.split())) / 2
    if ours.telling and theirs.telling:
        return 0.85 * said + 0.15 * _same_path(ours, theirs)
    return 0.5 * said + 0.5 * _same_caller(ours, theirs)


def title_score(ours: CrashSummary, title: str, similarity: float) -> float:
    """For an issue in which no crash was found, there is only its title to go by."""
    if not (ours.telling and ours.subject in _words(title)):
        return 0.0
    return (similarity + _overlap(ours.words.split(), _wording(title).split())) / 2


def is_same(ours: CrashSummary, theirs: CrashSummary) -> bool:
    """Without frames, or from different callers, one message is only ever close."""
    if ours.fingerprint != theirs.fingerprint or not all(crash.path or crash.site for crash in (ours, theirs)):
        return False
    return (ours.telling and bool(ours.path)) or (bool(ours.site) and ours.site == theirs.site)


def _same_path(ours: CrashSummary, theirs: CrashSummary) -> float:
    if not (ours.path and theirs.path):
        return 0.5
    return ((ours.path[0] == theirs.path[0]) + _overlap(ours.path, theirs.path)) / 2


def _same_caller(ours: CrashSummary, theirs: CrashSummary) -> float:
    """A library's line reads the same for everyone. Two people's own lines seldom do, so what they call counts too."""
    if not (ours.site and theirs.site):
        return _same_path(ours, theirs) / 2
    line = _overlap(ours.site.split(), theirs.site.split())
    if ours.caller or theirs.caller:
        return line if ours.caller == theirs.caller else 0.0
    named_alike = bool(ours.subject) and ours.words == theirs.words
    return max(line, _same_path(ours, theirs), 0.6 * named_alike)


def _call(frame: Frame) -> str | None:
    function = frame.function.replace("_", "")
    return f"{frame.package} {function}" if frame.package and function not in _PLUMBING else None


def _wording(message: str) -> str:
    return _words(_CAMEL_HUMP.sub(" ", _VARYING.sub(" ", message)))


def _words(text: str) -> str:
    """Without underscores, which Markdown eats."""
    return " ".join(re.findall(r"\w+", text.replace("_", "").lower())[:_FIRST_WORDS])


def _differ(left: str, right: str) -> bool:
    return bool(left and right) and left != right


def _overlap(left: Iterable[str], right: Iterable[str]) -> float:
    ours, theirs = set(left), set(right)
    return len(ours & theirs) / len(ours | theirs) if ours or theirs else 1.0
