"""A call that does not fit its definition."""

import ast

from triage.answer import Finding
from triage.explainers.general import edits
from triage.explainers.general.code import Definition, last_name
from triage.explainers.general.crash import Crash
from triage.explainers.general.project import home_of
from triage.explainers.general.rules import Rules
from triage.explainers.general.words import listed, nearest
from triage.quoting import quoted
from triage.report.parse import python_errors as errors

rules = Rules("call")
explain = rules.explain

_NUMPY_NAMES = {"dim": "axis", "keepdim": "keepdims"}
_METHODS = ("__init__", "forward", "__call__")
_LOSSES = {"cross_entropy": "CrossEntropyLoss", "mse_loss": "MSELoss", "nll_loss": "NLLLoss", "kl_div": "KLDivLoss"}
_REDUCTIONS = ("argmax", "argmin", "mean", "_mean", "sum", "_sum", "amax", "_amax", "concatenate", "argsort")


def _shown(callee: str) -> str:
    return quoted(callee.rpartition("<locals>.")[2].removesuffix(".__init__").removesuffix(".__new__"))


def _definition(crash: Crash, callee: str) -> Definition | None:
    owner, _, name = callee.rpartition("<locals>.")[2].rpartition(".")
    return home_of(crash, owner or name).definition(name, owner)


def _named(crash: Crash, callee: str, keyword: str) -> str:
    """Before Python 3.10, the message leaves out the class."""
    call = crash.line.one(ast.Call, lambda node: any(item.arg == keyword for item in node.keywords))
    return _shown(crash.line.text(call.func)[:80] if call and crash.own and callee in _METHODS else callee)


def _signature(crash: Crash, callee: str) -> str:
    function = _definition(crash, callee)
    return f"It is defined as {quoted(f'{function.name}({ast.unparse(function.args)})')}." if function else ""


def _is_reward_function(crash: Crash) -> bool:
    if crash.site:
        return crash.site.package == "trl" and "reward_func" in crash.site.code
    # With no frame, a reward's name and a trainer that calls rewards this way must do. verl has its own convention.
    text = crash.case.report.text.lower()
    is_trl = "verl" not in text and any(word in text for word in ("trl", "grpotrainer", "= reward_func("))
    return is_trl and "reward" in crash.message.partition("()")[0].rpartition(".")[2]


@rules.on("() got an unexpected keyword argument", "() missing ")
def reward_signature(crash: Crash) -> Finding | None:
    extra, missing = errors.unexpected_keyword(crash.message), errors.missing_arguments(crash.message)
    if not _is_reward_function(crash) or not (found := extra or missing):
        return None
    return crash.says(
        f"The reward function {_shown(found.callee)} does not fit how trl calls it",
        f"""trl passes everything by keyword: `prompts`, `completions`, more of its own, and each dataset column.
        {f"Nothing is called {listed(missing.names)}." if missing else "The function must accept them all."}""",
        f"Define it as {quoted(f'def {found.callee}(completions, **kwargs)')}; columns arrive under their names",
    )


@rules.on()
def unexpected_keyword(crash: Crash) -> Finding | None:
    found = errors.unexpected_keyword(crash.message)
    if not found or (crash.case.api and crash.case.api.spans):
        return None
    callee, keyword = _named(crash, found.callee, found.keyword), quoted(found.keyword)
    function = _definition(crash, found.callee)
    if not (crash.own or function or "<locals>" in found.callee):
        return _called_by_library(crash, found.callee, f"passes {keyword}")
    parameters = [item.arg for item in (*function.args.args, *function.args.kwonlyargs)] if function else []
    near = nearest(found.keyword, [*parameters, errors.suggestion(crash.message)])
    unpacked = crash.line.one(ast.keyword, lambda node: node.arg is None)
    spelled = crash.line.one(ast.keyword, lambda node: node.arg == found.keyword)
    origin = f"It comes from {quoted(crash.line.text(unpacked), 60)}." if unpacked and not spelled else ""
    unsure = (
        ""
        if function or "<locals>" in found.callee
        else "If it is a library's, the call is for another class or version."
    )
    if found.keyword in _NUMPY_NAMES and found.callee in _REDUCTIONS and spelled:
        cause = "That is torch's name for it, and this is a NumPy array or function."
        fix = edits.keyword_renamed(crash, found.keyword, _NUMPY_NAMES[found.keyword])
        return crash.says(f"{callee} has no parameter {keyword}", cause, fix, word=found.keyword)
    return crash.says(
        f"{callee} has no parameter {keyword}",
        f"The call and the definition disagree. {origin} {_signature(crash, found.callee)} {unsure}",
        edits.keyword_renamed(crash, found.keyword, near) if near else None,
        f"Rename or remove the argument {keyword} to fit the signature, or add it (or `**kwargs`) to the definition",
        word=found.keyword,
        general=bool(unsure) and not near,
    )


