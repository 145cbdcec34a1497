"""A list, a set or a dict that is used in a way that it does not allow."""

import ast

from triage.answer import Finding
from triage.explainers.general import edits
from triage.explainers.general.code import literal
from triage.explainers.general.crash import Crash
from triage.explainers.general.rules import Rules
from triage.explainers.general.words import either
from triage.quoting import quoted

rules = Rules("container")
explain = rules.explain


@rules.on("{item} is not in list", "list.remove(x): {item} not in list", types="ValueError")
def not_in_list(crash: Crash, item: str) -> Finding | None:
    values = crash.line.receiver("index") or crash.line.receiver("remove")
    if not crash.own or not values:
        return None
    return crash.says(
        f"{quoted(values)} does not contain {'the item' if item == 'x' else quoted(item, 80)}",
        "`.index` and `.remove` raise an error for a missing item.",
        "Test with `in` first and handle the missing case, or correct what fills the list",
        word=values,
    )


@rules.on("changed size during iteration", "mutated during iteration", "keys changed during iteration")
def changed_in_loop(crash: Crash) -> Finding | None:
    if not crash.own:
        return None
    loop = next(iter(crash.line.loops()), None)
    items = crash.line.text(loop.iter) if loop else ""
    return crash.says(
        f"The loop adds to or removes from {either(items, 'the collection')} while it goes through it",
        "Python does not allow that for a dict or a set.",
        edits.replaced(crash, "Loop over a copy", items, f"list({items})"),
    )


@rules.on("unhashable type: '{kind}'")
def unhashable(crash: Crash, kind: str) -> Finding | None:
    if not crash.own:
        return None
    pair = crash.line.one(ast.Set, lambda node: len(node.elts) == 2 and isinstance(literal(node.elts[0]), str))
    if pair:
        written = "{" + ": ".join(map(crash.line.text, pair.elts)) + "}"
        fix = edits.replaced(crash, "Put a colon in place of the comma", crash.line.text(pair), written)
        return crash.says(
            "These braces make a set, and not a dict", "A comma stands between the key and the value.", fix
        )
    if kind == "slice":
        return crash.says("A dict is sliced like a list", "It has keys, and no positions.", "Slice its values instead")
    return crash.says(
        f"A {quoted(kind)} is used as a dict's key or a set's member",
        "Often a whole batch or row stands where one of its values was meant.",
        "Use one element of it, or convert it to a tuple",
    )
