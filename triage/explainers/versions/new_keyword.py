"""A copied or patched `forward` that lacks a keyword which transformers has since begun to pass."""

from collections.abc import Iterator

from triage.answer import Finding, Fix
from triage.explainers.case import Case
from triage.explainers.versions import wording
from triage.quoting import quoted
from triage.releases.askers import callers_of
from triage.releases.history import history_of
from triage.releases.pin import pin_for
from triage.releases.signatures import call_in

# Models follow Llama's signatures, so its history dates a keyword for all of them.
_LLAMA = "transformers.models.llama.modeling_llama"
_PARTS = ("LlamaForCausalLM", "LlamaDecoderLayer", "LlamaAttention")
_CALLERS = ("transformers", "peft", "accelerate", "deepspeed", "torch")
_PASSED = ("cache_position", "position_embeddings", "num_logits_to_keep", "logits_to_keep", "padding_mask")


def explain(case: Case) -> Iterator[Finding]:
    call, installed = call_in(case.failure.message), case.installed
    if not call or call.keyword not in _PASSED or "forward" not in call.function or (case.api and case.api.explains):
        return
    caller = next((frame for frame in callers_of(case.failure) if frame.package != "torch"), None)
    index = installed.index("transformers")
    if index is None or (caller and caller.package not in _CALLERS) or (call.owner and index.homes(call.owner)):
        return
    histories = (history_of(f"{_LLAMA}.{part}.forward({call.keyword}=)", installed.cache_dir) for part in _PARTS)
    having = next((index.versions(history.present) for history in histories if history and history.present), ())
    ordered = index.versions(index.everything)
    older = index.bits_of(ordered[: ordered.index(having[0])]) if having else 0
    if not older or not (installed.around(index) or index.everything) & ~older:
        return
    cause = (
        f"transformers has passed `{call.keyword}` to a model's layers since {having[0]}. {quoted(call.callee)} is a "
        "copy or a patch of that code from before then, and does not take it."
    )
    edit = Fix(
        f"Add `{call.keyword}=None` to its parameters, or take a newer release of the project that defines it",
        cost="Later releases of transformers pass more, so another keyword may follow.",
    )
    pin = pin_for(index, older, installed)
    yield Finding(
        f"forward:{call.keyword}",
        f"{quoted(call.callee)} was written for an older transformers",
        cause,
        fixes=(edit, *([wording.pin_fix(pin)] if pin else [])),
        verification=wording.SOURCE_CHECKED,
    )
