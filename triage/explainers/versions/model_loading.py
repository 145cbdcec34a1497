"""A transformers that does not fit the model: an unknown option, a type that it now has, or older remote code."""

import re
from collections.abc import Iterator

from triage.answer import Finding, Fix
from triage.explainers.case import Case
from triage.explainers.versions import wording
from triage.quoting import quoted
from triage.releases.askers import REMOTE_CODE, asker_of, callers_of
from triage.releases.history import MODEL_TYPE_PREFIX, history_of
from triage.releases.pin import pin_for
from triage.report.parse import python_errors

_MODEL_CLASS = re.compile(r"(?:For[A-Z]\w+|Model)\.\W*_*init")
_CACHE = re.compile(r"past_key_value|kv_cache|layer_past")
_NO_TOKENIZER = re.compile(r"Tokenizer class (\w{1,40})Tokenizer does not exist")
_TAKEN = re.compile(r"'([\w-]{1,60})' is already used by a Transformers config")
_CONFIG_TAKEN = re.compile(r"\.(\w{1,60}Config)'>' is already used by a Transformers model")


def explain(case: Case) -> Iterator[Finding]:
    yield from _unknown_option(case)
    yield from _older_remote_code(case)
    yield from _respelled_tokenizer(case)
    for error in case.failure.errors:
        if (config := _CONFIG_TAKEN.search(error.message[:1000])) and (name := _model_type_of(config[1], case)):
            caller = asker_of(error, "register", "transformers")
            yield from _type_taken(name, caller.package if caller else None, case)
            return
        if taken := _TAKEN.search(error.message[:1000]):
            caller = asker_of(error, "register", "transformers")
            yield from _type_taken(taken[1], caller.package if caller else None, case)
            return


def _unknown_option(case: Case) -> Iterator[Finding]:
    """`from_pretrained` hands every keyword that it does not know to the model's constructor."""
    failure, installed = case.failure, case.installed
    call = python_errors.unexpected_keyword(failure.message)
    in_loader = bool(failure.frames) and "from_pretrained" in failure.frames[-1].function
    if not call or not (in_loader or (_MODEL_CLASS.search(call.callee) and not _by_own_line(case))):
        return
    history = history_of(f"transformers.PreTrainedModel.from_pretrained({call.keyword}=)", installed.cache_dir)
    if history is None or "init" not in call.callee:
        return
    if not history.present:
        yield from _moved_setting(call.callee.partition(".")[0], call.keyword, case)
        return
    index = history.index
    lacking = (installed.around(index) or index.everything) & ~history.present
    if not lacking or not (pin := pin_for(index, history.present, installed)):
        return
    cause = (
        f"`from_pretrained` takes `{call.keyword}` in {wording.spans(index, history.present)}. Other releases "
        "pass it on to the model's constructor, which refuses it."
    )
    fixes = [wording.pin_fix(pin)]
    if call.keyword == "dtype":
        fixes.append(Fix("Write `torch_dtype`, the name that your release knows"))
    elif not pin.upgrade:
        fixes.insert(0, Fix(f"Delete `{call.keyword}` from the call", cost="Whatever it did no longer happens."))
    title = f"{wording.opening(installed.label('transformers'))} does not know the option `{call.keyword}`"
    yield Finding(f"api:{history.name}", title, cause, fixes=tuple(fixes), verification=wording.SOURCE_CHECKED)


def _moved_setting(model: str, keyword: str, case: Case) -> Iterator[Finding]:
    """`from_pretrained` also takes whatever the model's config has as an attribute."""
    installed, config = case.installed, re.sub(r"(?:For[A-Z]\w+|Model)$", "Config", model)
    history = history_of(f"transformers.{config}.{keyword}", installed.cache_dir)
    if history is None or not (history.present and history.removed):
        return
    index = history.index
    pin = pin_for(index, history.present, installed, fails=history.lacking)
    if pin is None or not (installed.around(index) or index.everything) & history.lacking:
        return
    cause = (
        f"`from_pretrained` hands `{keyword}` to `{config}`, which has it in {wording.spans(index, history.present)}. "
        "Later releases pass it on to the model's constructor, which refuses it."
    )
    edit = Fix(f"Delete `{keyword}` from the call, and set it on `model.config.get_text_config()` afterwards")
    title = f"{wording.opening(installed.label('transformers'))} is too new for the option `{keyword}`"
    fixes = (edit, wording.pin_fix(pin))
    yield Finding(f"api:{history.name}", title, cause, fixes=fixes, verification=wording.SOURCE_CHECKED)


