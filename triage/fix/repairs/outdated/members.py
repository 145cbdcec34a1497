"""Removed members of objects whose class only the crash shows, and what `Trainer` passes to the user's methods."""

import ast
import re
from collections.abc import Iterator

from triage.check.scan import pinned
from triage.fix.repairs.outdated.removed import library_bases
from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.sites import Site
from triage.releases.migrations import Migration, for_keyword, for_name
from triage.rewrite import Keyword, Name, Rewrite
from triage.rewrite.apply import edits_of
from triage.rewrite.documents import Edit

# The class that the table of migrations lists a member under, by the names of those that have it.
_OWNERS = {
    "PreTrainedTokenizerBase": r"Tokenizer(Fast)?$|Backend$",
    "BatchEncoding": r"^BatchEncoding$",
    "Trainer": r"Trainer$",
    "TrainingArguments": r"TrainingArguments$|^(SFT|DPO|GRPO|KTO|ORPO|Reward)Config$",
    "PreTrainedConfig": r"Config$",
    "ProcessorMixin": r"Processor$",
    "DynamicCache": r"Cache$",
    "DataCollatorForLanguageModeling": r"^DataCollator",
    "PreTrainedModel": r"Model$|[a-zA-Z0-9]For[A-Z]|Stack$",
}
_OF_TRL = r"^(Model|SFT|Reward|[A-Z]{2,3}O|GKD)Config$"
# Errors that name neither the class nor the member.
_UNNAMED = {
    r"(?m)^AttributeError: *$": ("BatchEncoding", "words"),
    r"'tokenizers\.decoders\.": ("Tokenizer", "decoder"),
}


def removed_member(scene: Scene) -> Iterator[Remedy]:
    found = scene.says(r"AttributeError: (?:type object )?'?(\w+)'? (?:object )?has no attribute '?(\w+)")
    unnamed = next((member for pattern, member in _UNNAMED.items() if scene.says(pattern)), None)
    if not scene.stack or not (member := found.groups() if found else unnamed):
        return
    kind, name = member
    failing = [site for site in scene.stack[0].within(ast.Attribute) if _reads(site, name)]
    row = _row(scene, kind, name) if failing else None
    if row is None:
        return
    sites = [site for site in scene.nodes(ast.Attribute) if _reads(site, name) and _is_same(site, failing, scene)]
    options = [list(dict.fromkeys(e for site in sites for e in _edits(site, item))) for item in row.rewrites]
    for first in range(len(options)):
        edits = list(options[first])
        for later in options[first + 1 :]:  # Each use gets the first pattern that fits it.
            edits += [edit for edit in later if not any(edit == other or edit.clashes(other) for other in edits)]
        title, cause = f"`{kind}` has no `{name}`", "An earlier release had it."
        yield Remedy(row.entry or "fix:removed-attribute", title, cause, row.advice, edits, row.lost)


def _reads(site: Site, name: str) -> bool:
    return isinstance(site.node, ast.Attribute) and site.node.attr == name and isinstance(site.node.ctx, ast.Load)


def _is_same(site: Site, failing: list[Site], scene: Scene) -> bool:
    if site.code.endswith("encode_plus"):
        return (
            not scene.mentions("def encode_plus") and not scene.mentions("def batch_encode_plus")
        ) or site in failing
    owner = site.module.enclosing(site.node, ast.ClassDef)
    return any(
        site.code == other.code
        and (not site.code.startswith("self.") or owner is other.module.enclosing(other.node, ast.ClassDef))
        for other in failing
    )


def _row(scene: Scene, kind: str, name: str) -> Migration | None:
    is_own = any(getattr(site.node, "name", "") == kind for site in scene.nodes(ast.ClassDef))
    kinds = [base.rpartition(".")[2] for base in library_bases(scene, kind)] if is_own else [kind]
    of_trl = (for_keyword([f"trl.{item}"], name) for item in kinds if re.search(_OF_TRL, item))
    if row := next((row for row in of_trl if row and row.is_plain_rename), None):
        return row
    owner = next((owner for owner, names in _OWNERS.items() if any(re.search(names, item) for item in kinds)), "")
    option = for_keyword([f"transformers.{owner}"], name) if owner == "TrainingArguments" else None
    return for_name(f"transformers.{owner}.{name}") or (option if option and option.is_plain_rename else None)


def _edits(site: Site, rewrite: Rewrite) -> list[Edit]:
    start, end = site.module.span(site.node)
    if isinstance(rewrite, Name | Keyword):
        new = rewrite.rename if isinstance(rewrite, Keyword) else rewrite.new.rpartition(".")[2]
        return [site.module.document.edit(end - len(site.code.rpartition(".")[2].strip()), end, new)]
    return edits_of(site.project, pinned([rewrite], site.module.document, start))


def callback_tokenizer(scene: Scene) -> Iterator[Remedy]:
    """`Trainer` passes the tokenizer to a callback as `processing_class`."""
    if not scene.says(r"'tokenizer'|NoneType") or not scene.passes_through("call_event"):
        return
    edits = []
    for site in scene.nodes(ast.FunctionDef):
        if not getattr(site.node, "name", "").startswith("on_") or "processing_class" in site.code:
            continue
        keys = (item for item in site.within(ast.Constant) if item.code[1:-1] == "tokenizer")
        edits += [edit for key in keys for edit in key.replaced(key.literal("processing_class"))]
        if any(item.code.startswith("tokenizer") for item in site.within(ast.arg)):
            for item in site.within(ast.arg, ast.Name):
                if re.match(r"tokenizer\b", item.code):
                    edits += item.replaced(item.code.replace("tokenizer", "processing_class", 1))
    title, cause = "A callback is not given `tokenizer`", "`Trainer` now passes it as `processing_class`."
    yield Remedy("trainer-tokenizer-renamed", title, cause, "Take `processing_class`", edits)


def loss_outputs(scene: Scene) -> Iterator[Remedy]:
    if not scene.says(r"compute_loss\(\) got an unexpected keyword argument 'return_outputs'"):
        return
    edits = []
    for site in scene.nodes(ast.FunctionDef):
        method = site.node
        assert isinstance(method, ast.FunctionDef)
        if method.name != "compute_loss" or "return_outputs" in site.code or len(method.args.args) < 3:
            continue
        model, inputs = (item.arg for item in method.args.args[1:3])
        end = site.module.span(method.args.args[2])[1]
        edits.append(site.module.document.edit(end, end, ", return_outputs=False"))
        calls = [call for call in site.within(ast.Call) if call.function.code == model]
        if len(calls) == 1 and calls[0].target:
            for loss in (site.at(item.node.value) for item in site.within(ast.Return)):  # type: ignore[attr-defined]
                edits += loss.replaced(f"({loss.code}, {calls[0].target}) if return_outputs else {loss.code}")
        else:
            first = method.body[min(ast.get_docstring(method) is not None, len(method.body) - 1)]
            edits += site.at(first).before(
                f"if return_outputs:\n    return super().compute_loss({model}, {inputs}, True)"
            )
    title, cause = "Your `compute_loss` does not accept `return_outputs`", "An evaluation asks it for the outputs too."
    yield Remedy("fix:loss-outputs", title, cause, "Return the outputs when they are asked for", edits)


FOR_FAILURE = (removed_member, callback_tokenizer, loss_outputs)
