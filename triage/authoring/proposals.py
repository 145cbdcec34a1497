"""From a model's proposal to an entry's files. The evidence comes from the report, and the model has no say in it."""

import ast
import re
from collections.abc import Collection, Iterable

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from triage.answer import Answer
from triage.authoring.scaffold import evidence_toml, toml_string
from triage.kb.conditions import plain
from triage.kb.load import ENTRY_FILE
from triage.llm.draft import ProposedEntry, Rejected
from triage.releases.registry import published
from triage.report import Failure
from triage.settings import Settings
from triage.syntax import parsed

_ENTRY = """# Drafted by a language model. Read both files before you move them into a knowledge base.
format = 1
title = {title}
cause = {cause}
sources = {sources}

{evidence}
[[repros]]
device = "cpu"
proves = {proves}

[repros.packages]
{packages}

[[fixes]]
title = {fix}
cost = {cost}
requirements = {requirements}
{edits}"""
_RELEASE = r"\d+(?:\.\d+)*"
_TELLING_WORDS = 5


def entry_files(
    proposal: ProposedEntry, answer: Answer, url: str | None, allowed: Collection[str], settings: Settings
) -> dict[str, str]:
    """Raises `Rejected` for a proposal that may not be run."""
    assert answer.failure
    _check_script(proposal, answer.failure)
    packages = _allowed(proposal.packages, allowed)
    requirements = _allowed(proposal.requirements, allowed)
    prose = {name: toml_string(getattr(proposal, name)) for name in ("title", "cause", "fix", "cost", "proves")}
    entry = _ENTRY.format(
        **prose,
        sources=_array([url] if url else []),
        evidence=evidence_toml(answer.failure),
        packages=_packages(packages, answer, settings),
        requirements=_array(f"{name}{span}" for name, span in requirements.items()),
        edits="".join(
            f"\n[[fixes.edits]]\nbefore = {toml_string(edit.before)}\nafter = {toml_string(edit.after)}\n"
            for edit in proposal.edits
        ),
    )
    return {ENTRY_FILE: entry, "repro.py": proposal.script}


def _check_script(proposal: ProposedEntry, failure: Failure) -> None:
    tree = parsed(proposal.script)
    if tree is None:
        raise Rejected("The script is not valid Python.")
    texts = [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    words = plain(failure.message).split()[:_TELLING_WORDS]
    forged = ["Traceback (most", "site-packages", *([" ".join(words)] if len(words) == _TELLING_WORDS else [])]
    if any(mark in plain(text) for text in texts for mark in forged):
        raise Rejected("The script spells out the error. The library must raise it.")
    checks = [node for node in tree.body if isinstance(node, ast.FunctionDef) and node.name == "check"]
    tests = [node.test for check in checks for node in ast.walk(check) if isinstance(node, ast.Assert)]
    if not any(isinstance(node, ast.Name) for test in tests for node in ast.walk(test)):
        raise Rejected("check() must assert on a value that the script computes.")
    if any(re.search(r"\bexcept\b|\bsuppress\(", edit.after) for edit in proposal.edits):
        raise Rejected("The fix must remove the cause, not catch the error.")


def _allowed(texts: Iterable[str], allowed: Collection[str]) -> dict[str, str]:
    """Each package's name and version range."""
    spans: dict[str, str] = {}
    for text in texts:
        try:
            requirement = Requirement(text)
        except InvalidRequirement:
            raise Rejected(f"{text!r} is not a package's name with a version.") from None
        name = canonicalize_name(requirement.name)
        if name not in allowed or requirement.url or requirement.extras or requirement.marker:
            raise Rejected(f"{text!r} is not an allowed package.")
        spans[name] = str(requirement.specifier)
    return spans


def _packages(spans: dict[str, str], answer: Answer, settings: Settings) -> str:
    """The reporter's releases, else the model's. If neither gives one, the newest release dates the environment."""
    releases = {}
    for name, span in spans.items():
        reported = answer.versions[name].candidates[-1:] if name in answer.versions else ()
        wanted = (version for version in (*reported, span.removeprefix("==")) if re.fullmatch(_RELEASE, version))
        releases[name] = None if name == "torch" else next(wanted, None)
    undated = [name for name in releases if name != "torch"]
    if undated and not any(releases.values()):
        newest = published(undated[0], settings.cache_dir, settings.offline)[-1:]
        releases[undated[0]] = newest[0].version if newest else None
    return "\n".join(
        f'{name} = {{ default = "{release}" }}' if release else f"{name} = {{}}" for name, release in releases.items()
    )


def _array(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(toml_string, texts))}]"
