"""Known mistakes in loading, extending and calling a model that the source alone shows."""

import ast
import re
from collections.abc import Iterator

from triage.check.changes import change_of
from triage.check.problem import Problem, Severity
from triage.check.rules import subclasses
from triage.check.rules.calls import Calls, CallSite
from triage.check.scan import Advice
from triage.check.signatures import TOKENIZER, typed
from triage.releases.migrations.arguments import MODELS
from triage.rewrite import Insert, Keyword, Replace
from triage.rewrite.names import assigned, resolve
from triage.rewrite.patterns import matches
from triage.rewrite.slots import literal

# Naming the end-of-text token, or padding with one that is there, adds nothing.
_NEW_TOKENS = re.compile(r"add_tokens|(?:additional|extra)_special_tokens|'pad_token': '\W+pad", re.IGNORECASE)


def check(calls: Calls) -> Iterator[Problem]:
    loaders = calls.to(MODELS)
    for call in loaders:
        yield from _flash_attention(call)
        yield from _adapter_folder(call)
        yield from _model_type(call)
    for call in calls.named("generate"):
        yield from _zero_temperature(call)
        yield from _encoding(call)
    for call in calls.named("half", "float"):
        yield from _quantized_cast(call)
    yield from _added_tokens(calls, loaders)
    yield from subclasses.check(calls.scan, calls.module)


def _flash_attention(call: CallSite) -> list[Problem]:
    libraries, name = call.scan.libraries, "attn_implementation"
    if call.value(name) != "flash_attention_2":
        return []
    rewrite = Keyword(call=call.names[0], name=name, value='"sdpa"')
    advice = Advice("Use torch's own attention", call.here(rewrite), "Don't do this with `packing` or `padding_free`.")
    if call.code("torch_dtype", "dtype") in ("torch.float32", '"float32"'):
        cause = "It has only float16 and bfloat16 kernels."
        return call.report("flash-attn-float32", name, "FlashAttention can't run in float32", cause, advice)
    is_missing = libraries.paths and not {"flash-attn", "kernels"} & {*libraries.versions}
    if is_missing and "flash-attn" not in call.module.document.text:
        cause = "The environment that is being checked does not have `flash-attn`."
        return call.report("flash-attn-not-installed", name, "FlashAttention is not installed", cause, advice)
    return []


def _adapter_folder(call: CallSite) -> list[Problem]:
    project = call.scan.project
    folder = literal(assigned(call.module, call.node.args[0])) if call.node.args else None
    if not isinstance(folder, str) or call.names[0].startswith("peft.") or "peft" in call.scan.libraries.versions:
        return []
    adapter, whole = (project.find(f"{folder}/{name}.json", call.module.path) for name in ("adapter_config", "config"))
    if not adapter or whole or not call.scan.libraries.paths:
        return []
    cause = "It has `adapter_config.json` and no `config.json`, and peft is not there to load it."
    advice = Advice("Install peft, and load it with `AutoPeftModel`", requirements=("peft",))
    return call.report("adapter-dir-as-model", "from_pretrained", "This folder holds only an adapter", cause, advice)


def _model_type(call: CallSite) -> list[Problem]:
    """For a checkpoint whose `config.json` is in the project."""
    project, libraries = call.scan.project, call.scan.libraries
    folder = literal(assigned(call.module, call.node.args[0])) if call.node.args else None
    config = (
        project.config(project.find(f"{folder}/config.json", call.module.path) or "")
        if isinstance(folder, str)
        else None
    )
    kind = (
        config.tree.get("model_type")
        if config and not config.tree.get("auto_map") and ".Auto" in call.names[0]
        else None
    )
    change = change_of(libraries, f"model_type={kind.value}") if kind else None
    if not change or not change.added_in or not change.history or change.history.present & change.among:
        return []
    requirement = f"transformers>={change.added_in}"
    title, advice = (
        "transformers does not know this model's type",
        Advice(f"Upgrade to `{requirement}`", requirements=(requirement,)),
    )
    return call.report("model-type-unknown", "model_type", title, change.sentence(libraries), advice, "error")