@rules.on()
def missing_argument(crash: Crash) -> Finding | None:
    if not (found := errors.missing_arguments(crash.message)):
        return None
    callee, names = _shown(found.callee), listed(found.names)
    if not crash.own:
        return _called_by_library(crash, found.callee, f"does not pass {names}")
    if "self" in found.names:
        return crash.says(
            f"{callee} was called on the class, and not on an instance",
            "Nothing fills in `self`: the parentheses that create the object are missing.",
            "Create the object first, and call the method on that",
        )
    if found.callee in _LOSSES and found.names[0] == "input":
        cause = f"The function takes the data at once. `nn.{_LOSSES[found.callee]}` is built first and called later."
        return crash.says(f"{callee} is called as if it were a class", cause, f"Use `nn.{_LOSSES[found.callee]}` here")
    return crash.says(
        f"The call to {callee} leaves out {names}",
        f"""The definition has no default for that. {_signature(crash, found.callee)} Positional arguments fill the
        parameters from the left, so the one that you forgot may be an earlier one.""",
        f"Pass {listed(name + '=' for name in found.names)} in this call, or add a default to the definition",
    )


@rules.on()
def surplus_argument(crash: Crash) -> Finding | None:
    if not (found := errors.surplus_arguments(crash.message)):
        return None
    callee, extra = _shown(found.callee), found.given - found.most
    if not crash.own:
        return _called_by_library(crash, found.callee, f"passes {extra} more than it takes")
    if found.callee in ("dumps", "loads") and (old := f"json.{found.callee}") in crash.code:
        fix = edits.replaced(crash, f"Use `{old[:-1]}`", old, old[:-1])
        return crash.says(f"`{old}` takes no file", f"It works on a string, and `{old[:-1]}` on a file.", fix)
    function = _definition(crash, found.callee)
    is_method = "." in found.callee.rpartition("<locals>.")[2]
    first = [item.arg for item in function.args.args[:1]] if function else None
    if is_method and extra == 1 and (found.most == 0 or first not in (None, ["self"], ["cls"])):
        return crash.says(
            f"The method {callee} is defined without `self`",
            "Python passes the object as the first argument, which makes one too many.",
            "Add `self` as its first parameter, or mark it `@staticmethod`",
        )
    counted = "The counts include `self`, which Python passes itself." if is_method else ""
    return crash.says(
        f"The call passes {callee} {extra} more argument{'s' * (extra > 1)} than its definition takes",
        f"The call and the definition disagree. {counted} {_signature(crash, found.callee)}",
        "Remove the extra argument from the call, pass it by keyword, or add the parameter to the definition",
    )


@rules.on()
def repeated_argument(crash: Crash) -> Finding | None:
    found = errors.repeated_argument(crash.message)
    if not found or not crash.own:
        return None
    name = quoted(found.name)
    if found.by_keyword:
        cause, fix = "It is written in the call, and is also a key of a `**` dict.", "Remove one of the two"
    else:
        cause = f"One of the positional arguments lands on {name}, because the call has more of them, or another order."
        fix = "Pass the arguments by keyword, as the definition names them"
    return crash.says(f"{_shown(found.callee)} is given {name} twice", cause, fix, word=found.name)


@rules.on()
def repeated_in_shown_call(crash: Crash) -> Finding | None:
    """With no traceback, the report's code has to show the one call that can fail so."""
    found = None if crash.frames else errors.repeated_argument(crash.message)
    if not found or found.by_keyword:
        return None
    call = crash.source.one(ast.Call, lambda node: node.args and found.name in (item.arg for item in node.keywords))
    if not call or found.callee.rpartition(".")[2] not in ("__init__", last_name(call.func)):
        return None
    callee, name = _shown(crash.source.text(call.func)[:80]), quoted(found.name)
    positional = listed([crash.source.text(node)[:40] for node in call.args])
    return crash.says(
        f"{callee} is given {name} twice",
        f"The call passes {positional} by position. That already fills {name}, which it also passes by keyword.",
        "Pass every argument of that call by keyword",
    )


def _called_by_library(crash: Crash, callee: str, fault: str) -> Finding | None:
    """Only for what people write for a library to call. Between two libraries it is a matter of versions."""
    name = callee.rpartition(".")[2]
    if not crash.site or not crash.site.package:
        return None
    if name == "forward" and ("**" in crash.site.code or crash.through("trainer.py:compute_loss")):
        return crash.says(
            f"The batch's keys do not match the parameters of {_shown(callee)}",
            f"{quoted(crash.site.package)} calls the model with every key of the batch as a keyword, and so {fault}.",
            "Make the dataset's columns or the collator's keys match `forward`, or change its signature",
            general=True,
        )
    is_hook = name.startswith("on_") or name.endswith(("_step", "_fn", "metrics")) or name == "<lambda>"
    is_hook = is_hook or crash.site.function == "apply_function" or name in ("__getitem__", "eval_forward")
    if not (is_hook or _definition(crash, callee)):
        return None
    return crash.says(
        f"Your {_shown(callee)} does not fit how {quoted(crash.site.package)} calls it",
        f"The library's call {fault}. {_signature(crash, callee)}",
        "Change its signature to fit that call, and bind any other parameters with `functools.partial`",
        general=True,
    )
