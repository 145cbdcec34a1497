"""trl's trainers take their options in a config class of their own."""

import ast
import re
from dataclasses import replace

from triage.check.problem import Problem
from triage.check.scan import Advice, Fault, Scan, pinned
from triage.check.signatures import Signature, of_library, signature_of
from triage.releases.migrations import for_keyword
from triage.releases.migrations.trl import OLD_DEFAULTS, OLD_DEFAULTS_OF
from triage.rewrite import Keyword, Name, Rewrite
from triage.rewrite.arguments import given_to
from triage.rewrite.modules import Module
from triage.rewrite.names import argument, assigned, resolve, spellings
from triage.rewrite.patterns import short
from triage.rewrite.slots import Slot, literal
from triage.rewrite.templates import bracketed

_PLAIN = ("transformers.TrainingArguments", "transformers.Seq2SeqTrainingArguments")


def config_of(scan: Scan, trainer: Signature) -> Signature | None:
    name = re.fullmatch(r"(trl\.(?:experimental\.\w+\.)?)(?:.*\.)?(\w+)Trainer", trainer.name)
    config = of_library(scan.libraries, f"{name[1]}{name[2]}Config") if name else None
    return config if config and config.keywords else None


def _holder(scan: Scan, module: Module, call: ast.Call, trainer: Signature) -> tuple[ast.expr | None, int | None]:
    """What is passed as `args`, and that parameter's position."""
    position = trainer.keywords.index("args") if trainer.ordered and "args" in trainer.keywords else None
    slot = given_to(scan.project, module, call).get("args")
    return argument(call, "args", position) or (slot.node if slot and slot.module is module else None), position


def _class_of(scan: Scan, module: Module, holder: ast.expr) -> Signature | None:
    ref = resolve(scan.project, module, holder)
    is_instance = ref and ref.name.endswith("()")
    return signature_of(scan.project, scan.libraries, replace(ref, name=ref.name[:-2])) if ref and is_instance else None


def moved(scan: Scan, module: Module, call: ast.Call, trainer: Signature, slot: Slot) -> tuple[str, Advice] | None:
    """For a keyword that the trainer's config takes now: a sentence, and the fix."""
    config = config_of(scan, trainer) if slot.name not in trainer.keywords else None
    row = for_keyword(config.names, slot.name) if config else None
    new = slot.name if config and slot.name in config.keywords else row.successor if row else ""
    if not config or new not in config.keywords:
        return None
    holder, position = _holder(scan, module, call, trainer)
    pattern, name = spellings(scan.project, module, call.func)[0], config.name.rpartition(".")[2]
    sentence = f"`{name}` takes it now" + (f", as `{new}`." if new != slot.name else ".")
    place = module.document, module.span(call)[1] - 1
    if slot.value is None:
        drop = Keyword(call=pattern, name=slot.name, remove=True, applicability="safe")
        return sentence, Advice(f"Remove `{slot.name}`, which is not set", pinned([drop], *place))
    # The trainer read `None` as 1024, where the config reads it as no limit.
    is_unset = (
        slot.name == "max_seq_length" and slot.node and literal(assigned(slot.module or module, slot.node)) is None
    )
    move = Keyword(
        call=pattern,
        name=slot.name,
        rename=new if new != slot.name else "",
        value="$value or 1024" if is_unset else "",
        move_to="args",
        build=config.name,
        position=position,
        applicability="safe",
    )
    title = f"Move `{slot.name}` into `{name}`"
    if holder is None or literal(holder) is None:
        lost = f"`{name}` has other defaults than the trainer once used, among them the learning rate."
        return sentence, Advice(title, pinned([move], *place)).for_review(lost)
    if _is_contested(scan, module, call, holder, slot, new):
        return sentence, Advice(f"{title}. Another trainer shares these arguments, so give each its own `{name}`")
    given = _class_of(scan, module, holder)
    if given and new in given.keywords:
        made = assigned(module, holder)
        present = given_to(scan.project, module, made).get(new) if isinstance(made, ast.Call) else None
        lost = f"It replaces the `{new}` there, which it overrode." if present and present.code != slot.code else ""
        return sentence, Advice(title, pinned([move], *place), lost)
    if given is None:
        return sentence, Advice(title, pinned([move], *place)).for_review(f"`args` must be a `{name}`.")
    if swap := _swapped(scan, module, holder, config):
        return sentence, Advice(
            f"{title}, keeping the defaults of `TrainingArguments`", (*pinned([replace(move, build="")], *place), *swap)
        )
    copy = _copied(module, holder, config, pattern, position, f", {new}={slot.code}" if slot.module is module else "")
    drop = Keyword(call=pattern, name=slot.name, remove=True, applicability="safe")
    advice = Advice(f"Build a `{name}` from your arguments and `{slot.name}`", pinned([copy, drop], *place))
    is_plain = short(given.name) == _PLAIN[0] and slot.module is module
    return sentence, advice if is_plain else Advice(title)


