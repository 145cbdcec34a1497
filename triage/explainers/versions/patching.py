"""unsloth copies functions out of transformers and trl, edits their text and runs it. That breaks when they change."""

import re
from collections.abc import Iterator
from dataclasses import replace

from triage.answer import Finding, Fix
from triage.explainers.case import Case
from triage.explainers.versions import unsloth_faults, wording
from triage.explainers.versions.unsloth_faults import PACKAGES
from triage.report import Failure, Frame

# What a mistake in the code raises, as opposed to one in the data or the hardware.
_NEVER_THE_DATA = ("NameError", "UnboundLocalError", "SyntaxError", "IndentationError")
_AT_IMPORT = (
    *_NEVER_THE_DATA,
    "AttributeError",
    "TypeError",
    "IndexError",
    "KeyError",
    "ValueError",
    "RecursionError",
    "TokenError",
)
_PATCHER = re.compile(r"unsloth_zoo/(?:compiler|temporary_patches/\w+)\.py|unsloth/models/rl(?:_replacements)?\.py")
_GAVE_UP = re.compile(
    r"Unsloth: Failed to (?:patch|create dynamic)|Error patching \w+Trainer"
    r"|Direct module loading failed|Unsloth\w+Trainer\.py|Unsloth: Unsuccessfully patched|Unsloth: Failed to find `"
)
_OWN_CHECK = re.compile(
    r"Unsloth: (?:.{0,300}(?:[Ff]ile a (?:bug )?report|[Rr]eport this|make a Github issue)"
    r"|Could not find an embedding module|Failed to make (?:in|out)put require|Critical error since some weights"
    r"|Saving LoRA finetune failed since|Extracted keys = )"
    r"|^Model merge failed with error: (?!.*(?:space|memory|denied))"
)
_IMPORTING = re.compile(r"^-+> *\d+ +(?:from|import) unsloth", re.MULTILINE)
_UNSUPPORTED = re.compile(
    r"Unsloth: \S++ (?:is )?not (?:supported yet|yet implemented)|not supported in your current Unsloth"
)
_WHY = (
    "unsloth and unsloth-zoo edit the source of transformers and trl as they load, so a release works only with the "
    "releases of the others from its own time."
)


def explain(case: Case) -> Iterator[Finding]:
    failure = case.failure
    if _UNSUPPORTED.search(failure.message[:1000]):
        cause = (
            "Each release knows a fixed list of models. unsloth says the same when it cannot read a model's config, so "
            "if the model is not new, check its name, your access to it, and the cached copy."
        )
        title = f"{wording.opening(case.installed.label('unsloth'))} could not recognise this model"
        yield Finding("unsloth:model", title, cause, fixes=(wording.upgrade_fix("unsloth"),), general=True)
    elif unsloth_faults.is_given_a_plain_model(case):
        cause = "unsloth sets `max_seq_length` on the models that it loads. This one came from transformers or peft."
        fix = Fix("Load the model with `FastLanguageModel.from_pretrained`, or use peft's own `get_peft_model`")
        yield Finding("unsloth:plain-model", "unsloth was given a model that it did not load", cause, fixes=(fix,))
    elif _OWN_CHECK.search(failure.message[:1000]) and not _GAVE_UP.search(failure.message[:1000]):
        cause = "The check that failed is on unsloth's own work, and not on your data or settings."
        title = f"This is a bug in {case.installed.label('unsloth')}"
        yield Finding("unsloth:bug", title, cause, fixes=(wording.upgrade_fix("unsloth"),), general=True)
    elif "nsloth" in case.report.text and (where := _where(failure, case.report.text)):
        title = "unsloth could not patch the installed libraries"
        yield Finding("unsloth:patching", title, f"The crash is {where}. {_WHY}", fixes=_fixes(), general=True)
    elif reason := unsloth_faults.unseen_line(case):
        # Specific, since the general advice on an undefined name is to define it.
        yield Finding("unsloth:own-code", _own_title(case), f"{reason} {_WHY}", fixes=_fixes())
    elif not (case.api and case.api.explains) and (
        reason := unsloth_faults.own_name(case) or unsloth_faults.own_line(case) or unsloth_faults.own_loss(case)
    ):
        yield Finding("unsloth:own-code", _own_title(case), f"{reason} {_WHY}", fixes=_fixes(), general=True)


def _own_title(case: Case) -> str:
    return f"This is a bug in {case.installed.label('unsloth')}, or it does not suit the libraries that it patches"


def _fixes() -> tuple[Fix, ...]:
    upgrade = wording.upgrade_fix("unsloth")
    steps = f"{upgrade.steps}\nrm -rf unsloth_compiled_cache"
    return (
        replace(upgrade, title=f"{upgrade.title}, delete the generated code and restart Python", steps=steps),
        Fix("If the newest release fails too, use the transformers and trl that unsloth's own notebooks pin"),
    )


def _where(failure: Failure, text: str) -> str:
    frames = [frame for frame in failure.frames if frame.package != "python"]
    last = frames[-1] if frames else None
    types = {error.type for error in failure.errors}
    is_syntax = failure.type == "SyntaxError" and re.search(r"Unsloth\w+Trainer\.py|unsloth_compiled_cache", text)
    if is_syntax or _GAVE_UP.search(failure.message[:1000]):
        return "in code that unsloth generated"
    if last is None:
        return ""
    if _is_generated(last, frames):
        calls = failure.type == "TypeError" and "argument" in failure.message
        lacks = failure.type == "AttributeError" and not re.match(r"'(?:NoneType|str|list|dict)'", failure.message)
        return "in code that unsloth generated" if calls or lacks or types & {*_NEVER_THE_DATA} else ""
    if last.package not in PACKAGES or not types & {*_AT_IMPORT}:
        return ""
    if _IMPORTING.search(text) or any(re.match(r"(?:from|import) unsloth", frame.code) for frame in frames):
        return "inside `import unsloth`, before any of your code ran"
    return "in unsloth's patching code" if _PATCHER.fullmatch(last.module) and "patch" in last.function else ""


def _is_generated(last: Frame, frames: list[Frame]) -> bool:
    by_exec = last.path == "<string>" and ("unsloth" in last.function or last.function.startswith("_fast_"))
    return by_exec or "unsloth_compiled_cache" in last.path or (last.path == "<string>" and _called_by_unsloth(frames))


def _called_by_unsloth(frames: list[Frame]) -> bool:
    return len(frames) > 1 and frames[-2].package in PACKAGES and "exec(" in frames[-2].code
