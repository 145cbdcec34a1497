"""An error about a missing name as people retype it, put back into Python's words."""

import re

from triage.report.model import Error

_MARKS = re.compile("['\"`*\u2018\u2019\u201c\u201d]")
_NAME = r"([A-Za-z_]\w{0,100}+)"
_DOTTED = r"([A-Za-z_]\w{0,100}+(?:\.[A-Za-z_]\w{0,100}+){0,12}+)"
_START = r"(?<![\w.])"
_CANNOT = r"(?i:can ?not|cant|could ?not|couldnt|unable to|failed to)"
_IMPORT = rf"(?:{_CANNOT} (?i:import)|无法导入) ?(?:name )?{_NAME}(?: from[ .]++(?:module )?{_DOTTED})?"
_MODULE = rf"(?:(?i:no module (?:named|name|called)):?|ModuleNotFoundError:(?= \w++\.\w)) ?{_DOTTED}"
_ATTRIBUTE = (
    rf"{_START}{_DOTTED} (?:object |class )?(?:has no|(?:does not|doesnt) have (?:the |an )?) ?attribute {_NAME}"
)
_KEYWORD = rf"(?i:unexpected (?:keyword|kwarg)(?: arg(?:ument)?)?+):? {_NAME}"
_UNDEFINED = rf"{_START}(?i:name) {_NAME} (?:is )?not defined"
_CALLEE = (
    r"[\w.]{1,200}+(?=\(\))|[\w.]{0,200}?(?:[a-zA-Z\d]_[a-z]|[a-zA-Z\d][A-Z][a-z]|Trainer|Accelerator)[\w.]{0,99}+"
)
_PLAIN_WORD = re.compile(r"[a-z]++")
_LONGEST = 1000


def retold(line: str) -> Error | None:
    """Its quotation marks may be lost or changed, its capitals too, and a few of its words left out."""
    text = _MARKS.sub("", line[:_LONGEST])
    if any(words in text for words in ("partially initialized", "unknown location", "is not a package")):
        return None
    if (found := re.search(_IMPORT, text, re.ASCII)) and (found[2] or not _PLAIN_WORD.fullmatch(found[1])):
        return Error("ImportError", f"cannot import name '{found[1]}'" + (f" from '{found[2]}'" if found[2] else ""))
    if found := re.search(_MODULE, text, re.ASCII):
        return Error("ModuleNotFoundError", f"No module named '{found[1]}'")
    if found := re.search(_ATTRIBUTE, text, re.ASCII):
        is_module = found[1][0].islower() and " object " not in found[0]
        owner = f"module '{found[1]}'" if is_module else f"'{found[1]}' object"
        return Error("AttributeError", f"{owner} has no attribute '{found[2]}'")
    if (found := re.search(_UNDEFINED, text, re.ASCII)) and not _PLAIN_WORD.fullmatch(found[1]):
        return Error("NameError", f"name '{found[1]}' is not defined")
    if found := re.search(_KEYWORD, text, re.ASCII):
        callee = _callee(text[: found.start()], text[found.end() :])
        return Error("TypeError", f"{callee}() got an unexpected keyword argument '{found[1]}'")
    return None


def _callee(before: str, after: str) -> str:
    """The nearest word that is written like code. With none, most such errors are a constructor's."""
    earlier, later = (re.findall(rf"{_START}(?:{_CALLEE})", part, re.ASCII) for part in (before, after))
    names = (name for name in (*reversed(earlier), *later) if not name.endswith(("Error", ".py", ".sh")))
    name = re.sub(r"(?:^|\.)_*init_*$", "", next(names, "").strip("."))
    owner, _, last = name.rpartition(".")
    if not name or last[:1].isupper():
        return f"{last}.__init__".lstrip(".")
    owner = owner.rpartition(".")[2]
    return f"{owner}.{last}" if owner[:1].isupper() else last
