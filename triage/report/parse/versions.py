"""The package versions that a report states."""

import re
from collections.abc import Iterator

from triage.packages import ALIASES, BY_NAME, normalise
from triage.report.clean.lines import Line
from triage.report.parse.syntax import AnyOf

_VERSION = (
    r"(?P<version>\d{1,4}(?:\.\d{1,8}){1,4}+(?:\.?(?:a|b|rc|dev|post)\d{0,10}+){0,2}+"
    r"(?:\+[A-Za-z0-9]++(?:\.[A-Za-z0-9]++){0,6}+)?)(?![\w%]|\.[\dx*])"
)
_NAME = r"(?P<name>[A-Za-z][\w.-]{0,60}+)"
_SHORT_NAMES = {"swift": "ms-swift", "liger": "liger-kernel", "sentence-transformer": "sentence-transformers"}
_ALIASES = {**ALIASES, **_SHORT_NAMES}
_KNOWN = {*BY_NAME, *_ALIASES}
_STEMS = {name.split("-")[0] for name in _KNOWN}
_SYSTEM = """
    python cuda cudnn os ubuntu driver gcc clang cmake libc nccl version runtime platform kernel macos windows rocm hip
    miopen nvidia the api
"""
_NOT_PACKAGES = frozenset(_SYSTEM.split())

