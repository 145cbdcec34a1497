"""Evidence that a crash lies in unsloth's own work, also when the frames that would show it are hidden or left out."""

import re

from triage.explainers.case import Case
from triage.quoting import quoted
from triage.releases.askers import callers_of
from triage.releases.signatures import call_in
from triage.report import Failure, Frame
from triage.report.parse import python_errors

PACKAGES = ("unsloth", "unsloth-zoo")
# `unsloth/NAME` alone is a model on the Hub, which any program may load.
_IN_USE = re.compile(
    r"(?i:(?<![/\w])unsloth(?![\w-]*/[A-Za-z])(?!ai)|unsloth_(?:zoo|compiled)|-packages[\\/]unsloth)"
    r"|\bFast(?:Language|Vision)?Model\b|Unsloth[A-Z]"
)
_OWN_NAME = re.compile(r"(?i:unsloth)|_fast_forward|^fast_\w+_inference")
# State that unsloth keeps on objects of transformers and peft.
_ATTACHED = re.compile(
    r"_flag_for_generation|_(?:unwrapped_)?old_generate|_saved_temp_tokenizer|_has_no_labels|_gradient_checkpointing_"
    r"(?:boundaries|use_reentrant)|_offloaded_gradient_checkpointing|extra_ignored_labels|current_rope_size"
    r"|paged_attention(?:_[KV])?|temp_(?:QA|KV|O)|RH_Q|(?:GA|SWA)_mask|multi_gpu_\w+_cached|_ollama_modelfile"
)
# An issue's title may leave the owner out, and `del` gives only the name.
_BARE_ATTRIBUTE = re.compile(r"(?:has no attribute '|^(?=_\w+$))(\w{1,80})")
_GENERATED_FUNCTION = re.compile(r"[A-Z]\w+_forward")
# What a training notebook defines or imports, and so loses when a cell is skipped.
_NOTEBOOK_NAME = re.compile(
    r"\w*(?:model|tokenizer|processor|dataset|data|trainer|prompt|template|args|config|arguments|streamer|token|path)s?"
    r"|messages|inputs|outputs|text|torch|os|np|pd|re|json|dtype|device|max_seq_length|load_in_4bit|lora_rank|unsloth"
    r"|is_bf\w+_supported|SamplingParams|\w*Collator\w*|standardize_\w+|train_on_\w+|formatting_\w+|PatchFastRL",
    re.IGNORECASE,
)
# What follows a name in the error itself, or in a list of versions.
_NOT_A_USE = r"[\"'`\u2019]? (?:is not|referenced|where it)|(?:==|:? {1,80})\d++\.\d"
_LOADING = re.compile(r"\bFast\w{0,12}Model\.(?:from_pretrained|get_peft_model|for_inference|for_training)\(")
_PLAIN_LOADING = re.compile(r"(?:For[A-Z]\w{1,40}|AutoModel|PeftModel)\.from_pretrained\(")
_ENTERING = re.compile(rf"{_LOADING.pattern}|Trainer\(|\.train\(|\.generate\(|\.(?:save_pretrained|push_to_hub)_\w+\(")
_PLAIN_VALUES = ("NoneType", "str", "list", "dict", "tuple", "int", "float", "bool", "function")
_OF_A_MATCH = ("group", "span", "start", "end")
# These read the reporter's rows, templates and collators.
_GIVEN_DATA = re.compile(r"/(?:dataset_utils|vision_utils|chat_templates|dataprep/\w+)\.py$")
_REPLACED = re.compile(r"_get_per_token_logps\w*|grpo_\w+|\w*(?:_fast_|unsloth)\w+")
_EXPORTS = re.compile(r"unsloth/save\.py|unsloth_zoo/(?:saving_utils|llama_cpp)\.py")
_CALLED_BY_USERS = re.compile(r"from_pretrained|get_peft_model|__init__|forward|generate|save_|push_to_")
# GRPO's trainer makes the batches that these are given, so no dataset or collator shapes them.
_GRPO_LOSS = re.compile(r"compute_loss|grpo_\w+|accumulate_chunk|_get_per_token_logps\w*|chunked_\w+")
_MISFIT = re.compile(
    r"size of tensor|[Ss]izes? (?:of tensors|does not)|broadcast|values to unpack|indices must be|must be Tensor"
    r"|same reduction dim|shapes cannot be multiplied|is invalid for input|not subscriptable"
)


def is_in_use(case: Case) -> bool:
    return any(map(is_unsloths, case.failure.frames)) or bool(_IN_USE.search(case.report.text))


def is_unsloths(frame: Frame) -> bool:
    return frame.package in PACKAGES or "unsloth_compiled_cache" in frame.path


