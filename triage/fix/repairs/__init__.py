"""Repairs that need to know more than a crash says: the model's layers, the data's columns, the user's names.

Each is a function of a `Scene` that yields remedies, best first, or nothing when it does not apply.
"""

import logging
from collections.abc import Callable, Iterable
from importlib import import_module

from triage import logs
from triage.fix.repairs.scene import Remedy, Scene

Rule = Callable[[Scene], Iterable[Remedy]]
_ORDER = """
    removed options members pipelines slow_tokenizers loading decoding weights
    helpers scores idioms frames arrays adapters rewards formatting pairs trl_data
    renamed lookalikes results keywords numerals settings paths files tagging batches class_numbers stand_ins tokens
    labels losses encoding collators trl tables metrics columns mapping models calls tensors names forms
    operands shapes arity arguments evaluation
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