# pip list, conda list, pip freeze and their echoes in `collect_env` and Markdown tables.
_LISTED = re.compile(
    rf"[\s|*+•-]{{0,12}}+(?:\[(?:pip3?|conda)\] )?{_NAME}(?:\[\w{{1,20}}\])?"
    rf"(?P<gap>==|=|[ \t]{{0,40}}+:[ \t]{{1,80}}+|[ \t|]{{1,80}}+){_VERSION}"
    r"(?P<rest>[\s|]*+$|=\w++$|\s++(?:pypi_0|py\w*+|h[0-9a-f]{7}\w*+|<pip>|[/~]|[A-Z]:\\|#))?"
)
_LABELLED = re.compile(
    r"(?<![\w.-])(?P<name>(?i:(?:hf|huggingface) (?=hub)|sentence (?=transformers)|unsloth (?=zoo)|liger (?=kernel))?"
    rf"[A-Za-z][\w-]{{0,60}}?)[`*]{{0,3}}(?:[ _]?|\.__)[Vv]ersion(?:__)?(?: \([^()]{{0,30}}\))?"
    rf"[`*]{{0,2}}\s{{0,40}}[:=\uff1a][\s`*'\"]{{0,40}}v?{_VERSION}"
)
_PINNED = re.compile(rf"(?<![\w.-]){_NAME}(?:\[[\w,]{{1,40}}\])? ?== ?{_VERSION}")
_PINNED_IN_A_TABLE = re.compile(rf"^\s{{0,8}}{_NAME} ?= ?\{{ ?version ?= ?[\"']==?{_VERSION}")
_PAIR = re.compile(rf"(?<![\w./-]){_NAME} {{1,80}}+(?=\d{{1,4}}\.\d{{1,4}}\.\d{{1,4}}(?!\.\d)){_VERSION}(?= |$)")
_ANY_VERSION = re.compile(rf"(?:(?<![\d.])|(?<=[a-z]\.)){_VERSION}", re.ASCII)
# What may stand between a library's name and its version in a sentence, in English and in Chinese.
_FILLERS = (
    r"[\s`*'\":=(,@\uff1a\uff08-]|v(?=$)|from [\d.]{3,12} (?=to)",
    r"\b(?:versions?|ver|is|was|at|to|of|library|package|api server|installed|currently)\b",
    r"的|版本|确实|[就也都]是|是|为|用|[换升降更][到级新成至]{1,2}了?",
)
_NAME_BEFORE = re.compile(
    r"(?<![a-z0-9_/])(?<![ -~]-)(?<!^-)(?P<name>(?:(?:huggingface|flash|pytorch|sentence|llama|unsloth|ms|liger) )?"
    r"[a-z][a-z0-9_-]{1,40}?)"
    rf"(?:{'|'.join(_FILLERS)}){{0,12}}$"
)
_NAME_AFTER = re.compile(r" (?:version )?of (?:the )?`?([A-Za-z][\w-]{1,40})")
_NOT_IN_USE_BEFORE = AnyOf(
    r"\b(?:as of|since|before|until|starting (?:from|with|in)|(?:removed|deprecated|added|fixed) in)\b[^.,;]{0,24}$",
    r"\b(?:requires?|required|needs?|at least|recommended|minimum|than|supports?|compiled using)\b[^.,;]{0,24}$",
    r"[<>~!]=?\s?$",
)
_NOT_IN_USE_AFTER = re.compile(
    r"[`'\"]?(?:\+| or (?:later|newer|higher|above|lower|earlier)| and (?:above|later|up)|, we changed| ?以[上下])"
)
_WORKED = re.compile(
    r"(?<!not )(?<!n't )\bworks?\b|\bworked\b|\bfine\b|downgrad|roll(?:ed|ing)? back|\bfix(?:e[sd])?\b"
)
_ONLY_TRIED = re.compile(r"(?i)\b(?:fixed|fixes|solved|solves) (?:it|this)\b|\bif I (?:up|down)(?:date|grade)\b")
_FOUND = re.compile(rf"(?:but found|you have|Found existing installation:) {_NAME}(?:==| ){_VERSION}")
_INSTALLED = re.compile(rf"(?<= )(?P<name>[A-Za-z][\w.-]{{0,60}}?)-{_VERSION}(?= |$)")
_SATISFIED = re.compile(rf"Requirement already satisfied: {_NAME}.{{0,600}}\({_VERSION}\)$")
_EGG = re.compile(rf"[/\\](?P<name>[A-Za-z]\w{{0,60}}+)-{_VERSION}-py\d")
_SHOWN = re.compile(
    rf"(?m)^\s{{0,8}}(?:Name: |-{{3,20}}+(?!Pip)){_NAME}(?: Info-++)?\s++Version\s{{0,20}}+: {_VERSION}"
)
_COMMENTED_OUT = re.compile(r"\s*+#++\s*+(?:[!%]|(?:uv |python3? -m )?pip3? |conda |[\"']?[\w.\[\]-]++ ?==)")
_ENGINE = re.compile(rf"(?P<name>LLM engine|[Dd]eep[Ss]peed info|torch version)(?: \(v|: version=| \.++ ){_VERSION}")
_METRIC = re.compile(r"(?i)loss|norm|epoch|step|rate|acc|score|time|reward|mean|eval|train|lr$|f1")
_CLAUSE_END = re.compile(r"\b(?:but|however|while|whereas)\b|[.;] |, (?!version \d)")
_HAS_VERSION = re.compile(r"\.(?<=\d\.)\d")
_LONGEST = 20_000
_ADVICE = re.compile(r"Warning:|WARNING|[Dd]eprecated|cache for model files|[Pp]lease (?:run|install|upgrade|update)")

# How far each kind of statement is trusted, most first.
_LISTING, _LABEL, _PIN, _PROSE, _REMEDY = range(5)


def stated_versions(lines: list[Line], in_errors: set[int]) -> dict[str, str]:
    """A listing outranks a sentence, and among equals the first mention wins. `in_errors` numbers tracebacks' lines."""
    found: list[tuple[int, str, str]] = []
    for line in lines:
        if "." not in line.text or not _HAS_VERSION.search(line.text):
            continue
        text = line.text[:_LONGEST]
        if _COMMENTED_OUT.match(text) and (line.fenced or "pip" in text[:20]):
            continue
        if text.lstrip().startswith("Version") and line.number:
            found += _all(_LISTING, _SHOWN, f"{lines[line.number - 1].text}\n{text}")
        found += _in_line(text, is_error=line.number in in_errors)
    stated: dict[str, str] = {}
    for _, name, version in sorted(found, key=lambda item: item[0]):
        name = normalise(name.replace(" ", "-"))
        if name not in _NOT_PACKAGES:
            stated.setdefault(_ALIASES.get(name, name), version)
    return stated


