"""The scripts that ask a release for a name, and how each fails without it."""

import re

from triage.kb.schema import Sign
from triage.releases.history import MODEL_TYPE_PREFIX, History

_SCRIPT = """\
{body}


def check():
    assert {holds}
"""
_KEYWORD = """\
import inspect

from {module} import {owner}

value = None


def takes(function, **keywords):
    try:
        inspect.signature(function).bind_partial(**keywords)
    except TypeError:
        # A decorator may still translate the keyword. One more stops the call before the function's body runs.
        try:
            function(**keywords, end_of_probe=None)
        except TypeError as error:
            if "end_of_probe" not in str(error):
                raise
    return keywords


accepted = takes(
    {callee},
    {word}=value,
)"""
_ATTRIBUTE = """\
import dis
import inspect

from {module} import {owner}

members = [item for base in {callee}.__mro__ for item in vars(base).values()]
methods = [inspect.unwrap(item) for item in members if inspect.isfunction(item)]
steps = [step for method in methods if inspect.isfunction(method) for step in dis.get_instructions(method)]
names = {{step.argval for step in steps if step.opname == "STORE_ATTR"}}
names.update(getattr({callee}, "__dataclass_fields__", ()))
if "{word}" not in names:
    {callee}.{word}
    names.add("{word}")"""
_OVERRIDE = """\
import inspect

from {module} import {owner} as Child
from {base_module} import {base} as Base

parameters = inspect.signature(Base.{word}).parameters.values()
passed = [item for item in parameters if item.kind is item.POSITIONAL_OR_KEYWORD]
bound = inspect.signature(Child.{word}).bind_partial(*passed)"""


def script_for(history: History) -> str:
    word = _word(history)
    if history.kind == "model-type":
        body = f'from transformers import CONFIG_MAPPING\n\nconfig_class = CONFIG_MAPPING["{word}"]'
        return _SCRIPT.format(body=body, holds='hasattr(config_class, "from_pretrained")')
    if history.kind in ("module", "name"):
        holds = f'"{word}" in globals()' if history.kind == "name" else "imported.__name__ in sys.modules"
        body = ("import sys\n" if history.kind == "module" else "") + asking_line(history).strip()
        return _SCRIPT.format(body=body, holds=holds)
    path = history.name.partition("(")[0] if history.kind == "keyword" else history.name.rpartition(".")[0]
    # The first capital starts the class; a plain function is the last part.
    parts = path.split(".")
    start = next((number for number, part in enumerate(parts) if number and part[:1].isupper()), len(parts) - 1)
    fields = {"module": ".".join(parts[:start]), "owner": parts[start], "callee": ".".join(parts[start:]), "word": word}
    if history.kind == "keyword":
        return _SCRIPT.format(body=_KEYWORD.format(**fields), holds="len(accepted) == 1")
    return _SCRIPT.format(body=_ATTRIBUTE.format(**fields), holds=f'"{word}" in names')


def override_script(child: History, base: History) -> str:
    (module, owner, word), (base_module, base_class, _) = (item.name.rsplit(".", 2) for item in (child, base))
    body = _OVERRIDE.format(module=module, owner=owner, word=word, base_module=base_module, base=base_class)
    return _SCRIPT.format(body=body, holds="len(bound.args) == len(passed)")


def asking_line(history: History) -> str:
    """The line that a move changes."""
    if history.kind == "keyword":
        return f"    {_word(history)}=value,\n"
    if history.kind == "module":
        return f"import {history.name} as imported\n"
    return f"from {history.name.rpartition('.')[0]} import {_word(history)}\n"


def sign_of(history: History) -> Sign:
    word = re.escape(_word(history))
    wording = {
        "module": rf"No module named '[\w.]*\b{word}'",
        "name": rf"cannot import name '{word}'",
        "attribute": rf"has no attribute '?{word}\b",
        "keyword": rf"unexpected keyword argument '{word}'",
        "model-type": rf"^'{word}'$",
    }
    return Sign(weight="certain", message=(wording[history.kind],))


def proof_of(history: History) -> str:
    outcomes = {
        "keyword": "the keyword is accepted",
        "attribute": "the class has it",
        "model-type": "the type is known",
    }
    return outcomes.get(history.kind, "it imports")


def _word(history: History) -> str:
    """The part of the name that the error quotes."""
    if history.kind == "model-type":
        return history.name.removeprefix(MODEL_TYPE_PREFIX)
    return str(re.findall(r"\w+", history.name)[-1])
