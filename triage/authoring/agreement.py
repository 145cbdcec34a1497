"""Whether the error, the title and the diff of an answer are about the same name, and its fixes are in order."""

import re
from collections.abc import Iterator

from packaging.requirements import Requirement

from triage.answer import Finding
from triage.kb.schema import Entry, EntryFix
from triage.pipeline import Pipeline
from triage.report import read_text

_MOST_WORDS = 40
_GROUP = re.compile(r"\(\?P<(\w+)>")


def disagreements(entry: Entry, pipeline: Pipeline) -> Iterator[str]:
    """Each example is tried with every name that its sign lists in place of its own."""
    choices = _choices(entry)
    for number, example in enumerate(entry.examples):
        finding, values = _diagnose(entry, example.text, pipeline) if example.expect == "match" else (None, {})
        if finding is None:
            continue
        problems = dict.fromkeys(_downgrade_first(entry, finding))
        for name, own in values.items():
            words = {*choices.get(name, ()), *filter(None, [entry.values.get(name)])}
            if own not in words or f"{{{name}}}" not in (entry.headline or ""):
                continue
            for word in sorted(words):
                other, found = _diagnose(entry, _as_word(own).sub(word, example.text), pipeline)
                if other and found.get(name) == word:
                    problems |= dict.fromkeys(_other_name(other, word, words - {word}))
        yield from (f"examples.{number}: {problem}" for problem in problems)


def _diagnose(entry: Entry, text: str, pipeline: Pipeline) -> tuple[Finding | None, dict[str, str]]:
    answer = pipeline.diagnose(read_text(text), "example")
    finding = next((match for match in answer.matches if match.id == entry.id), None)
    values = next((item.values for item in answer.considered if item.entry.id == entry.id), {})
    return finding, dict(values)


def _other_name(finding: Finding, word: str, others: set[str]) -> Iterator[str]:
    for fix in finding.fixes:
        kept = "\n".join(line for line in fix.diff.splitlines() if not line.startswith("+"))
        wrong = [other for other in sorted(others) if _as_word(other).search(kept)]
        if wrong and not any(other in fix.title for other in wrong) and not _as_word(word).search(fix.diff):
            yield f"for an error about {word}, the diff of {fix.title!r} is about {wrong[0]}"


def _downgrade_first(entry: Entry, finding: Finding) -> Iterator[str]:
    """Only a `first` condition, such as a call inside another package, may put a downgrade before an edit."""
    fixes = [entry.fixes[fix.arm] for fix in finding.fixes if fix.arm is not None]
    leads = fixes and _is_downgrade(fixes[0]) and fixes[0].first is None
    if leads and any(fix.edits and not (fix.workaround or fix.unsafe or fix.requirements) for fix in fixes):
        yield f"the downgrade {fixes[0].title!r} comes before an edit"


def _is_downgrade(fix: EntryFix) -> bool:
    operators = [{bound.operator for bound in Requirement(text).specifier} for text in fix.requirements]
    return any(found & {"<", "<=", "=="} and (fix.workaround or not found & {">", ">="}) for found in operators)


def _as_word(word: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w){re.escape(word)}(?!\w)")


def _choices(entry: Entry) -> dict[str, list[str]]:
    """For each named group of the signs, the plain words among its alternatives."""
    choices: dict[str, list[str]] = {}
    for pattern in (pattern for sign in entry.signs for pattern in sign.message):
        for group in _GROUP.finditer(pattern):
            words = _expand(pattern, group.end())[0]
            choices.setdefault(group[1], []).extend(word for word in words if re.fullmatch(r"[\w-]+", word))
    return choices


def _expand(pattern: str, position: int) -> tuple[list[str], int]:
    """The texts that a group of literals, classes, alternatives and `?` can match, and where the group ends."""
    finished: list[str] = []
    texts = [""]
    while pattern[position] != ")":
        character, position = pattern[position], position + 1
        if character == "|":
            finished, texts = finished + texts, [""]
            continue
        if character == "(":
            parts, position = _expand(pattern, position)
        elif character == "[":
            end = pattern.index("]", position + 1)
            parts, position = list(pattern[position:end]) if pattern[position:end].isalnum() else ["*"], end + 1
        else:
            parts, position = ["*" if character == "\\" else character], position + (character == "\\")
        if pattern[position] == "?":
            parts, position = [*parts, ""], position + 1
        texts = [text + part for text in texts for part in parts][:_MOST_WORDS]
    return finished + texts, position + 1
