import pkgutil
from importlib import import_module

from triage.fix import repairs


def test_every_module_of_repairs_is_tried_once():
    found = pkgutil.walk_packages(repairs.__path__, f"{repairs.__name__}.")
    with_rules = [item.name for item in found if hasattr(import_module(item.name), "FOR_FAILURE")]

    assert sorted(module.__name__ for module in repairs._MODULES) == sorted(with_rules)
