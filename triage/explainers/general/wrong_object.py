"""An attribute asked of the wrong kind of object: a dict, a list, an array, a model's output."""

import ast
import re

from triage.answer import Finding
from triage.explainers.general import edits
from triage.explainers.general.attributes import wanted
from triage.explainers.general.crash import Crash
from triage.explainers.general.rules import Rules
from triage.explainers.general.words import either, kind_of
from triage.quoting import quoted
from triage.report.parse.python_errors import no_attribute

rules = Rules("wrong-object")
explain = rules.explain

_OF_TENSORS = """to cuda cpu detach item numpy size shape dim view reshape float long half unsqueeze squeeze permute
    device dtype backward mean sum argmax clone contiguous transpose flatten tolist ndim requires_grad numel type"""
_OF_OUTPUTS = ("logits", "loss", "last_hidden_state", "hidden_states", "pooler_output", "attentions")
_NUMBERS = ("int", "float", "numpy.float64", "numpy.float32", "numpy.int64")
_IN_JAX = {"unsqueeze": "jnp.expand_dims", "permute": ".transpose", "float": ".astype", "masked_fill": "jnp.where"}
PLAIN = ("str", "list", "tuple", "dict", "set", "bool", "numpy.ndarray", "Tensor", "generator", *_NUMBERS)


def asked(crash: Crash, *owners: str) -> tuple[str, str, str]:
    """The type, the attribute and the expression that it was asked of. All are empty for another error."""
    found = wanted(crash, *owners)
    return (found.owner, found.name, crash.line.receiver(found.name)) if found else ("", "", "")


@rules.on()
def plain_output(crash: Crash) -> Finding | None:
    owner, name, output = asked(crash, "Tensor", "tuple")
    if name in ("sequences", "scores") and owner == "Tensor":
        return crash.says(
            f"`generate` returned a plain tensor of token ids, which has no {quoted('.' + name)}",
            "It returns an output object only with `return_dict_in_generate=True`.",
            edits.replaced(crash, "Use the tensor itself", f"{output}.{name}", output) if name == "sequences" else None,
            "Pass `return_dict_in_generate=True` to `generate`, and `output_scores=True` for the scores",
            word=name,
        )
    found = no_attribute(crash.message)
    if not found or found.owner not in ("Tensor", "tuple") or found.name not in _OF_OUTPUTS:
        return None
    return crash.says(
        f"The model returned {kind_of(found.owner)}, and the code expects an output object with {quoted(found.name)}",
        "A transformers model returns a `ModelOutput`, unless `return_dict=False`. Your own `forward` does not.",
        "Use the returned value directly, or make `forward` return the whole output object (`return_dict=True`)",
        word=found.name,
    )


@rules.on("object has no attribute 'pooler_output'")
def no_pooler(crash: Crash) -> Finding | None:
    found, output = no_attribute(crash.message), crash.line.receiver("pooler_output")
    if not found or not found.owner.startswith("BaseModelOutput"):
        return None
    fix = edits.replaced(
        crash, "Take the first token's state", f"{output}.pooler_output", f"{output}.last_hidden_state[:, 0]"
    )
    return crash.says(
        "This model has no pooler, so its output has no `pooler_output`",
        "BERT and RoBERTa have that layer on top of the first token. DistilBERT, ELECTRA, DeBERTa and decoders do not.",
        fix if found.owner != "BaseModelOutputWithPast" else None,
        "Pool `last_hidden_state` yourself: its first token for an encoder, its last for a decoder, or the mean",
        word="pooler_output",
    )


@rules.on()
def dict_as_object(crash: Crash) -> Finding | None:
    _, name, mapping = asked(crash, "dict", "collections.OrderedDict", "collections.defaultdict")
    if not name:
        return None
    shown, old = either(mapping, "The value"), f"{mapping}.{name}"
    title = f"{shown} is a dict, which has no {quoted('.' + name)}"
    if name in ("eval", "train", "parameters", "state_dict", "load_state_dict") or "OrderedDict" in crash.message:
        cause = "If it came from `torch.load`, the file holds the weights (a `state_dict`), and not the model."
        return crash.says(title, cause, "Build the model, then call `model.load_state_dict` with this dict", word=name)
    if name in ("to", "cuda") and (call := crash.line.call(name)):
        moved = f"{{key: value{crash.line.text(call).removeprefix(mapping)} for key, value in {mapping}.items()}}"
        fix = edits.replaced(crash, "Move each value", crash.line.text(call), moved)
        return crash.says(title, "A plain dict cannot move the tensors that it holds.", fix, word=name)
    key = f'{mapping}["{name}"]'
    if name in _OF_TENSORS.split() or f"{old}(" in crash.code:
        pick = f"Pick the value that you mean by its key; {quoted(f'{mapping}.keys()')} lists them"
        typed = edits.replaced(crash, "Ask for its type this way", old, f"type({mapping})") if name == "type" else None
        return crash.says(title, "The line was written for one of its values, or another type.", typed, pick, word=name)
    fix = edits.replaced(crash, f"Write {quoted(key)}", old, key)
    return crash.says(title, "A dict's entries are read with brackets, and not with a dot.", fix, word=name)