def _respelled_tokenizer(case: Case) -> Iterator[Finding]:
    """Checkpoints that were converted before a model's release may spell its class with other capitals."""
    found, index = _NO_TOKENIZER.search(case.failure.message[:1000]), case.installed.index("transformers")
    meant = f"{found[1].capitalize()}Tokenizer" if found else ""
    if not (found and index and index.homes(meant)) or index.homes(f"{found[1]}Tokenizer"):
        return
    cause = f"Its `tokenizer_config.json` names `{found[1]}Tokenizer`, and every release spells that `{meant}`."
    fix = Fix(f"Set `tokenizer_class` to `{meant}` in that file, or load with `{meant}.from_pretrained`")
    yield Finding("model:tokenizer-spelling", "The checkpoint misspells its tokenizer's class", cause, fixes=(fix,))


def _by_own_line(case: Case) -> bool:
    last = case.failure.frames[-1] if case.failure.frames else None
    return bool(last and last.package is None and "from_pretrained" not in last.code)


def _model_type_of(config: str, case: Case) -> str:
    """transformers names a model's folder after its type."""
    index = case.installed.index("transformers")
    paths = (path.split("/") for path in (index.homes(config) if index else ()))
    return next((parts[2] for parts in paths if parts[-1].startswith("configuration_") and len(parts) == 4), "")


def _type_taken(name: str, caller: str | None, case: Case) -> Iterator[Finding]:
    installed = case.installed
    history = history_of(MODEL_TYPE_PREFIX + name, installed.cache_dir)
    if history is None or not history.present:
        return
    index = history.index
    who = wording.library(caller, installed) if caller else "the code that you run"
    cause = (
        f"{wording.opening(who)} registers its own model type {quoted(name)}. It is built into "
        f"{wording.spans(index, history.present)}, and a name can be registered only once."
    )
    forward = wording.upgrade_fix(caller) if caller else Fix("Pass `exist_ok=True` to each `register` call")
    pin = pin_for(index, history.absent, installed, fails=history.present, keep=caller or "")
    fixes = (forward, *([wording.pin_fix(pin)] if pin else []))
    title = f"{wording.opening(installed.label('transformers'))} is too new for {who}"
    yield Finding(f"model:taken:{name}", title, cause, fixes=fixes, verification=wording.SOURCE_CHECKED)


def _older_remote_code(case: Case) -> Iterator[Finding]:
    failure = case.failure
    if not any(frame.package == REMOTE_CODE for frame in failure.frames) or (case.api and case.api.spans):
        return
    last = next(iter(callers_of(failure)), failure.frames[-1])
    missing = python_errors.no_attribute(failure.message)
    is_shape = failure.type in ("AttributeError", "TypeError", "IndexError") or "to unpack" in failure.message
    if last.package == REMOTE_CODE and is_shape and _CACHE.search(last.code):
        cause = "It reads the cache of keys and values as tuples, and `generate` now passes a `Cache` object."
    elif last.package == "transformers" and missing and missing.name in last.code and _is_remote(missing.owner, case):
        cause = f"transformers now reads {quoted(missing.name)} from {quoted(missing.owner)}, which does not define it."
    else:
        return
    pin = Fix("Pin transformers to the `transformers_version` in the model's `config.json`", workaround=True)
    title = "The model's remote code was written for an older transformers"
    yield Finding("model:remote-code", title, cause, fixes=(wording.WITHOUT_REMOTE_CODE, pin))


def _is_remote(owner: str, case: Case) -> bool:
    index = case.installed.index("transformers")
    return bool(index and re.search(r"(?:Config|Model|For[A-Z]\w+)$", owner) and not index.homes(owner))