def _in_line(text: str, *, is_error: bool) -> Iterator[tuple[int, str, str]]:
    if ".egg" in text:
        yield from _all(_PROSE, _EGG, text)
    if "found" in text or "you have" in text:
        yield from _all(_PROSE, _FOUND, text)
    if "LLM engine" in text or "DeepSpeed info" in text or "....." in text:
        yield from _all(_LABEL, _ENGINE, text)
    if is_error or _ADVICE.search(text):
        return
    if "Successfully installed" in text:
        yield from _all(_LISTING, _INSTALLED, text)
    elif "Requirement already" in text:
        yield from _all(_PIN, _SATISFIED, text)
    elif not text.lstrip().startswith(("Collecting", "Downloading", "Using cached", "Uninstalling", "Successfully un")):
        yield from _written(text)


def _all(rank: int, pattern: re.Pattern[str], text: str) -> Iterator[tuple[int, str, str]]:
    return ((rank, match["name"], match["version"]) for match in pattern.finditer(text))


def _written(text: str) -> Iterator[tuple[int, str, str]]:
    if _ONLY_TRIED.search(text):  # The crash happened on another release than that one.
        text = ". ".join(clause for clause in _CLAUSE_END.split(text) if not _ONLY_TRIED.search(clause))
    listed = _LISTED.match(text)
    if listed and listed["rest"] is not None and _is_package(listed):
        yield _LISTING, listed["name"], listed["version"]
        return
    pairs = list(_all(_PROSE, _PAIR, text)) if text.count(".") > 5 else []
    if len(pairs) > 2:
        yield from pairs  # A listing that lost its newlines.
    if "ersion" in text:
        yield from _all(_LABEL, _LABELLED, text)
        yield from _all(_PIN, _PINNED_IN_A_TABLE, text)
    if "==" in text:
        pins = [found for found in _all(_PIN, _PINNED, text) if found[2].count(".") > 1 or _is_known(found[1])]
        if " if " in text and " else " in text and len({name for _, name, _ in pins}) < len(pins):
            return  # Code that chooses between pins does not say which one it took.
        yield from pins
    if _mentions_a_package(text.lower()):
        for clause in _CLAUSE_END.split(text):
            yield from _in_prose(clause, _REMEDY if _WORKED.search(clause.lower()) else _PROSE)


def _mentions_a_package(lowered: str) -> bool:
    return any(stem in lowered for stem in _STEMS)


def _is_known(name: str) -> bool:
    return normalise(name.replace(" ", "-")) in _KNOWN


def _is_package(listed: re.Match[str]) -> bool:
    """`loss 0.53` has the shape of a listing too."""
    in_columns = len(listed["gap"].rpartition(":")[2]) > 1 and not _METRIC.search(listed["name"])
    return _is_known(listed["name"]) or listed["version"].count(".") > 1 or listed["gap"] == "==" or in_columns


def _in_prose(text: str, rank: int) -> Iterator[tuple[int, str, str]]:
    for match in _ANY_VERSION.finditer(text):
        before = text[max(0, match.start() - 70) : match.start()].lower()
        if not _mentions_a_package(before) and not text.startswith((" of", " version of"), match.end()):
            continue
        if _NOT_IN_USE_BEFORE.search(before) or _NOT_IN_USE_AFTER.match(text, match.end()):
            continue
        if name := _name_before(before):
            yield rank, name, match["version"]
        elif (after := _NAME_AFTER.match(text, match.end())) and _is_known(after[1]):
            yield rank, after[1], match["version"]


def _name_before(before: str) -> str | None:
    start = 0
    while match := _NAME_BEFORE.search(before, start):
        if _is_known(match["name"]):
            return match["name"]
        start = match.start() + 1
    return None
