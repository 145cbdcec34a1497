"""Keys and flags that an argument parser rejected, each with its own history."""

import difflib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from triage.answer import Finding, Fix
from triage.explainers.case import Case
from triage.explainers.versions import wording
from triage.quoting import in_words, quoted
from triage.releases.index import PackageIndex
from triage.releases.options import options_of, renamed_in
from triage.releases.pin import pin_for
from triage.rewrite import Keyword, Setting

_KEYS = re.compile(r"Some keys are not used by the HfArgumentParser: \[([^\]]*)")
_FLAGS = re.compile(r"(?:arguments are not used by the HfArgumentParser|remaining_argv|unrecognized arguments):(.*)")
_IN_A_TITLE = re.compile(r"remaining_argv[^\w\n]{1,8}([a-z]+_\w+)")
_AMBIGUOUS = re.compile(r"ambiguous option: (--\w+)")
_MENTIONS = {
    "llamafactory": r"llama.?factory|llmtuner|finetuning_type",
    "ms-swift": r"\bswift\b|remaining_argv|could match --model_type, --model_id_or_path",
    "trl": r"\btrl\b",
    "vllm": r"\bvllm serve\b|vllm\.entrypoints|api_server\.py: error",
    "sglang": r"sglang\.launch_server|launch_server\.py: error",
}
_TRAINING_ONLY = {
    *("do_train", "learning_rate", "num_train_epochs", "per_device_train_batch_size", "save_steps", "output_dir"),
    *("do_eval", "do_predict", "per_device_eval_batch_size", "predict_with_generate", "ddp_timeout"),
}
_MOST_KEYS = 60


@dataclass(frozen=True)
class _Key:
    name: str
    index: PackageIndex | None
    having: int
    lacked: bool
    """Whether the reporter's release may be one without it."""

    @property
    def removed(self) -> bool:
        return bool(self.index and not self.having & self.index.bit(self.index.newest.version))


def explain(case: Case) -> Iterator[Finding]:
    message = case.failure.message[:4000]
    keys, flags = _KEYS.search(message), _FLAGS.search(message) or _AMBIGUOUS.search(message)
    names = re.findall(r"'(\w+)'", keys[1]) if keys else re.findall(r"--([A-Za-z][\w-]*)", flags[1]) if flags else []
    if not message:  # A title may give the flag without the message's punctuation.
        names = _IN_A_TITLE.findall(case.report.title)
    names = list(dict.fromkeys(name.replace("-", "_") for name in names))[:_MOST_KEYS]
    if not names:
        return
    text = "\n".join([case.report.text, *case.versions])
    used = [package for package, pattern in _MENTIONS.items() if re.search(pattern, text, re.IGNORECASE)]
    if keys and not used and _all_known(names, "llamafactory", case):
        used = ["llamafactory"]
    serving = used[:1] in (["vllm"], ["sglang"])
    # A plain argparse script may have options of its own with the same names.
    if "unrecognized arguments" in message and not serving:
        return
    indexes = list(filter(None, map(case.installed.index, [*used[:1], *([] if serving else ["transformers"])])))
    found = [_key(name, indexes, case) for name in names]
    if len(_TRAINING_ONLY.intersection(names)) >= 3:
        yield from _training_config(found) if used[:1] == ["llamafactory"] else ()
    elif len(names) == 1 and any(candidate.fits for candidate in case.candidates):
        return  # An entry about that one key has a tested edit.
    elif any(key.lacked for key in found) or (used and any(_nearest(key, indexes, case) for key in found)):
        yield _finding(found, indexes, "key" if keys else "flag", case)


def _all_known(names: list[str], package: str, case: Case) -> bool:
    index, plain = case.installed.index(package), case.installed.index("transformers")
    return bool(index and plain and all(name in options_of(index) and name not in options_of(plain) for name in names))


def _key(name: str, indexes: list[PackageIndex], case: Case) -> _Key:
    known = [(index, having) for index in indexes if (having := options_of(index).get(name, 0))]
    for index, having in known:
        theirs = case.installed.around(index)
        if not (theirs or index.everything) & ~having:
            return _Key(name, index, having, lacked=False)
    return _Key(name, *known[0], lacked=True) if known else _Key(name, None, 0, lacked=False)


