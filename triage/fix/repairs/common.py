"""Edits that several repairs make."""

import ast
from collections.abc import Callable

from triage.fix.repairs.scene import Scene
from triage.fix.repairs.sites import Site
from triage.rewrite import Keyword, Setting
from triage.rewrite.apply import edits_of
from triage.rewrite.documents import Edit
from triage.rewrite.slots import as_code

_GROWING = "*.add_tokens|*.add_special_tokens"


def beside_model(scene: Scene, template: str) -> list[Edit]:
    """A statement about `{model}` and `{tokenizer}`, for each model, at the first place where both are ready."""
    edits = []
    for model in scene.models:
        if not (tokenizer := scene.tokenizer_at(model)):
            continue
        made = [site for site in scene.tokenizers if site.target == tokenizer and site.is_visible_at(model)]
        ready = [*made[:1], *(site for site in model.calls(_GROWING) if site.code.startswith(f"{tokenizer}."))]
        ready += [site for site in _assignments(model) if site.code.startswith(f"{tokenizer}.pad_token")]
        block = model.module.block(model.statement.node)
        later = [node for site in ready for node in (site.node, *site.module.ancestors(site.node)) if node in block]
        anchor = model.at(max([model.statement.node, *later], key=model.module.span))
        if target := model.target or (model.parent.target if model.parent.callee == "get_peft_model" else ""):
            edits += anchor.after(template.format(model=target, tokenizer=tokenizer))
        elif isinstance(model.statement.node, ast.Return) and not model.module.reaching("model", model.node):
            line = template.format(model="model", tokenizer=tokenizer)
            edits += [*model.before(f"model = {model.code}\n{line}"), *model.replaced("model")]
    trainer = scene.trainer
    given = trainer.argument("model", 0) if trainer else None
    is_named = given and isinstance(given.node, ast.Name | ast.Attribute)
    if not edits and trainer and given and is_named and (tokenizer := scene.tokenizer_at(trainer)):
        return trainer.before(template.format(model=given.code, tokenizer=tokenizer))
    return edits


def _assignments(site: Site) -> list[Site]:
    return [site.at(node) for node in site.module.nodes(ast.Assign)]


def set_argument(scene: Scene, name: str, value: object, beside: str = "output_dir") -> list[Edit]:
    """One of the trainer's arguments, be it a keyword, a key in a config file or a flag."""
    site = scene.arguments
    if site and not site.slot(name) and (other := site.slot(beside)) and other.module is None:
        added = Setting(kind="key", name=name, value=as_code(value), beside=beside, path=other.document.path)
        return edits_of(scene.project, [added]) or site.with_keyword(name, site.literal(value))
    if site:
        return site.with_keyword(name, site.literal(value))
    present = Keyword(call="transformers.*TrainingArguments|trl.*Config", name=name, value=as_code(value))
    flag = Setting(kind="flag", name=name, value=as_code(value), beside=f"--{beside}*")
    key = Setting(kind="key", name=name, value=as_code(value), beside=beside)
    return next(filter(None, (edits_of(scene.project, [rewrite]) for rewrite in (present, flag, key))), [])


def as_seq2seq(*calls: Site | None) -> list[Edit]:
    edits = []
    for site in (site for site in calls if site and site.callee in ("Trainer", "TrainingArguments")):
        name, imports = site.name_for(f"transformers.Seq2Seq{site.callee}")
        edits += [*site.function.replaced(name), *imports]
    return edits


def on_datasets(scene: Scene, change: Callable[[str], str], first: str = "") -> list[Edit]:
    """Statements, after `first`, that change the trainer's datasets just before it is made.

    A DatasetDict is changed as a whole.
    """
    trainer = scene.trainer
    given = [trainer.argument("train_dataset", 3), trainer.argument("eval_dataset", 4)] if trainer else []
    names, edits = [], []
    for site in filter(None, given):
        node = site.node.value if isinstance(site.node, ast.Subscript) else site.node
        if isinstance(node, ast.Name | ast.Attribute):
            names.append(site.at(node).code)
        elif isinstance(node, ast.Call):
            edits += site.replaced(change(site.code))
    lines = "\n".join(filter(None, [first, *(f"{name} = {change(name)}" for name in dict.fromkeys(names))]))
    return [*(trainer.before(lines) if trainer and lines else []), *edits]


def with_classes(scene: Scene, count: int) -> list[Edit]:
    edits = []
    for model in scene.models:
        given = model.argument("config")
        site = given.origin() if given and isinstance(given.origin().node, ast.Call) else model
        present = site.argument("num_labels")
        is_named = present and present.origin() != present and isinstance(present.origin().node, ast.Constant)
        edits += (
            present.origin().replaced(str(count))
            if present and is_named
            else site.with_keyword("num_labels", str(count))
        )
    return list(dict.fromkeys(edits))
