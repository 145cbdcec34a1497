"""A key that verl's Hydra config refuses, with its history in the YAML files of verl's releases."""

import difflib
import re
from collections.abc import Iterator, Mapping

from triage.answer import Finding, Fix
from triage.explainers.case import Case
from triage.explainers.frameworks.which import framework_of
from triage.explainers.versions import wording
from triage.quoting import quoted
from triage.releases.history import history_of
from triage.releases.index import PackageIndex
from triage.releases.options import config_keys_of
from triage.releases.pin import pin_for

_KEY = r"(\w+(?:\.\w+){0,8})"
_OVERRIDDEN = re.compile(rf"Could not override '{_KEY}'")
_APPENDED = re.compile(rf"Could not append to config\. An item is already at '{_KEY}'")
_READ = re.compile(r"Key '(\w+)' is not in struct|Missing key (\w+)")
_PASSED = re.compile(
    r"call to target '(verl[\w.]{1,100})':\s+TypeError.{0,100}unexpected keyword argument \W{1,2}(\w+)"
)
# These start from another file than the PPO trainer's.
_OTHER_CONFIG = re.compile(r"sft_trainer|main_generation|main_eval")


def explain(case: Case) -> Iterator[Finding]:
    """Hydra prints its own errors with no traceback or type, so the report may have no failure."""
    text, failure = case.report.text, case.report.failure
    message = failure.message[:2000] if failure else text
    read, passed = _READ.search(message), _PASSED.search(message)
    overridden = _OVERRIDDEN.search(text if read else message)
    appended = _APPENDED.search(message)
    if not (overridden or appended or read or passed) or framework_of(case.report) != "verl":
        return
    index = case.installed.index("verl")
    if index is None or _OTHER_CONFIG.search(text):
        return
    if appended:
        yield _appended(appended[1], index)
    elif overridden:
        yield _overridden(overridden[1], index, case)
    elif passed:
        yield _passed(passed[1], passed[2], case)
    elif read and (full := re.search(rf"full_key: ((?:\w+\.){{1,8}}{read[1] or read[2]})\b", text)):
        yield from _read(full[1], index, case)


def _appended(key: str, index: PackageIndex) -> Finding:
    having = config_keys_of(index).get(key, 0)
    since = f" It is in the config of {wording.spans(index, having)}." if having else ""
    cause = f"A `+` adds a key that the config lacks, so the command was written for a release without this one.{since}"
    fix = Fix(f"Remove the `+` before {quoted(key)}, or write `++`, which works either way")
    return Finding(f"keys:{key}", f"Your verl's config already has {quoted(key)}", cause, fixes=(fix,))


def _overridden(key: str, index: PackageIndex, case: Case) -> Finding:
    keys, installed = config_keys_of(index), case.installed
    having, theirs, name = keys.get(key, 0), installed.around(index), quoted(key)
    title = f"The config of {installed.label('verl')} has no {name}"
    fixes = []
    if having and key not in config_keys_of(index, "ppo_trainer.yaml") and "megatron" in key:
        cause = "The key is only in the Megatron trainer's config, and the command starts from the FSDP one."
        fixes.append(Fix("Add `--config-name=ppo_megatron_trainer.yaml`, as the Megatron examples of your verl do"))
    elif having and (theirs or index.everything) & ~having:
        cause = (
            f"It is in {wording.spans(index, having)}. The command and the installed verl are of different releases."
        )
        current = theirs & ~having or (0 if having & _newest(index) else _newest(index))
        if moved := _elsewhere(key, keys, current, having):
            fixes.append(Fix(f"Write {quoted(moved)} instead", diff=f"- {key}\n+ {moved}"))
        elif not having & _newest(index):
            fixes.append(Fix(f"Delete {name} from the command", cost="Whatever it did no longer happens."))
        pin = pin_for(index, having, installed)
        fixes += [wording.pin_fix(pin)] if pin else []
    elif having:
        cause = f"It is in {wording.spans(index, having)}, so the job reads another verl or a config of its own."
        fixes.append(Fix("See which verl is imported", steps='python -c "import verl; print(verl.__file__)"'))
    else:
        cause = "No release of verl has it in the PPO config, so it is misspelt, or is a fork's or a recipe's."
        if near := _elsewhere(key, keys, theirs or _newest(index), 0):
            fixes.append(Fix(f"Write {quoted(near)} instead", diff=f"- {key}\n+ {near}"))
        fixes.append(Fix(f"If your code reads it, or passes it on to an engine, add it with {quoted(f'+{key}=...')}"))
    return Finding(f"keys:{key}", title, cause, fixes=tuple(fixes), verification=wording.SOURCE_CHECKED)


def _read(key: str, index: PackageIndex, case: Case) -> Iterator[Finding]:
    """Code asked for the key. If verl's own config has it, the job's config and its code are of different releases."""
    having = config_keys_of(index).get(key, 0)
    if not having and key not in case.report.text.replace(f"full_key: {key}", "") and "main_ppo" in case.report.text:
        cause = "No release's PPO config has that key. So the line that reads it is a bug in this commit, or a fork's."
        fixes = (wording.upgrade_fix("verl"), Fix("If the line is in a recipe or a fork, use the config that it ships"))
        title = f"The code reads {quoted(key)}, which verl's config does not define"
        yield Finding(f"keys:{key}", title, cause, fixes=fixes, verification=wording.SOURCE_CHECKED, general=True)
    if not having or having == index.everything:
        return
    cause = (
        f"The key is in the config of {wording.spans(index, having)}. The YAML file that this job starts from, such as "
        "a recipe's or your own copy, was written for another release than the code that reads it."
    )
    fixes = (
        Fix("Take the recipe, its config and verl from the same commit"),
        Fix(f"Add the key, with the value that verl's `ppo_trainer.yaml` gives it: {quoted(f'+{key}=...')}"),
    )
    title = f"The code reads {quoted(key)}, which this job's config lacks"
    yield Finding(f"keys:{key}", title, cause, fixes=fixes, verification=wording.SOURCE_CHECKED)


def _passed(target: str, key: str, case: Case) -> Finding:
    history, name = history_of(f"{target}({key}=)", case.settings.cache_dir), quoted(key)
    cause = "verl turns this section of the config into a class, which refuses keys that it does not define. "
    if history and history.present:
        cause += f"{name} is in {wording.spans(history.index, history.present)}, so the config is another release's."
    else:
        cause += "It was added with `+`, or comes from the YAML file of a recipe or another commit."
    fix = Fix(f"Delete {name}, or take the command, the config and verl from the same commit")
    return Finding(f"keys:{key}", f"{quoted(target.rpartition('.')[2])} does not take {name}", cause, fixes=(fix,))


def _newest(index: PackageIndex) -> int:
    return index.bit(index.newest.version)


def _elsewhere(key: str, keys: Mapping[str, int], among: int, before: int) -> str | None:
    """The one key of those releases that ends the same and is not as old as this one, or else a close spelling."""
    current = [name for name, having in keys.items() if having & among and (not before or before & ~having)]
    parts = key.split(".")
    for start in range(len(parts) - 1):
        same = [name for name in current if f".{name}".endswith(f".{'.'.join(parts[start:])}")]
        if len(same) == 1:
            return same[0]
    parent, _, last = key.rpartition(".")
    same = [name for name in current if name.endswith(f".{last}") and name.startswith(f"{parts[0]}.")]
    if len(same) == 1 and "_" in last:
        return same[0]
    beside = {name.rpartition(".")[2]: name for name in current if name.rpartition(".")[0] == parent}
    return next((beside[name] for name in difflib.get_close_matches(last, beside, 1, 0.85)), None)
