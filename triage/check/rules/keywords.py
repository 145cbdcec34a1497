"""Keywords that a callable no longer takes, takes and ignores, or never took."""

import ast
from collections.abc import Iterator
from dataclasses import replace

from triage.check.guards import guard_of
from triage.check.problem import Problem
from triage.check.rules import positions, quantization, trl
from triage.check.rules.options import fault_of
from triage.check.scan import Advice, Scan, pinned
from triage.check.signatures import TOKENIZER, Signature, signature_of
from triage.rewrite import Insert, Keyword
from triage.rewrite.apply import edits_of
from triage.rewrite.arguments import Given, given_to
from triage.rewrite.modules import Module
from triage.rewrite.names import Ref, resolve, spellings
from triage.rewrite.slots import Slot, as_code, literal


def check(scan: Scan, module: Module) -> Iterator[Problem]:
    reported = set()
    for call in module.nodes(ast.Call):
        is_pipeline = call.args and getattr(call.func, "id", getattr(call.func, "attr", "")) == "pipeline"
        is_read = call.keywords or is_pipeline or len(call.args) > 1
        callees = _callees(scan, module, call.func) if is_read else []
        signature = next(filter(None, callees), None)
        if signature is None:
            continue
        given = given_to(scan.project, module, call)
        for slot in (*given.slots, *(_task(module, call) if is_pipeline else ())):
            if (key := (slot.document.path, slot.start)) in reported:  # One dict can reach many calls.
                continue
            is_certain = len(callees) == 1 or all(item and fault_of(scan, item, given, slot) for item in callees)
            for problem in _keyword(scan, module, call, signature, given, slot, is_certain):
                reported.add(key)
                yield problem
        if len(callees) == 1:
            yield from trl.own_config(scan, module, call, signature)
            yield from positions.check(scan, module, call, signature)


def _callees(scan: Scan, module: Module, callee: ast.expr) -> list[Signature | None]:
    """Several for a variable that holds one class or another. None for what is not a checked library's."""
    refs = [resolve(scan.project, module, callee)]
    if getattr(callee, "attr", getattr(callee, "id", "")) == "tokenizer" and (
        not refs[0] or refs[0].name == "().tokenizer"
    ):
        refs = [Ref(f"{TOKENIZER}()")]  # It takes any keyword, so this can only give a warning.
    if refs == [None] and isinstance(callee, ast.Name):
        values = [item.value if item.position is None else None for item in module.reaching(callee.id, callee)]
        parts = (
            part for item in values for part in ((item.body, item.orelse) if isinstance(item, ast.IfExp) else [item])
        )
        refs = [
            resolve(scan.project, module, part) if part and not guard_of(module, part, "call") else None
            for part in parts
        ]
    found = (signature_of(scan.project, scan.libraries, ref) if ref else None for ref in refs)
    return [
        item if item and "." in item.name and scan.libraries.find(item.name.partition(".")[0]).items else None
        for item in found
    ]


def _task(module: Module, call: ast.Call) -> list[Slot]:
    span = module.span(call.args[0])
    return [Slot(module.document, "keyword", "task", span, span, span[0], literal(call.args[0]), module, call.args[0])]


def _keyword(
    scan: Scan, module: Module, call: ast.Call, signature: Signature, given: Given, slot: Slot, is_certain: bool
) -> list[Problem]:
    fault = fault_of(scan, signature, given, slot)
    guards = {guard_of(module, call, "call")} if fault else set()
    guards |= {guard_of(slot.module, slot.node, "call")} if fault and slot.module and slot.node else set()
    if fault is None or "guarded" in guards:
        return []
    pattern = spellings(scan.project, module, call.func)[0]
    advice = quantization.advice(module, signature, given, slot) or fault.advice
    if moved := trl.moved(scan, module, call, signature, slot):
        fault, advice = replace(fault, id="sft-args-moved", cause=f"{fault.cause} {moved[0]}"), moved[1]
    elif advice:
        rewrites = (
            replace(item, call=pattern)
            if isinstance(item, Keyword)
            else replace(item, before=pattern)
            if isinstance(item, Insert)
            else item
            for item in advice.rewrites
        )
        advice = replace(advice, rewrites=pinned(rewrites, module.document, module.span(call)[1] - 1))
        advice = _weighed(scan, module, call, slot, advice)
    ref = resolve(scan.project, module, call.func)
    # The user's own model class may take what its loader no longer does.
    is_unsure = "caught" in guards or (signature.open and ref is not None and ref.module is not None)
    # Unsloth patches the trainers to take their old keywords.
    is_unsure |= "unsloth" in scan.libraries.versions and "unsloth" in module.code and "Trainer" in signature.name
    advice = advice and (advice if is_certain else advice.for_review("The call may be to another class."))
    fault = replace(fault, advice=advice, severity="warning" if is_unsure or not is_certain else fault.severity)
    return [scan.at(slot.document, slot.value_span if fault.name != slot.name else slot.name_span, fault)]


def _weighed(scan: Scan, module: Module, call: ast.Call, slot: Slot, advice: Advice) -> Advice:
    """An edit away from the call is for review if it may have other readers, or leaves a part of the fix undone."""
    inserts = [item for item in advice.rewrites if isinstance(item, Insert)]
    if inserts and slot.value is not ... and slot.value is not None:
        filled = (
            replace(item, code=item.code.replace(f"$arg_{slot.name}", as_code(slot.value).replace("$", "$$")))
            for item in inserts
        )
        inserts = list(filled) if slot.node is None else inserts
        if slot.node is None:
            advice = replace(advice, rewrites=(advice.rewrites[0], *inserts)).for_review(
                "The value moves into the code."
            )
    if inserts and not edits_of(scan.project, inserts):
        return advice.for_review("Set the variable yourself.")
    if slot.node and module.parents.get(module.parents.get(slot.node, call)) is call:
        return advice
    for reader in {module, slot.module or module}:
        keys = (node for node in reader.nodes(ast.Constant) if node.value == slot.name)
        parents = (reader.parents[node] for node in keys)
        if any(
            isinstance(node, ast.Call | ast.Compare) or isinstance(getattr(node, "ctx", None), ast.Load)
            for node in parents
        ):
            return advice.for_review(f"{reader.path} also reads this key.")
    return advice
