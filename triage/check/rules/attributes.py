"""Attributes of a library's modules, classes and objects that the checked release lacks."""

import ast
from collections.abc import Iterator
from dataclasses import replace

from triage.check.changes import NameChange, change_of
from triage.check.libraries import Libraries
from triage.check.problem import Problem
from triage.check.rules.imports import PLAIN, missing
from triage.check.scan import Advice, Fault, Scan, pinned
from triage.check.signatures import TOKENIZER, typed
from triage.releases.migrations import Migration, for_keyword, for_name
from triage.releases.migrations.members import CACHE
from triage.rewrite import Name
from triage.rewrite.modules import Module
from triage.rewrite.names import Ref, bases_of, names_of, resolve
from triage.rewrite.patterns import short

# Objects whose class is seldom known, but whose variable is named for it.
_NAMED_FOR = {TOKENIZER: ("tok.", "tokenizer.", "processing_class."), CACHE: ("past_key_values.", "past_key_value.")}


def check(scan: Scan, module: Module) -> Iterator[Problem]:
    stored = {node.attr for node in module.nodes(ast.Attribute) if not isinstance(node.ctx, ast.Load)}
    for node in module.nodes(ast.Attribute):
        if node.attr not in stored or for_name(f"transformers.TrainingArguments.{node.attr}"):
            yield from _attribute(scan, module, node, node.attr in stored)


def _attribute(scan: Scan, module: Module, node: ast.Attribute, is_stored: bool) -> list[Problem]:
    ref, end = resolve(scan.project, module, node), module.span(node)[1]
    name, fault = _library_name(scan, ref, node.attr) if ref else "", None
    named = (owner for owner, words in _NAMED_FOR.items() if module.code.endswith(words, 0, end - len(node.attr)))
    if "()" in name:
        fault = _of_instance(scan, module, node, typed(name), is_stored)
    elif not name and (owner := next(named, None)) and for_name(f"{owner}.{node.attr}") and not (ref and ref.module):
        fault = _of_instance(scan, module, node, f"{owner}().{node.attr}", is_stored)
        # A tokenizer's are the same in every class. A cache may be of another kind.
        advice = fault and fault.advice and (fault.advice if owner == TOKENIZER else fault.advice.for_review())
        fault = fault and replace(fault, severity="warning", advice=advice or None)
    elif name and not is_stored and (found := scan.libraries.find(name)).missing == name:
        classes = [
            item for item in scan.libraries.find(name.rpartition(".")[0]).items if item.definition.kind == "class"
        ]
        bases = [word for item in classes for base in scan.libraries.lineage(item)[0] for word in base.definition.words]
        is_removed = classes and name.partition(".")[0] in PLAIN and change_of(scan.libraries, name).known
        # A class can gain attributes from a decorator or a metaclass. An enumeration's members are all written out.
        if not classes or is_removed or (node.attr.isupper() and any(word.endswith("Enum") for word in bases)):
            fault = missing(scan, name, found, module, node)
    return scan.in_code(module, node, fault, "attribute", (end - len(node.attr), end)) if fault else []


def _library_name(scan: Scan, ref: Ref, attribute: str, depth: int = 0) -> str:
    """For a member of the user's subclass, the base's, unless the subclass has its own."""
    if ref.module is None:
        return ref.name
    bases = bases_of(scan.project, ref)
    if ref.node is None or len(bases) != 1 or bases[0] is None or depth > 8 or ref.name.count(".") != 1:
        return ""
    own = (attribute, f"self.{attribute}", "__getattr__")
    if any((ref.node, name) in ref.module.bindings for name in own):
        return ""
    return _library_name(scan, bases[0].then(ref.name), attribute, depth + 1)


def _of_instance(scan: Scan, module: Module, node: ast.Attribute, name: str, is_stored: bool) -> Fault | None:
    """Any code can give an object an attribute, so only one that an earlier release had is reported."""
    libraries, (owner, _, member) = scan.libraries, name.partition("().")
    if member != node.attr or "()" in owner:
        return None
    if owner == TOKENIZER:
        row = for_name(f"{owner}.{member}")
        if not (row and row.since and libraries.at_least(row.since)):
            return None
        cause = f"It was removed in {row.since}. You are checking against {libraries.versions['transformers']}."
    else:
        found = libraries.find(f"{owner}.{member}")
        classes = [item for item in libraries.find(owner).items if item.definition.kind == "class"]
        if found.missing != f"{owner}.{member}" or found.open or not classes or owner.partition(".")[0] not in PLAIN:
            return None
        bases = [short(item.definition.name) for item in libraries.lineage(classes[0])[0]]
        row = next(filter(None, (for_name(f"{base}.{member}") for base in bases)), None)
        row = row or _renamed_option(libraries, owner, for_keyword(bases, member))
        change = change_of(libraries, f"{owner}.{member}")
        if not change.last_in or (member.startswith("_") and not row and not _is_method(change)):
            return None
        cause = change.sentence(libraries)
    advice = _attribute_advice(scan, module, node, row) if row else None
    title = (
        f"`{owner.rpartition('.')[2]}` has no `{member}`" if owner != TOKENIZER else f"Tokenizers have no `{member}`"
    )
    if is_stored:
        if not isinstance(node.ctx, ast.Store):
            return None
        title, advice = f"Setting `{member}` does nothing", advice and advice.for_review()
    severity = "warning" if is_stored else "error"
    return Fault((row and row.entry) or f"api:{owner}.{member}", member, title, cause, advice, severity)  # type: ignore[arg-type]


def _renamed_option(libraries: Libraries, owner: str, row: Migration | None) -> Migration | None:
    """An option that was only renamed is read back by its new name too."""
    if not (row and row.is_plain_rename):
        return None
    old, new = f"{owner}.{row.name}", f"{owner}.{row.successor}"
    return (
        None if libraries.find(new).missing else replace(row, rewrites=(Name(old=old, new=new, applicability="safe"),))
    )


def _is_method(change: NameChange) -> bool:
    return bool(change.history) and all(item.kind == "def" for item in change.history.definitions)  # type: ignore[union-attr]


def _attribute_advice(scan: Scan, module: Module, node: ast.Attribute, row: Migration) -> Advice:
    ref = resolve(scan.project, module, node)
    old = next(names_of(scan.project, ref), "") if ref else ""
    new = f"{old.rpartition('.')[0]}.{row.successor.rpartition('.')[2]}"
    rewrites = [replace(item, old=old, new=new) if isinstance(item, Name) else item for item in row.rewrites]
    title = f"Use `{new.rpartition('.')[2]}`" if row.successor else row.advice
    is_usable = isinstance(node.ctx, ast.Load) or row.successor
    return Advice(title, pinned(rewrites if is_usable else (), module.document, module.span(node)[0]), row.lost)
