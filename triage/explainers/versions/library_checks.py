"""A library's own check fails, and its condition or its message shows why."""

import re
from collections.abc import Iterator

from triage.answer import Finding, Fix
from triage.explainers.case import Case
from triage.explainers.versions import wording
from triage.packages import named
from triage.quoting import quoted

_LIST = r"[\[({](?P<valid>[^\[\](){}]{1,2000})[\])}]"
_VALUE = r"[`'\"](?P<value>[\w.-]{1,60})[`'\"]"
_REFUSALS = (
    re.compile(rf"one of:? {_LIST}[,.]? (?:and not|not|but got|got|but is|but received):? {_VALUE}"),
    re.compile(rf"{_VALUE} (?:is )?not (?:in|one of|among):? {_LIST}"),
)
_NO_NAN = re.compile(
    r"assert (?:not [^,]{0,80}is(?:nan|inf)\(|[^,]{0,80}is(?:nan|inf)\([^,]{0,80} == 0|[^,]{0,80}isfinite\()"
)
_QUANTIZING = re.compile(r"(?i)quantiz|awq|gptq")


def explain(case: Case) -> Iterator[Finding]:
    yield from filter(None, [_contradiction(case) or _not_a_number(case)])


def _contradiction(case: Case) -> Finding | None:
    failure = case.failure
    found = next(filter(None, (pattern.search(failure.message[:3000]) for pattern in _REFUSALS)), None)
    site = failure.frames[-1] if failure.frames else None
    if not found or f"'{found['value']}'" not in found["valid"] or (site and site.is_own):
        return None
    if not found["value"][0].isalpha() or found["value"] in ("None", "True", "False"):  # It may be of another type.
        return None
    package = site.package if site and site.package and named(site.package) else None
    who = case.installed.label(package) if package else "the library that raised it"
    cause = f"Its message lists {quoted(found['value'])} as valid and refuses it, so its check and its list disagree."
    fix = wording.upgrade_fix(package) if package else Fix("Upgrade that library")
    return Finding("library:contradiction", f"This is a bug in {who}", cause, fixes=(fix,), general=True)


def _not_a_number(case: Case) -> Finding | None:
    """In training, such a check only shows that the run diverged. A quantizer starts from finished weights."""
    failure = case.failure
    site = failure.frames[-1] if failure.type == "AssertionError" and failure.frames else None
    if not (site and site.package and _NO_NAN.match(site.code) and _QUANTIZING.search(site.module)):
        return None
    cause = (
        "The quantizer scales each layer by its activations. In float16 these can overflow, above all for a model "
        "that was trained in bfloat16. Otherwise the checkpoint holds NaN already."
    )
    fixes = (
        Fix("Check the checkpoint's weights with `torch.isfinite`, then load it in bfloat16 to quantize it"),
        Fix("Upgrade the quantizer, or calibrate on other samples"),
    )
    return Finding("library:nan", "Values became NaN during quantization", cause, fixes=fixes, general=True)
