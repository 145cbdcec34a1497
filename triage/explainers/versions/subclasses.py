"""A subclass or a copy of a transformers class lacks an attribute that the original has gained or lost."""

import re
from collections.abc import Iterator

from triage.answer import Finding
from triage.explainers.case import Case
from triage.explainers.versions.boundary import crossed
from triage.quoting import quoted
from triage.releases.askers import REMOTE_CODE, callers_of
from triage.releases.history import History, history_of
from triage.releases.index import PackageIndex
from triage.releases.names import public_name
from triage.report.parse import python_errors

_FAMILY = re.compile(r"Llama|Mistral|Mixtral|Qwen[23]|Gemma[23]?|Phi3?|GPT2|GPTNeoX|Bert|Roberta|T5|CLIP|Whisper")
_PART = re.compile(r"(?:Model|Attention|DecoderLayer|RotaryEmbedding)(?=2?$)")
# Another part of a larger model, or a wrapper, does not extend the text model.
_NO_SUBCLASS = re.compile(r"Vision|Visual|Audio|V[Ll]|Omni|Peft|Lora|PreTrained|Pretrained|Reward|Wrap|For[A-Z]")


def explain(case: Case) -> Iterator[Finding]:
    missing, index = python_errors.no_attribute(case.failure.message), case.installed.index("transformers")
    if not (missing and index) or missing.kind != "instance" or (case.api and case.api.explains):
        return
    base = _base(missing.owner, index)
    history = history_of(f"{base}.{missing.name}", case.settings.cache_dir) if base else None
    if not (history and history.present and history.lacking) or len(history.spans) > 1:
        return
    callers = [frame for frame in callers_of(case.failure) if frame.package != "torch"]
    asker = callers[0].package if callers else None
    if asker in ("vllm", "sglang"):  # Their models have the same names, and extend nothing of transformers.
        return
    owner, name, original = quoted(missing.owner), quoted(missing.name), quoted(base.rpartition(".")[2])
    if history.removed and asker != "transformers" and not _may_predate(history, case):
        version = _release_after(history)
        cause = f"transformers {version} removed {name} from {original}. {owner} builds on that, and still reads it."
        edit = f"Set {name} in the constructor of {owner}, as {original} did"
    elif (asker == "transformers" or not (callers or history.removed)) and _is_set_by_constructor(history):
        version = history.spans[0][0]
        cause = (
            f"Since transformers {version} {original} sets {name} in its constructor and reads it later. {owner} "
            "seems to inherit that code, with a constructor that was copied from an earlier release."
        )
        edit = f"Update the project that defines {owner}, or set {name} there as {original} does"
    else:
        return
    asker = asker if asker == REMOTE_CODE else None
    yield from filter(
        None, [crossed(case, "subclass", "transformers", version, cause, too_old=False, edit=edit, asker=asker)]
    )


def _base(owner: str, index: PackageIndex) -> str:
    """`LlamaBiModel` and `AcmeLlamaModel` both extend `LlamaModel`."""
    family, part = _FAMILY.search(owner), _PART.search(owner)
    if not (family and part) or _NO_SUBCLASS.search(owner) or index.homes(owner):
        return ""
    return public_name(index, family[0] + part[0], index.everything) or ""


def _is_set_by_constructor(history: History) -> bool:
    """A method would be inherited, and a name that every model gained is read before any constructor sets it."""
    owner = history.name.split(".")[-2]
    return all(item.kind == "value" and item.symbol.startswith(f"{owner}.") for item in history.definitions)


def _may_predate(history: History, case: Case) -> bool:
    """An attribute that came and went is missing from the earlier releases too."""
    index = history.index
    ordered = index.versions(index.everything)
    earlier = index.bits_of(ordered[: ordered.index(history.spans[0][0])])
    return bool(earlier & history.lacking & (case.installed.around(index) or index.everything))


def _release_after(history: History) -> str:
    ordered = history.index.versions(history.index.everything)
    return ordered[ordered.index(history.spans[-1][1]) + 1]
