"""Flags in scripts, and keys in config files, that an argument parser turns into a library's options."""

import ast
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from triage.check.problem import Problem
from triage.check.rules import launchers
from triage.check.rules.options import fault_of
from triage.check.scan import Advice, Fault, Scan, pinned
from triage.check.signatures import Signature, of_library, signature_of
from triage.quoting import quoted
from triage.releases.migrations import for_keyword
from triage.rewrite import Insert, Keyword, Rewrite, Setting
from triage.rewrite.arguments import Given, configs_of, loaded, parser_of, script_of
from triage.rewrite.documents import Document
from triage.rewrite.modules import Module
from triage.rewrite.names import argument, assigned, dataclasses_of
from triage.rewrite.shell import Command, commands_of, is_one_word
from triage.rewrite.slots import Slot, config_slots, literal
from triage.rewrite.templates import fill

_ARGUMENTS = "transformers.Seq2SeqTrainingArguments"
_TRL_COMMANDS = {"sft": "SFT", "dpo": "DPO", "grpo": "GRPO", "kto": "KTO", "reward": "Reward", "rloo": "RLOO"}
_FEWEST_OPTIONS = 4


@dataclass(frozen=True)
class Parser:
    classes: tuple[Signature, ...]
    extra: tuple[str, ...] = ()
    """Options that are added to it by hand."""
    whole: bool = True
    """Nothing else can be an option. Otherwise only what a library once took is reported."""
    certain: bool = True
    """An unknown option ends the program."""


def in_commands(scan: Scan, document: Document) -> Iterator[Problem]:
    for command in commands_of(document):
        yield from launchers.check(scan, command)
        if not any(
            word.text.startswith("--") or word.text.endswith((".yaml", ".yml", ".json")) for word in command.words
        ):
            continue
        parser, start = _parser_for(scan, command)
        if parser:
            yield from _options(scan, parser, command.flags(start))
            for config in configs_of(scan.project, command, start):
                yield from _options(scan, parser, config_slots(config, config.tree))
        elif command.script is not None and script_of(scan.project, command) is None:
            yield from _guessed(scan, command.flags(command.script))


def in_code(scan: Scan, module: Module) -> Iterator[Problem]:
    for call in module.nodes(ast.Call):
        if isinstance(call.func, ast.Attribute) and call.func.attr in ("parse_json_file", "parse_yaml_file"):
            made, sources = assigned(module, call.func.value), [*call.args, *(item.value for item in call.keywords)]
            parser = _parser(scan, module, made) if isinstance(made, ast.Call) else None
            if parser and sources:
                yield from _options(scan, parser, loaded(scan.project, module, sources[0]).slots)


def in_config(scan: Scan, document: Document) -> Iterator[Problem]:
    """A file that nothing in the project is seen to load. Axolotl's have a schema of their own."""
    tree = document.tree
    if tree.get("stage") and tree.get("finetuning_type"):  # LLaMA-Factory hands these to transformers.
        yield from _options(
            scan, Parser((of_library(scan.libraries, _ARGUMENTS),), whole=False), config_slots(document, tree)
        )
    elif not tree.get("base_model"):
        for mapping in tree.mappings():
            yield from _guessed(scan, config_slots(document, mapping))


def _guessed(scan: Scan, slots: list[Slot]) -> Iterator[Problem]:
    """Options that look like `TrainingArguments`, unless the project's code has its own use for the name."""
    old = [slot for slot in slots if for_keyword([_ARGUMENTS], slot.name, slot.value)]
    signature = of_library(scan.libraries, _ARGUMENTS) if old else None
    if not signature or sum("_" in slot.name and slot.name in signature.keywords for slot in slots) < _FEWEST_OPTIONS:
        return
    for problem in _options(scan, Parser((signature,), whole=False, certain=False), slots):
        yield from () if scan.project.mentions(problem.name) else [problem]


def _parser_for(scan: Scan, command: Command) -> tuple[Parser | None, int]:
    """And the position of the word after which its flags start."""
    words = [word.text for word in command.words]
    for position, (first, second) in enumerate(itertools.pairwise(words)):
        if first == "trl" and second in _TRL_COMMANDS:
            names = (f"trl.{_TRL_COMMANDS[second]}Config", "trl.ModelConfig", "trl.ScriptArguments")
            return Parser(tuple(of_library(scan.libraries, name) for name in names), whole=False), position + 1
        if first in ("llamafactory-cli", "lmf") and second == "train":
            return Parser((of_library(scan.libraries, _ARGUMENTS),), whole=False), position + 1
    found = parser_of(scan.project, command)
    return (_parser(scan, *found) if found else None), command.script or 0


