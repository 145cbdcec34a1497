"""A key or a value of a YAML file that axolotl's schema refuses, with its history."""

import re
from collections.abc import Iterator

from triage.answer import Finding, Fix
from triage.explainers.case import Case
from triage.explainers.frameworks.which import framework_of
from triage.explainers.versions import wording
from triage.quoting import quoted
from triage.releases.index import PackageIndex
from triage.releases.options import members_of, options_of
from triage.releases.pin import pin_for
from triage.rewrite import Setting

_KEY = re.compile(r"`(\w{1,60})`(?: \([^)]{0,60}\))? (?:is no longer supported|has been deprecated)")
_FLAG = re.compile(r"No such option:? '?--([\w-]{1,60})")
_VALUE = re.compile(
    r"\b(chat_template|rl|optimizer)\b\S{0,200}\s+Input should be [^\[]{0,3000}\[type=\w+, input_value='([\w.-]{1,60})'"
)
_ENUMS = {"chat_template": "ChatTemplate", "rl": "RLType", "optimizer": "CustomSupportedOptimizers"}


def explain(case: Case) -> Iterator[Finding]:
    message = case.failure.message[:8000]
    key, value = _KEY.search(message) or _FLAG.search(message), _VALUE.search(message)
    index = case.installed.index("axolotl") if (key or value) and framework_of(case.report) == "axolotl" else None
    if index and key:
        name = key[1].replace("-", "_")
        remove = Setting(kind="key" if key.re is _KEY else "flag", name=name, remove=True)
        edit = Fix(f"Delete {quoted(name)}", cost="Whatever it did no longer happens.", rewrites=(remove,))
        yield from _finding(name, name, options_of(index).get(name, 0), edit, index, case)
    elif index and value:
        having = members_of(index, _ENUMS[value[1]]).get(value[2].lower(), 0)
        edit = Fix("Choose one of the values that the message lists")
        yield from _finding(value[1], f"{value[1]}: {value[2]}", having, edit, index, case)


def _finding(key: str, shown: str, having: int, edit: Fix, index: PackageIndex, case: Case) -> Iterator[Finding]:
    installed = case.installed
    if not having or not (installed.around(index) or index.everything) & ~having:
        return
    removed = not having & index.bit(index.newest.version)
    pin = pin_for(index, having, installed)
    yield Finding(
        f"keys:{key}",
        f"{wording.opening(installed.label('axolotl'))} does not take {quoted(shown)}",
        f"It is in {wording.spans(index, having)}{'; it was removed after that' if removed else ''}.",
        fixes=(*([edit] if removed else []), *([wording.pin_fix(pin)] if pin else [])),
        verification=wording.SOURCE_CHECKED,
    )
