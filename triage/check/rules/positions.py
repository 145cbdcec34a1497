"""An option that a trainer once took by position, where it now takes something else."""

import ast
from collections.abc import Iterator

from triage.check.problem import Problem
from triage.check.rules.trl import config_of
from triage.check.scan import Advice, Fault, Scan
from triage.check.signatures import Signature
from triage.rewrite.modules import Module
from triage.rewrite.names import assigned
from triage.rewrite.slots import literal

# Parameters that take an object, and never a number, a switch or a string.
_OBJECTS = ("args", "data_collator", "train_dataset", "eval_dataset", "processing_class", "tokenizer", "peft_config")


def check(scan: Scan, module: Module, call: ast.Call, trainer: Signature) -> Iterator[Problem]:
    """Only the first, since those after it have shifted too."""
    config = config_of(scan, trainer) if trainer.ordered else None
    if config is None:
        return
    for position, (node, parameter) in enumerate(zip(call.args, trainer.keywords, strict=False), 1):
        if isinstance(node, ast.Starred):
            return
        word = getattr(node, "id", getattr(node, "attr", ""))
        is_option = word in config.keywords and word not in trainer.keywords
        if parameter in _OBJECTS and (is_option or isinstance(literal(assigned(module, node)), int | float | str)):
            callee, holder = (name.rpartition(".")[2] for name in (trainer.name, config.name))
            fault = Fault(
                "positional-argument-moved",
                word if is_option else parameter,
                f"Argument {position} of `{callee}` is `{parameter}`, but this looks like an option",
                f"In {scan.libraries.release(trainer.name)} the trainer's options are in `{holder}`.",
                Advice(f"Set the option in `{holder}`, and pass the arguments after it by keyword"),
                "warning",
            )
            yield from scan.in_code(module, node, fault)
            return
