"""A keyword that no release of a library's class has taken. Code that worked for its authors ran on a changed copy."""

import difflib
import re
from collections.abc import Iterator

from triage.answer import Finding, Fix
from triage.explainers.case import Case
from triage.explainers.versions import wording
from triage.quoting import quoted
from triage.releases.callees import callees
from triage.releases.history import History, history_of
from triage.releases.owners import Owners
from triage.releases.signatures import call_in, parameters

_FORKED = ("transformers", "trl", "peft", "diffusers", "timm", "vllm")
# A model gets whatever `from_pretrained` does not know, and projects subclass `TrainingArguments` under that name.
_CONFIGURABLE = re.compile(r"(?:Trainer|Config|Args|Params)$")
# A keyword of one of these was given to the wrong class, which needs no fork.
_NEIGHBOURS = """
    transformers.TrainingArguments transformers.Seq2SeqTrainingArguments transformers.Trainer
    transformers.BitsAndBytesConfig peft.LoraConfig trl.SFTConfig trl.SFTTrainer trl.DPOConfig trl.DPOTrainer
    trl.GRPOConfig trl.PPOConfig trl.PPOTrainer vllm.EngineArgs vllm.SamplingParams
"""


def explain(case: Case) -> Iterator[Finding]:
    failure, text = case.failure, case.report.text
    call = call_in(failure.message)
    if not (case.report.title and call and call.keyword and call.owner) or call.function != "__init__" or case.api:
        return
    if not _CONFIGURABLE.search(call.owner) or "_" not in call.keyword:
        return
    site = failure.frames[-1] if failure.frames else None
    if (site and not site.is_own) or f"class {call.owner}" in text or "nsloth" in text or _wrote_it(call.keyword, text):
        return
    names = callees(call.callee, failure, Owners(failure, text, case.installed), call.keyword)
    history = history_of(f"{names[0]}({call.keyword}=)", case.settings.cache_dir) if len(names) == 1 else None
    if not history or history.index.package not in _FORKED or not _never_took(history):
        return
    if _is_a_slip(call.keyword, history, case):
        return
    package, index = history.index.package, history.index
    cause = (
        f"No release from {index.oldest.version} to {index.newest.version} takes {quoted(call.keyword)} there. "
        f"The code was written for a fork of {package}, or for a modified copy that its project ships."
    )
    fixes = (
        Fix(f"If the project has its own `{package}` folder, uninstall {package} and put that copy on the path"),
        Fix(f"Otherwise install the fork or the commit of {package} that the project's instructions name"),
    )
    title = f"No published {package} has {quoted(f'{call.owner}({call.keyword}=)')}"
    yield Finding(f"fork:{package}", title, cause, fixes=fixes, verification=wording.SOURCE_CHECKED, general=True)


def _wrote_it(keyword: str, text: str) -> bool:
    """A keyword in the reporter's own listing is as likely to be made up."""
    return any(f"{keyword}=" in block.replace(" =", "=") and "Error" not in block for block in text.split("```")[1::2])


def _never_took(history: History) -> bool:
    bases = [base for base, _ in history.inherited]
    return not history.present and bool(history.absent or bases) and all(map(_never_took, bases))


def _is_a_slip(keyword: str, history: History, case: Case) -> bool:
    known = {name for function in history.definitions if function.kind == "def" for name in parameters(function)}
    owner = history.name.partition("(")[0].removesuffix(".__init__")
    symbol = owner.rpartition(".")[2]
    files = filter(None, map(history.index.file, history.index.homes(symbol)))
    known |= {name.partition(".")[2] for file in files for name in file.facts if name.startswith(f"{symbol}.")}
    neighbours = (*_NEIGHBOURS.split(), owner.replace("Trainer", "Config"))
    spellings = (*(f"{name}({keyword}=)" for name in neighbours), f"transformers.GenerationConfig.{keyword}")
    histories = (history_of(name, case.settings.cache_dir) for name in spellings)
    return bool(difflib.get_close_matches(keyword, known, 1, 0.85)) or any(item and item.present for item in histories)