def _parser(scan: Scan, module: Module, call: ast.Call) -> Parser | None:
    refs = dataclasses_of(scan.project, module, call)
    classes = [ref and signature_of(scan.project, scan.libraries, ref) for ref in refs]
    known = tuple(item for item in classes if item)
    added = (item for item in module.nodes(ast.Call) if getattr(item.func, "attr", "") == "add_argument")
    extra = [literal(value) for item in added for value in item.args]
    lenient = ("return_remaining_strings", "allow_extra_keys", "fail_with_unknown_args")
    is_lenient = any(argument(item, name) for item in module.nodes(ast.Call) for name in lenient)
    is_lenient |= "parse_known_args" in module.code or "sys.argv =" in module.code
    is_read = len(known) == len(classes) and not any(item.open for item in known) and ... not in extra
    names = ("config", "env", "help", *(str(item).lstrip("-").replace("-", "_") for item in extra))
    return Parser(known, names, is_read and not is_lenient, is_read and not is_lenient) if known else None


def _options(scan: Scan, parser: Parser, slots: list[Slot]) -> Iterator[Problem]:
    known = {*parser.extra, *(keyword for item in parser.classes for keyword in item.keywords)}
    libraries = sorted(
        (item for item in parser.classes if "." in item.name and not item.open), key=lambda item: -len(item.keywords)
    )
    for slot in slots if libraries else ():
        is_flag, name = slot.syntax == "flag", slot.name
        # argparse takes any prefix that is not ambiguous, and each true option has a `--no_` form.
        is_short = is_flag and (name.removeprefix("no_") in known or any(item.startswith(name) for item in known))
        owners = [item for item in libraries if name in item.keywords]
        if (name in known or is_short) and not owners:
            continue
        owners = owners or [item for item in libraries if for_keyword(item.names, name, slot.value)] or libraries
        fault = fault_of(scan, replace(owners[0], keywords=(*owners[0].keywords, *sorted(known))), Given(slots), slot)
        if fault is None or not (parser.whole or name in known or for_keyword(owners[0].names, name, slot.value)):
            continue
        if name not in known and not for_keyword(owners[0].names, name, slot.value) and "not one of" in fault.cause:
            cause = "It is not a field of any class that the script's parser fills."
            fault = replace(
                fault, id=f"unknown-option:{name}", title=f"The script has no option {quoted(name)}", cause=cause
            )
        advice = fault.advice and _as_settings(fault.advice, slot, slots)
        if not parser.certain:
            fault, advice = replace(fault, severity="warning"), advice and advice.for_review()
        yield scan.at(
            slot.document, slot.name_span if fault.name == name else slot.value_span, _worded(fault, slot, advice)
        )


def _worded(fault: Fault, slot: Slot, advice: Advice | None) -> Fault:
    title = fault.title.replace(f"`{slot.name}`", f"`--{slot.name}`") if slot.syntax == "flag" else fault.title
    return replace(fault, title=title, advice=advice)


def _as_settings(advice: Advice, slot: Slot, slots: list[Slot]) -> Advice:
    found: list[Rewrite] = []
    for rewrite in advice.rewrites:
        if isinstance(rewrite, Keyword):
            own = Given(slots).get(rewrite.name) or slot
            value = fill(rewrite.value, {"value": own.code} if own.code else {})
            if value is None or (value and literal(value) is ...) or rewrite.move_to:
                return replace(advice, rewrites=())
            kind: Literal["flag", "key"] = "flag" if slot.syntax == "flag" else "key"
            setting = Setting(
                kind=kind,
                name=rewrite.name,
                value=value,
                rename=rewrite.rename,
                remove=rewrite.remove,
                applicability=rewrite.applicability,
            )
            found += pinned([setting], own.document, own.start)
        elif isinstance(rewrite, Insert):
            variable = re.findall(r'"(\w+)"', rewrite.code)[0]
            word = slot.document.text[slice(*slot.value_span)]
            if slot.document.kind != "shell" or not is_one_word(word):
                return replace(advice, rewrites=tuple(found)).for_review(f"Set `{variable}` yourself.")
            export = Setting(kind="variable", name=variable, word=word, applicability="safe")
            found += pinned([export], slot.document, slot.start)
    return replace(advice, rewrites=tuple(found))
