"""Where a `None` on the reporter's line came from."""

import ast
import re

from triage.answer import Finding
from triage.explainers.general.code import last_name
from triage.explainers.general.crash import Crash
from triage.explainers.general.words import either
from triage.quoting import quoted

_IN_PLACE = ("append", "extend", "sort", "shuffle", "update", "reverse", "backward", "print_trainable_parameters")
# By how the expression ends: why it is None, and what to do.
_USUAL = (
    (
        r"\.grad$",
        "A gradient is `None` until `backward()` reaches that tensor. It stays so if the tensor is frozen or unused.",
        "Skip the tensors whose `.grad is None`, or check `requires_grad`",
    ),
    (
        r"\.loss$|^loss$",
        "A model returns a loss only when it is given `labels`, and a function only when it has a `return`.",
        "Pass `labels` to the model, or return the loss",
    ),
    (
        r"(?:^| )labels$",
        "The batch has no `labels`: the column has another name or was dropped, or an earlier line popped it.",
        "Name the column `labels`, and check that it reaches this line",
    ),
    (
        r"hidden_states$|attentions$",
        "A model returns these only when it is asked to, and attention weights only from eager attention.",
        "Call the model with `output_hidden_states=True` or `output_attentions=True`",
    ),
    (
        r"wandb[._]run$",
        "There is no run before `wandb.init()`, after `wandb.finish()`, or on a rank that never started one.",
        "Call `wandb.init()` first, or guard the line with `if wandb.run`",
    ),
    (
        r"\bre\.(?:search|match)\(|(?:^|_)match$",
        "`re.search` and `re.match` return `None` when the pattern does not match the text.",
        "Handle the text that does not match before using the result",
    ),
    (
        r"(?:getenv|environ\.get)\([^,]*\)$",
        "The environment variable is not set.",
        "Export the variable, or give a default",
    ),
    (r"\.get\([^,]*\)$", "`.get` returns `None` when the key is missing.", "Add the key, or give `.get` a default"),
    (r"imread\(", "`cv2.imread` returns `None` for a file that is missing or unreadable.", "Check the image's path"),
    (
        r"\b(?:args|opt|cfg|config)\.\w+$",
        "This setting was not given, and its default is `None`.",
        "Pass it on the command line or in the config, or give it a default",
    ),
)


def none_value(crash: Crash, expression: str, consequence: str) -> Finding:
    """`consequence` ends the sentence "It is `None`, so it ..."."""
    shown = " or ".join(either(suspect, "A value on this line") for suspect in expression.split(" or "))
    title = f"{shown} is `None`, so it {consequence}"
    values = crash.source.assigned(expression) if expression else []
    origin = crash.source.text(values[0]) if len(values) == 1 else ""
    if values and isinstance(call := values[-1], ast.Call) and (name := last_name(call.func)) in _IN_PLACE:
        cause = f"It is assigned the result of {quoted(name + '()')}, which works in place and returns `None`."
        return crash.says(title, cause, "Make that call without assigning its result", word=expression)
    for pattern, cause, fix in _USUAL:
        if re.search(pattern, expression) or re.search(pattern, origin):
            return crash.says(title, cause, fix, word=expression)
    if (origin or expression).endswith(")"):
        cause = f"{quoted(origin or expression, 80)} returned nothing: on this path the function has no `return` value."
        return crash.says(title, cause, "Return the value on every path of that function", word=expression)
    return crash.says(
        title,
        """It was never given a value: it is an optional argument or attribute left at its default, or the result of a
        function that returns nothing on this path.""",
        f"Set {shown if expression else 'it'} before this line, or check for `None` here if it is optional",
        word=expression,
        general=not expression,
    )
