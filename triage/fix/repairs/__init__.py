"""Repairs that need to know more than a crash says: the model's layers, the data's columns, the user's names.

Each is a function of a `Scene` that yields remedies, best first, or nothing when it does not apply.
"""

import logging
from collections.abc import Callable, Iterable
from importlib import import_module

from triage import logs
from triage.fix.repairs.scene import Remedy, Scene

Rule = Callable[[Scene], Iterable[Remedy]]
# The more specific repairs come first.
_ORDER = """
    outdated.removed outdated.target_text outdated.options outdated.members outdated.pipelines
    outdated.slow_tokenizers outdated.loading outdated.decoding outdated.weights outdated.helpers outdated.scores
    outdated.idioms outdated.frames outdated.arrays finetuning.adapters finetuning.tuning finetuning.chats
    finetuning.rewards finetuning.formatting finetuning.pairs finetuning.trl_data outdated.renamed
    training.architectures training.on_request mistakes.lookalikes mistakes.results mistakes.keywords mistakes.parsers
    mistakes.config_syntax mistakes.colab mistakes.numerals mistakes.settings data.paths data.files data.separators
    data.tagging data.batches data.class_numbers data.stand_ins data.tokens data.labels training.losses data.encoding
    data.collators finetuning.trl data.tables training.metrics data.columns data.mapping data.streams training.models
    training.swallowed training.heads training.calls training.loops training.tensors mistakes.names mistakes.forms
    training.operands training.shapes mistakes.arity training.arguments training.evaluation
"""
_MODULES = [import_module(f"{__name__}.{name}") for name in _ORDER.split()]


def for_failure(scene: Scene) -> list[Remedy]:
    return [remedy for module in _MODULES for rule in module.FOR_FAILURE for remedy in _from(rule, scene)]


def foreseen(scene: Scene) -> list[Remedy]:
    """For crashes that the records show to be coming. Each one that is made now saves a rehearsal."""
    rules = (rule for module in _MODULES for rule in getattr(module, "FORESEEN", ()))
    return [remedy for rule in rules for remedy in _from(rule, scene)[:1]]


def _from(rule: Rule, scene: Scene) -> list[Remedy]:
    try:
        return [remedy for remedy in rule(scene) if remedy.edits]
    except Exception as error:
        logs.event("fault", logging.ERROR, error, repair=rule.__name__)
        return []
