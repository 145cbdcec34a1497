"""Which function an error about a call's arguments means. Before Python 3.10 the message does not name its class."""

import re

from triage.packages import providing
from triage.releases.history import History, history_of
from triage.releases.owners import Owners
from triage.report.model import Error

_CONFIGURED = re.compile(r"\b[A-Z]\w{0,40}(?:Trainer|Config|Arguments)\b")
_CALLED = re.compile(r"(?<![\w.])([\w.]++)\(")
_NAMED_WITHIN = 20_000
_MOST_CLASSES = 8
_ALIASES = {"np": "numpy", "F": "torch.nn.functional", "nn": "torch.nn", "dist": "torch.distributed"}
# What training code calls most. A long keyword that only one of them ever had is taken to be that one's.
_USUAL = """
    transformers.TrainingArguments transformers.Trainer transformers.BitsAndBytesConfig peft.LoraConfig peft.PeftModel
    trl.SFTTrainer trl.SFTConfig trl.DPOTrainer trl.DPOConfig trl.GRPOConfig trl.PPOConfig trl.PPOTrainer
    accelerate.Accelerator datasets.Dataset torch.utils.data.DataLoader huggingface_hub.HfApi
    sentence_transformers.SentenceTransformer vllm.EngineArgs vllm.SamplingParams transformers.PreTrainedModel
    transformers.PreTrainedTokenizerBase
"""


def callees(callee: str, error: Error, owners: Owners, keyword: str = "") -> list[str]:
    """In full. Without the class, the calling line has to tell, or else the rest of the report."""
    owner, _, function = callee.rpartition(".")
    function = "__init__" if function.strip("_") == "init" else function
    member = f"({keyword}=)" if keyword else ""
    if owner:
        classes = owners.of(owner, f".{function}{member}".removeprefix(".__init__")) if owner.isidentifier() else []
        return [f"{name}.{function}" for name in classes or ([] if error.frames else _mistyped(owner, owners))]
    if function == "__init__" and error.frames:
        names = (call.rpartition(".")[2] for call in _CALLED.findall(error.frames[-1].code)[:1])
        return [found for name in names if name[:1].isupper() for found in owners.of(name, member)]
    called = [name for frame in error.frames[-3:] for name in _CALLED.findall(frame.code)]
    for root, _, rest in (name.partition(".") for name in called if name.endswith(f".{function}")):
        if root in _ALIASES or providing(root):
            return [f"{_ALIASES.get(root, root)}.{rest}"]
    # A long name with underscores is unlikely to be somebody's method as well.
    is_long = function.strip("_").count("_") > (1 if error.frames or not keyword else 0)
    found = owners.of(function, member) if function in called or is_long else []
    return found or (_by_keyword(function, keyword, error, owners) if keyword else [])


def _mistyped(owner: str, owners: Owners) -> list[str]:
    """A usual class with a double letter typed once, in an error that was retold."""
    if f"{owner}." in owners.text or f"{owner}(" in owners.text:
        return []
    return [name for name in _USUAL.split() if re.sub(r"(.)\1", r"\1", name.rpartition(".")[2]) == owner]


def _by_keyword(function: str, keyword: str, error: Error, owners: Owners) -> list[str]:
    """Among the classes that the report imports or names, or else the usual ones, those that ever took the keyword."""
    is_long = "_" in keyword.strip("_")
    symbols = [*owners.imported(), *(_CONFIGURED.findall(owners.text[:_NAMED_WITHIN]) if is_long else ())]
    named = (name for symbol in list(dict.fromkeys(symbols))[:_MOST_CLASSES] for name in owners.of(symbol))
    is_called = not error.frames or re.search(rf"(?<!self)\.{re.escape(function)}\(", error.frames[-1].code)
    is_telling = is_long or "_" in function.strip("_")
    for classes in (named, _USUAL.split() if is_telling and is_called else ()):
        own = (name for name in dict.fromkeys(classes) if not _is_overridden(name, function))
        names = (name if function == "__init__" else f"{name}.{function}" for name in own)
        histories = {name: history_of(f"{name}({keyword}=)", owners.installed.cache_dir) for name in names}
        taking = [name for name, history in histories.items() if history and history.present]
        heirs = [name for name, history in histories.items() if history and _inherits(history)]
        if found := taking or (heirs if classes is named else []):
            return found
    return []


def _is_overridden(name: str, function: str) -> bool:
    """Projects write their own, so the method that refused the keyword is seldom the library's."""
    return function.startswith("forward") or (name.endswith("Trainer") and function not in ("__init__", "train"))


def _inherits(history: History) -> bool:
    return any(base.present for base, _ in history.inherited)