def _training_config(keys: list[_Key]) -> Iterator[Finding]:
    cause = (
        f"{len(keys)} keys were rejected, and among them are the ordinary training options, such as "
        f"`{min(_TRAINING_ONLY.intersection(key.name for key in keys))}`. `chat`, `webchat`, `api` and `export` take "
        "only the model's, the template's and the generation options, and `eval` runs benchmarks such as MMLU."
    )
    fix = Fix(
        "For inference, use a file with only `model_name_or_path`, `adapter_name_or_path`, `template` and "
        "`finetuning_type`, as in `examples/inference`. To train, evaluate or predict with this one, run "
        "`llamafactory-cli train`"
    )
    yield Finding(
        "keys:training-config", "A training config was given to a command that does not train", cause, fixes=(fix,)
    )


def _successor(key: _Key, case: Case) -> str | None:
    """Only a plain rename, which leaves the value as it is."""
    from triage.releases.migrations import for_keyword

    if key.index and (new := renamed_in(key.index, key.name, case.installed.around(key.index))):
        return new
    migration = for_keyword(["transformers.Seq2SeqTrainingArguments", "trl.SFTConfig"], key.name)
    first = migration.rewrites[0] if migration and migration.rewrites else None
    return first.rename if isinstance(first, Keyword) and first.rename and not first.value else None


def _nearest(key: _Key, indexes: list[PackageIndex], case: Case) -> str | None:
    current = [
        name
        for index in indexes
        for name, having in options_of(index).items()
        if having & (case.installed.around(index) or index.bit(index.newest.version))
    ]
    return None if key.index else next(iter(difflib.get_close_matches(key.name, current, 1, 0.88)), None)


def _finding(keys: list[_Key], indexes: list[PackageIndex], kind: Literal["key", "flag"], case: Case) -> Finding:
    sentences, edits, rewrites = [], [], []
    for key in keys:
        name = quoted(key.name, 60)
        new = _successor(key, case) if key.lacked and key.removed else _nearest(key, indexes, case)
        if key.index and key.lacked:
            ending = "; it was removed after that" if key.removed else ""
            sentences.append(f"{name} is in {wording.spans(key.index, key.having)}{ending}.")
        elif key.index:
            sentences.append(f"{name} is an option of your {key.index.package}, but not of this command.")
        else:
            sentences.append(f"{name} is in no release of {in_words(index.package for index in indexes)}.")
        if key.removed or not key.lacked:
            edits.append(f"rename {name} to `{new}`" if new else f"delete {name}")
            rewrites.append(Setting(kind=kind, name=key.name, rename=new or "", remove=not new))
    fixes = []
    if edits:
        cost = "Whatever a deleted option did no longer happens." if any(item.remove for item in rewrites) else ""
        fixes.append(
            Fix(
                f"In the {'config' if kind == 'key' else 'command'}, {in_words(edits)}",
                cost=cost,
                rewrites=tuple(rewrites),
            )
        )
    pins = list(_pins([key for key in keys if key.lacked], indexes, case))
    fixes = [*(fix for fix in pins if not fix.workaround), *fixes, *(fix for fix in pins if fix.workaround)]
    owners = dict.fromkeys(case.installed.label(key.index.package) for key in keys if key.index and key.lacked)
    what = quoted(keys[0].name, 60) if len(keys) == 1 else f"{len(keys)} of these options"
    title = f"{wording.opening(next(iter(owners), 'the command'))} does not take {what}"
    return Finding(
        f"keys:{keys[0].name}", title, " ".join(sentences), fixes=tuple(fixes), verification=wording.SOURCE_CHECKED
    )


def _pins(keys: list[_Key], indexes: list[PackageIndex], case: Case) -> Iterator[Fix]:
    """For each package, a release with all of its keys, or else with those that are still to come."""
    for index in indexes:
        own = [key for key in keys if key.index is index]
        for group in (own, [key for key in own if not key.removed]):
            having = index.everything
            for key in group:
                having &= key.having
            if group and (pin := pin_for(index, having, case.installed)):
                yield wording.pin_fix(pin)
                break