def _zero_temperature(call: CallSite) -> list[Problem]:
    temperature = call.value("temperature")
    if temperature is False or temperature != 0 or call.value("do_sample") is not True:
        return []
    rewrites = (
        Keyword(call="*.generate", name="do_sample", value="False"),
        Keyword(call="*.generate", name="temperature", remove=True),
    )
    advice = Advice("Ask for greedy decoding", call.here(*rewrites), "`top_p` and `top_k` are then ignored.")
    cause, is_known = "Sampling divides the scores by the temperature.", call.names[0].startswith("transformers.")
    return call.report(
        "temperature-zero-sampling",
        "temperature",
        "Sampling needs a temperature above 0",
        cause,
        advice,
        "error" if is_known else "warning",
    )


def _encoding(call: CallSite) -> list[Problem]:
    first = call.node.args[0] if call.node.args else None
    ref = resolve(call.scan.project, call.module, first) if isinstance(first, ast.Name) else None
    made = typed(ref.name).removeprefix(f"{TOKENIZER}()").removesuffix(".to()") if ref and not ref.module else ""
    if first is None or made not in ("()", ".apply_chat_template()"):
        return []
    source = call.module.source(assigned(call.module, first))
    is_chat = made != "()"
    if is_chat and (
        not call.scan.libraries.at_least("transformers 5.0")
        or "return_dict" in source
        or "return_tensors" not in source
    ):
        return []
    name = call.module.source(first)
    unpack = Replace(old=f"$x.generate({name}, ...)", new=f"$x.generate(**{name}, ...)")
    keep = Keyword(call="*.apply_chat_template", name="return_dict", value="False", applicability="safe")
    maker = assigned(call.module, first)
    if is_chat and isinstance(maker, ast.Call):
        advice = Advice("Ask for the ids alone, as before", CallSite(call.scan, call.module, maker).here(keep))
    else:
        advice = Advice("Unpack it, which passes the attention mask too", call.here(unpack))
    cause = (
        "Since transformers 5.0, `apply_chat_template` returns a dictionary."
        if is_chat
        else "A tokenizer returns a dictionary."
    )
    severity: Severity = "error" if call.names[0].startswith("transformers.") else "warning"
    return call.report(
        "encoding-passed-to-generate", name, "`generate` needs ids, not an encoding", cause, advice, severity
    )


def _quantized_cast(call: CallSite) -> list[Problem]:
    made = assigned(call.module, call.node.func.value) if isinstance(call.node.func, ast.Attribute) else None
    loader = CallSite(call.scan, call.module, made) if isinstance(made, ast.Call) else None
    if not loader or not matches(MODELS, loader.names):
        return []
    holders = filter(None, (loader, loader.made("quantization_config")))
    if not any(item.value(name) is True for item in holders for name in ("load_in_4bit", "load_in_8bit")):
        return []
    cause, advice = "Its weights are packed integers.", Advice("Choose the dtype when loading, and remove this call")
    return call.report(
        "quantized-model-cast", call.names[-1].rpartition(".")[2], "A quantized model can't be cast", cause, advice
    )


def _added_tokens(calls: Calls, loaders: list[CallSite]) -> list[Problem]:
    """Only a warning: the tokens may be in the vocabulary already, and the table may have spare rows."""
    adding = [
        call for call in calls.named("add_tokens", "add_special_tokens") if call.names[0].startswith("transformers.")
    ]
    if not adding or not loaders or "resize" in calls.module.code or "setup_chat_format" in calls.module.code:
        return []
    last = max(adding, key=lambda call: call.node.lineno)
    if not _NEW_TOKENS.search(ast.unparse(last.node)):
        return []
    code = "$model.resize_token_embeddings(len($receiver))"
    rewrite = Insert(after=last.names[0], code=code, names={"model": MODELS})
    advice = Advice("Resize the embeddings", last.here(rewrite), "The new rows are untrained.")
    cause = "A new token's id lies outside the model's embedding table."
    return last.report(
        "embeddings-not-resized",
        last.names[0].rpartition(".")[2],
        "Tokens are added, but the model is not resized",
        cause,
        advice,
    )
