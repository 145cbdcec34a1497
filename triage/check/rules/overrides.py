"""Methods and fields of a user's subclass that no longer fit the library's class."""

import ast
from collections.abc import Iterator

from triage.check.changes import change_of
from triage.check.problem import Problem
from triage.check.scan import Advice, Fault, Scan, pinned
from triage.check.signatures import signature_of
from triage.releases.migrations import for_keyword
from triage.rewrite import Parameter, Replace
from triage.rewrite.modules import Module
from triage.rewrite.names import Ref
from triage.rewrite.patterns import matches, short

# Parameters that the library passes on every run, and whether by keyword. The index shows signatures, not calls.
_PASSED = {
    ("compute_loss", "num_items_in_batch"): True,
    ("training_step", "num_items_in_batch"): False,
    ("log", "start_time"): False,
    ("evaluate", "ignore_keys"): True,
    ("prediction_step", "ignore_keys"): True,
    ("save_model", "_internal_call"): True,
    ("_get_train_sampler", "train_dataset"): False,
    ("_maybe_log_save_evaluate", "start_time"): False,
    ("_maybe_log_save_evaluate", "learning_rate"): True,
    ("get_batch_samples", "device"): False,
    ("_pad", "padding_side"): True,
}
_MEAN_LOSS = "self.model_accepts_loss_kwargs = False"


def check(scan: Scan, module: Module) -> Iterator[Problem]:
    for method in module.nodes(ast.FunctionDef) if "transformers" in scan.libraries.versions else ():
        owner = module.parents[method]
        if (
            isinstance(owner, ast.ClassDef)
            and owner.bases
            and not method.name.startswith("__")
            and not method.decorator_list
        ):
            yield from _override(scan, module, owner, method)
    for field in module.nodes(ast.AnnAssign) if "transformers" in scan.libraries.versions else ():
        if isinstance(owner := module.parents[field], ast.ClassDef) and owner.bases:
            yield from _field(scan, module, owner, field)


def _field(scan: Scan, module: Module, owner: ast.ClassDef, field: ast.AnnAssign) -> list[Problem]:
    """A subclass's new default for an option that has been renamed is now an option of its own, which nothing reads."""
    name, source = module.source(field.target), module.source(field)
    base = for_keyword(["transformers.TrainingArguments"], name) and signature_of(
        scan.project, scan.libraries, Ref(".super()", module, owner)
    )
    row = for_keyword(base.names, name) if base and name not in base.keywords else None
    if not (base and row and row.successor in base.keywords) or not row.is_plain_rename:
        return []
    if row.successor in module.source(owner) or "$" in source:
        return []
    rewrite = Replace(old=ast.unparse(field), new=source.replace(name, row.successor, 1))
    advice = Advice(row.advice, pinned([rewrite], module.document, module.span(field)[0]), "Its flag is renamed too.")
    title, cause = f"Nothing reads the field `{name}`", f"The trainer reads `{row.successor}` in its place."
    fault = Fault(row.entry or f"override:{base.name}", name, title, cause, advice, "warning")
    return scan.in_code(module, field, fault, span=module.span(field.target))


def _override(scan: Scan, module: Module, owner: ast.ClassDef, method: ast.FunctionDef) -> list[Problem]:
    base = signature_of(scan.project, scan.libraries, Ref(f".super().{method.name}", module, owner))
    if (
        not base
        or not base.ordered
        or not matches("transformers.*Trainer.*|*Tokenizer*._pad|trl.*Trainer.*", [*map(short, base.names)])
    ):
        return []
    arguments, name = method.args, method.name
    own = [item.arg for item in (*arguments.posonlyargs, *arguments.args)][1:]
    named = {*own, *(item.arg for item in arguments.kwonlyargs)}
    start = module.code.find(name, module.span(method)[0] + 3)
    span, callee = (start, start + len(name)), short(base.name).partition(".")[2]
    required = own[: len(own) - len(arguments.defaults)]
    if len(required) > len(base.keywords) and not base.open:
        change = change_of(scan.libraries, f"{base.name}({required[-1]}=)")
        cause = f"`{callee}` no longer has that parameter, so nothing passes it. {change.sentence(scan.libraries)}"
        fault = Fault(
            f"override:{base.name}",
            required[-1],
            f"`{name}` requires `{required[-1]}`",
            cause,
            Advice(f"Give `{required[-1]}` a default"),
            "warning",
        )
        return scan.in_code(module, method, fault, span=span) if change.last_in else []
    for position, parameter in enumerate(base.keywords):
        by_keyword = _PASSED.get((name, parameter))
        fits_keyword, fits_position = parameter in named or arguments.kwarg, position < len(own) or arguments.vararg
        if {True: fits_keyword, False: fits_position, None: fits_keyword or fits_position}[by_keyword]:
            continue
        since = _added_in(scan, base.name, parameter)
        if by_keyword is None and not since:
            continue
        is_mean = name == "compute_loss" and parameter == "num_items_in_batch" and "super(" not in module.source(method)
        rewrite = Parameter(
            method=f"{owner.name}.{name}", name=parameter, code=_MEAN_LOSS if is_mean else "", applicability="safe"
        )
        advice = Advice(
            f"Accept `{parameter}`" + (", and tell the trainer that your loss is a plain mean" if is_mean else ""),
            pinned([rewrite], module.document, start),
            "Batches count equally whatever their number of tokens, as they did before 4.46." if is_mean else "",
        )
        if name == "get_batch_samples" and own[:1] != [*base.keywords[:1]]:
            advice = Advice(f"Rename your method and its calls: `{callee}` is now something else of that name")
        fault = Fault(
            "num-items-in-batch"
            if parameter == "num_items_in_batch"
            else "tokenizer-pad-override"
            if name == "_pad"
            else f"override:{base.name}",
            parameter,
            f"Your `{name}` does not accept `{parameter}`",
            f"`{callee}` has had that parameter since {since or 'its last change'}, and the library "
            + ("may pass it." if by_keyword is None else "passes it."),
            advice if by_keyword is not None else advice.for_review(),
            "warning" if by_keyword is None else "error",
        )
        return scan.in_code(module, method, fault, span=span)
    return []


def _added_in(scan: Scan, method: str, parameter: str) -> str:
    """Empty for a parameter that the method has had all along."""
    history = change_of(scan.libraries, f"{method}({parameter}=)").history
    if history is None or not history.absent or not history.spans:
        return ""
    return f"{history.index.package} {history.spans[-1][0]}"