def _is_contested(scan: Scan, module: Module, call: ast.Call, holder: ast.expr, slot: Slot, new: str) -> bool:
    """Whether another trainer of the class is given the same arguments, and runs with another value."""
    made = assigned(module, holder)
    if not isinstance(made, ast.Call):
        return False
    shared, callee = given_to(scan.project, module, made).get(new), module.source(call.func)
    for other in module.nodes(ast.Call):
        if other is call or module.source(other.func) != callee:
            continue
        if any(assigned(module, node) is made for node in (*other.args, *(item.value for item in other.keywords))):
            theirs = given_to(scan.project, module, other).get(slot.name) or shared
            if theirs is None or theirs.code not in (slot.code, f"{slot.code} or 1024"):
                return True
    return False


def _swapped(scan: Scan, module: Module, holder: ast.expr, config: Signature) -> tuple[Rewrite, ...]:
    """`TrainingArguments(...)` as the trainer's own config, with the defaults that would change written out."""
    made = assigned(module, holder)
    ref = resolve(scan.project, module, made.func) if isinstance(made, ast.Call) else None
    if not isinstance(made, ast.Call) or not ref or ref.module or short(ref.name) != _PLAIN[0]:
        return ()
    given = given_to(scan.project, module, made)
    defaults = OLD_DEFAULTS | OLD_DEFAULTS_OF.get(config.name.rpartition(".")[2].removesuffix("Config"), {})
    if "activation_checkpointing" in config.keywords and not given.get("gradient_checkpointing"):
        defaults["activation_checkpointing"] = defaults.pop("gradient_checkpointing")
    kept = (
        Keyword(call=ref.name, name=name, value=value, if_absent=True, applicability="safe")
        for name, value in defaults.items()
        if name in config.keywords
    )
    rewrites: list[Rewrite] = [Name(old=ref.name, new=config.name, applicability="safe"), *kept]
    return pinned(rewrites, module.document, module.span(made)[0]) if given.complete else ()


def _copied(module: Module, holder: ast.expr, config: Signature, call: str, position: int | None, more: str) -> Keyword:
    """For arguments that are parsed or built elsewhere. trl copies them the same way: `to_dict` masks the token."""
    source, _, name = config.name.rpartition(".")
    old = bracketed(module.source(holder))
    fields = f"{{key: value for key, value in {old}.to_dict().items() if key in {name}.__dataclass_fields__}}"
    is_plain = (ref := module.resolved.get(holder)) and ref.module is None
    code = f'{name}(**{f"{old}.to_dict()" if is_plain else fields} | {{"hub_token": {old}.hub_token}}{more})'
    imports = (f"from {source} import {name}",)
    return Keyword(
        call=call, name="args", value=code.replace("$", "$$"), position=position, imports=imports, applicability="safe"
    )


def own_config(scan: Scan, module: Module, call: ast.Call, trainer: Signature) -> list[Problem]:
    """`SFTTrainer` converts plain arguments itself. The others read options that those lack."""
    config = config_of(scan, trainer)
    if not config or trainer.name.endswith("SFTTrainer") or not scan.libraries.at_least("trl 0.13"):
        return []
    holder, position = _holder(scan, module, call, trainer)
    given = _class_of(scan, module, holder) if holder else None
    ref = resolve(scan.project, module, holder) if holder else None
    # A parameter's annotation may name the base class of what is passed.
    is_annotated = isinstance(holder, ast.Name) and any(
        isinstance(b.node, ast.arg) for b in module.reaching(holder.id, holder)
    )
    if not holder or not given or not ref or short(given.name) not in _PLAIN or is_annotated:
        return []
    name, pattern = config.name.rpartition(".")[2], spellings(scan.project, module, call.func)[0]
    copy = _copied(module, holder, config, pattern, position, "")
    rewrites = _swapped(scan, module, holder, config) or pinned([copy], module.document, module.span(call)[1] - 1)
    fault = Fault(
        "trl-needs-own-config",
        "args",
        f"`{trainer.name.rpartition('.')[2]}` needs a `{name}`",
        "It reads options that `TrainingArguments` does not have.",
        Advice(f"Use `{name}`, keeping the defaults of `TrainingArguments`", rewrites),
        "error"
        if ref.module is None and not getattr(resolve(scan.project, module, call.func), "module", None)
        else "warning",
    )
    return scan.in_code(module, holder, fault)
