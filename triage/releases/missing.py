"""Read from an exception which name the code asked for and did not find."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from triage.releases.history import MODEL_TYPE_PREFIX, in_full
from triage.releases.versions import INSTALLED
from triage.report.model import Error

_QUOTE = "['\"`\u2018\u2019]?"
_NO_MODULE = re.compile(rf"No module named {_QUOTE}(\w+(?:\.\w+)+)(?!.*is not a package)")
_NO_IMPORT = re.compile(rf"cannot import name {_QUOTE}(\w+){_QUOTE} from ['\"`\u2018]([\w.]+){_QUOTE}(?: \(([^)]*))?")
_NO_GLOBAL = re.compile(rf"(?<!initialized )module {_QUOTE}([\w.]+){_QUOTE} has no attribute {_QUOTE}(\w+)")
_NO_MEMBER = re.compile(rf"\b(?!NoneType)([A-Z]\w*){_QUOTE} (?:object )?has no attribute {_QUOTE}(\w+)")
_NO_KEYWORD = re.compile(rf"(?<![\w.>])([\w.]+)\(\) got an unexpected keyword argument {_QUOTE}(\w+)")
_NO_MODEL_TYPE = re.compile(rf"has model type {_QUOTE}([\w.-]+){_QUOTE} but Transformers does not recognize")
_NO_TOKENIZER = re.compile(r"Tokenizer class (\w+) does not exist")
_KEY = re.compile(rf"{_QUOTE}([\w.-]+){_QUOTE}")
_CALLED = re.compile(r"(?<![\w.])([\w.]+)\(")
_SEARCHED_CHARACTERS = 2000


@dataclass(frozen=True)
class Missing:
    word: str
    """As the failing line would spell it."""
    names: tuple[str, ...]
    """What it may be in full. An error that names only a class does not say from which package."""
    exact: bool = True
    """Whether the error itself gave the full name."""
    imported: bool = True
    """False for an attribute, which can be missing merely because nothing has set or imported it yet."""


def missing_from(error: Error, cache_dir: Path) -> Iterator[Missing]:
    """By the message alone, since libraries wrap these errors in other types."""
    message = error.message[:_SEARCHED_CHARACTERS]
    if found := _NO_MODULE.search(message):
        yield Missing(found[1].rpartition(".")[2], (found[1],))
    if (found := _NO_IMPORT.search(message)) and not _shadowed(found[2], found[3]):
        yield Missing(found[1], (f"{found[2]}.{found[1]}",))
    if found := _NO_GLOBAL.search(message):
        yield Missing(found[2], (f"{found[1]}.{found[2]}",), imported=False)
    elif found := _NO_MEMBER.search(message):
        yield Missing(found[2], tuple(in_full(f"{found[1]}.{found[2]}", cache_dir)), exact=False, imported=False)
    if found := _NO_TOKENIZER.search(message):
        yield Missing(found[1], (f"transformers.{found[1]}",), exact=False)
    if found := _NO_KEYWORD.search(message):
        names = (name for callee in _callees(found[1], error) for name in in_full(f"{callee}({found[2]}=)", cache_dir))
        yield Missing(found[2], tuple(names), exact=False)
    if found := _NO_MODEL_TYPE.search(message) or (
        _KEY.fullmatch(message.strip()) if _is_model_lookup(error) else None
    ):
        yield Missing(found[1], (MODEL_TYPE_PREFIX + found[1],))


def _shadowed(module: str, location: str | None) -> bool:
    """Whether the module was a file of the reporter's own that has the package's name."""
    if not location or not location.endswith(".py") or INSTALLED.search(location):
        return False
    return f"/src/{module.partition('.')[0]}/" not in location.replace("\\", "/")


def _callees(callee: str, error: Error) -> list[str]:
    """Before Python 3.10 the message names a method without its class, so the calling line has to tell."""
    owner, _, function = callee.rpartition(".")
    if owner:
        return [f"{owner}.__init__" if function == "init" else callee]
    called = [name for frame in error.frames[-3:] for name in _CALLED.findall(frame.code)]
    if function in ("__init__", "init"):
        last = _CALLED.findall(error.frames[-1].code) if error.frames else []
        return [name for name in (call.rpartition(".")[2] for call in last[:1]) if name[:1].isupper()]
    is_plain_call = any(name in (function, f"torch.{function}") for name in called)
    # A long name with underscores is unlikely to be somebody's method as well.
    return [function] if is_plain_call or (not error.frames and function.count("_") > 1) else []


def _is_model_lookup(error: Error) -> bool:
    last = error.frames[-1] if error.frames else None
    in_mapping = last and last.module.endswith("auto/configuration_auto.py") and "getitem" in last.function
    return error.type == "KeyError" and bool(in_mapping)