@rules.on()
def not_a_tensor(crash: Crash) -> Finding | None:
    owner, name, value = asked(crash, "list", "tuple", "str", "numpy.ndarray", *_NUMBERS)
    if name not in _OF_TENSORS.split():
        return None
    shown = either(value, "The value")
    if owner in ("list", "str") and name in ("to", "cuda") and ".items()" in crash.code:
        cause = "The line moves every field of the batch, and this one holds text or other plain values."
        fix = f"Move only the values for which {quoted(f'torch.is_tensor({value})')} is true"
        return crash.says(f"One field of the batch is {kind_of(owner)}", cause, fix, word=name)
    cause, fix = {
        "list": (
            "It was never stacked into one. A tokenizer and a `Dataset` give lists unless they are asked for tensors.",
            'Convert it with `torch.tensor` or `torch.stack`, or use `return_tensors="pt"` or `set_format("torch")`',
        ),
        "tuple": (
            "The call that made it returns several values, or a line ends with a stray comma.",
            f"Unpack it, or take the element that you need, such as {quoted(value + '[0]')}",
        ),
        "str": (
            "Looping over a dict, or unpacking one, gives its keys. A batch may also hold text beside its tensors.",
            "Read the dict's values by key, and leave out the text fields",
        ),
        "numpy.ndarray": (
            "It is already on the CPU and has no gradient.",
            f"Drop {quoted('.' + name)}, or convert it with {quoted(f'torch.from_numpy({value})')}",
        ),
    }.get(
        owner,
        (
            "It is already a plain number: an earlier `.item()` made it one, or it is still its starting value.",
            "Keep the loss a tensor until after `backward()`" if name == "backward" else f"Drop {quoted('.' + name)}",
        ),
    )
    title = f"{shown} is {kind_of(owner)}, and {quoted('.' + name)} needs a tensor"
    return crash.says(title, cause, fix, word=name)


@rules.on("'bool' object has no attribute '{name}'")
def whole_comparison(crash: Crash, name: str) -> Finding | None:
    compared = re.search(rf"\(([^()]{{1,80}}) [=!]= ([^()]{{1,80}})\)\.{re.escape(name)}\b", crash.code)
    if not (crash.own and compared):
        return None
    left, right = quoted(compared[1]), quoted(compared[2])
    is_token = re.search(r"token|_id$", compared[2])
    return crash.says(
        f"Comparing {left} with {right} gave one boolean, and not a tensor",
        "That happens when one side is `None`, or when neither is a tensor."
        + " A tokenizer gives `None` for the id of a special token that it lacks." * bool(is_token),
        "Use the tokenizer that has this token, or add the token and resize the embeddings" if is_token else None,
        f"Check that {right} is set, and that {left} is a tensor and not a list",
        word=name,
    )


@rules.on()
def other_type(crash: Crash) -> Finding | None:
    owner, name, value = asked(crash, *PLAIN, "function", "method", "builtin_function_or_method")
    if not name or (crash.case.api and crash.case.api.spans):
        return None
    shown = either(value, "The value")
    title = f"{shown} is {kind_of(owner)}, which has no {quoted('.' + name)}"
    if owner not in PLAIN:
        cause = "It was not called, or a function of the same name hides the variable or the module that you mean."
        return crash.says(title, cause, f"Call it, as in {quoted(f'{value}().{name}')}, or rename it", word=name)
    if owner == "Tensor" and name in ("astype", "copy"):
        new = {"astype": "to", "copy": "clone"}[name]
        return crash.says(title, "That is NumPy's name.", f"Use {quoted('.' + new + '()')}", word=name)
    if crash.in_notebook and value and crash.code.startswith(f"{value} ="):
        cause = f"This line replaces {shown} with its own result, so it works only the first time that the cell runs."
        return crash.says(title, cause, "Give the result another name, and run the earlier cells again", word=name)
    if not value:
        return None
    homes = [kind_of(kind.__name__) for kind in (dict, list, str) if hasattr(kind, name)]
    is_call = crash.line.one(ast.Call, lambda node: crash.line.text(node.func) == f"{value}.{name}")
    expected = f"The line was written for {' or '.join(homes) if homes else 'another kind of object'}."
    return crash.says(
        title,
        f"{expected} An earlier line gave it another value, or arguments were passed in the wrong order.",
        f"Check where {either(value, 'it')} is last assigned" + (", or convert it first" if is_call and homes else ""),
        word=name,
        general=not homes,
    )


@rules.on("ArrayImpl' object has no attribute '{name}'", "Tracer' object has no attribute '{name}'")
def torch_method_in_jax(crash: Crash, name: str) -> Finding | None:
    if not crash.own or name not in _IN_JAX:
        return None
    title = f"{either(crash.line.receiver(name), 'The value')} is a JAX array, and {quoted('.' + name)} is torch's"
    return crash.says(title, "JAX uses NumPy's names.", f"Use `{_IN_JAX[name]}`", word=name)
