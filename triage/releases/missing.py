"""Read from an exception which name the code asked for and did not find."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from triage.releases.callees import callees
from triage.releases.history import MODEL_TYPE_PREFIX
from triage.releases.owners import Owners
from triage.releases.versions import INSTALLED
from triage.report.model import Error
from triage.report.parse import python_errors

_QUOTE = "['\"`\u2018\u2019]?"
_NO_MODEL_TYPE = re.compile(rf"has model type {_QUOTE}([\w.-]+){_QUOTE} but Transformers does not recognize")
_NO_CLASS = re.compile(r"Tokenizer class (\w+) does not exist|Could not find module (\w+) in `?transformers")
# `unittest.mock.patch`, which projects use on a library's internals.
_NOT_PATCHED = re.compile(r"<(?:class|module) '([\w.]++)'[^>]{0,400}> does not have the attribute '(\w+)'")
_BARE_IMPORT = re.compile(rf"cannot import name {_QUOTE}(\w++){_QUOTE}$")
_NO_PICKLED = re.compile(r"Can't get attribute '(\w+)'(?: on <module '([\w.]+)')?")
_KEY = re.compile(rf"{_QUOTE}([\w.-]+){_QUOTE}")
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
    guessed: bool = False
    """`names` are those of the base classes that the class's name suggests."""


def missing_from(error: Error, owners: Owners) -> Iterator[Missing]:
    """By the message alone, since libraries wrap these errors in other types."""
    message = error.message[:_SEARCHED_CHARACTERS]
    if (module := python_errors.no_module(message)) and "." in module.module and not module.not_a_package:
        yield Missing(module.module.rpartition(".")[2], (module.module,))
    if (found := python_errors.no_import(message)) and not (found.circular or _shadowed(found.module, found.location)):
        yield Missing(found.name, (f"{found.module}.{found.name}",))
    elif not found and (bare := _BARE_IMPORT.search(message)):
        yield Missing(bare[1], tuple(owners.exporting(bare[1])), exact=False)
    if (attribute := python_errors.no_attribute(message)) and not attribute.circular:
        yield from _attribute(attribute, owners)
    if patched := _NOT_PATCHED.search(message):
        yield Missing(patched[2], (f"{patched[1]}.{patched[2]}",))
    if unknown := _NO_CLASS.search(message):
        yield Missing(unknown[1] or unknown[2], (f"transformers.{unknown[1] or unknown[2]}",), exact=False)
    if call := python_errors.unexpected_keyword(message):
        names = (f"{callee}({call.keyword}=)" for callee in callees(call.callee, error, owners, call.keyword))
        yield Missing(call.keyword, tuple(names), exact=False)
    model_type = _NO_MODEL_TYPE.search(message) or (
        _KEY.fullmatch(message.strip()) if _is_model_lookup(error) else None
    )
    if model_type:
        yield Missing(model_type[1], (MODEL_TYPE_PREFIX + model_type[1],))


def pickled(error: Error) -> tuple[str, str] | None:
    """The class that a pickle names and the loader lacks, and its module if the message has it."""
    found = _NO_PICKLED.search(error.message[:_SEARCHED_CHARACTERS])
    return (found[1], found[2] or "") if found else None


def _attribute(found: python_errors.NoAttribute, owners: Owners) -> Iterator[Missing]:
    if found.kind == "module" or "." in found.owner:
        yield Missing(found.name, (f"{found.owner}.{found.name}",), exact=found.kind == "module", imported=False)
    elif found.owner[:1].isupper() and found.owner != "NoneType":
        classes = owners.with_attribute(found.owner, found.name)
        yield Missing(found.name, tuple(f"{name}.{found.name}" for name in classes), exact=False, imported=False)
        for base in () if classes else owners.bases_of(found.owner, found.name):
            yield Missing(found.name, (f"{base}.{found.name}",), exact=False, imported=False, guessed=True)


def _shadowed(module: str, location: str) -> bool:
    """Whether the module was a file of the reporter's own that has the package's name, and not a checkout of it."""
    if not location.endswith(".py") or INSTALLED.search(location):
        return False
    root, path = module.partition(".")[0], location.replace("\\", "/")
    return not re.search(rf"/(?:src|python|[^/]*{re.escape(root)}[^/]*)/{re.escape(root)}/", path, re.IGNORECASE)


def _is_model_lookup(error: Error) -> bool:
    last = error.frames[-1] if error.frames else None
    in_mapping = last and last.module.endswith("auto/configuration_auto.py") and "getitem" in last.function
    return error.type == "KeyError" and bool(in_mapping)