def is_given_a_plain_model(case: Case) -> bool:
    missing, text = python_errors.no_attribute(case.failure.message), case.report.text
    if not (missing and missing.name == "max_seq_length" and is_in_use(case)):
        return False
    return bool(_PLAIN_LOADING.search(text)) and not re.search(r"\bFast\w{0,12}Model\.from_pretrained\(", text)


def own_name(case: Case) -> str:
    """A sentence, if the missing name is one that only unsloth's code asks for."""
    failure = case.failure
    missing = python_errors.no_attribute(failure.message)
    bare = _BARE_ATTRIBUTE.search(failure.message[:300])
    name = missing.name if missing else bare[1] if bare else ""
    if not name or _is_spelled_by_reporter(name, failure):
        return ""
    if _ATTACHED.fullmatch(name):
        return f"{quoted(name)} is state that unsloth itself keeps on the model, and it was not where unsloth looked."
    owner = missing.owner if missing else ""
    is_generated = _GENERATED_FUNCTION.fullmatch(name) and is_in_use(case)
    if is_generated or owner.startswith(("unsloth_compiled", "Unsloth", "_Unsloth")) or _OWN_NAME.search(name):
        return f"unsloth's own code reads {quoted(name)}, which it did not create."
    return ""


def unseen_line(case: Case) -> str:
    """A sentence, if a name is undefined in a line that the report does not show, and that is not the reporter's."""
    failure, text = case.failure, case.report.text
    undefined = python_errors.undefined(failure.message)
    last = failure.frames[-1] if failure.frames else None
    if not undefined or not is_in_use(case) or (last and not (last.is_own and _ENTERING.search(last.code))):
        return ""
    name = undefined.name
    uses = re.search(rf"\b{re.escape(name)}\b(?!{_NOT_A_USE})", text)
    if _NOTEBOOK_NAME.fullmatch(name) or uses or not (last or case.report.title):
        return ""
    return f"Your code does not use {quoted(name)}. The line that does is one that unsloth ships or generates."


def own_line(case: Case) -> str:
    """A sentence, if unsloth's line misreads an object or a function of another library."""
    failure, text = case.failure, case.report.text
    site = next((frame for frame in callers_of(failure) if frame.package != "torch"), None)
    missing, call = python_errors.no_attribute(failure.message), call_in(failure.message)
    if site is None:
        if call and _REPLACED.fullmatch(call.function) and is_in_use(case) and "def " + call.function not in text:
            return f"unsloth replaces {quoted(call.function)}, and its version takes other arguments than it is given."
        return ""
    if _GIVEN_DATA.search(site.module):
        return ""
    if is_unsloths(site) and "getsource" in site.code and failure.type in ("OSError", "TokenError"):
        return "unsloth could not read the source of a function, which it may have patched once already."
    if _EXPORTS.fullmatch(site.module) and failure.type in ("KeyError", "IndexError"):
        return f"unsloth's {quoted(site.function)} looked up something that it expects of every model that it exports."
    if site.is_own:
        # Colab folds the frames between the first and the last.
        is_hidden = missing and _LOADING.search(site.code) and not _is_spelled_by_reporter(missing.name, failure)
        if missing and is_hidden and missing.kind == "instance" and missing.owner not in _PLAIN_VALUES:
            return f"While unsloth set the model up, it asked {quoted(missing.owner)} for {quoted(missing.name)}."
    elif is_unsloths(site) and missing and (missing.name in site.code or not site.code):
        if missing.owner == "NoneType" and missing.name in _OF_A_MATCH:
            return "unsloth searched the source of another library for a passage that your release does not have."
        if missing.owner not in _PLAIN_VALUES or (missing.owner == "tuple" and "forward" in site.function):
            return f"unsloth's {quoted(site.function)} reads {quoted(missing.name)} from {quoted(missing.owner)}."
    elif is_unsloths(site) and call and not _CALLED_BY_USERS.search(call.function) and "**" not in site.code:
        return f"unsloth's {quoted(site.function)} calls {quoted(call.callee)} with arguments that do not fit it."
    return ""


def own_loss(case: Case) -> str:
    """A sentence, if the values that unsloth's GRPO trainer made do not fit its own loss."""
    frames = [frame for error in case.failure.errors for frame in error.frames if frame.package != "torch"]
    site = next((frame for frame in reversed(frames) if frame.package != "python"), None)
    is_loss = site and re.search(r"UnslothGRPOTrainer|rl_replacements", site.path) and _GRPO_LOSS.search(site.function)
    if not (is_loss and _MISFIT.search(case.failure.message[:2000])):
        return ""
    return (
        "unsloth replaces GRPO's loss, and the values that its own trainer made do not fit it. A prompt and completion "
        "that together exceed `max_seq_length` can cause that too."
    )


def _is_spelled_by_reporter(name: str, failure: Failure) -> bool:
    frame = failure.own_frame
    return bool(frame and re.search(rf"\b{re.escape(name)}\b", frame.code))
