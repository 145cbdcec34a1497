"""Judging one option against a signature, whether it is written as a keyword, a key or a flag."""

from dataclasses import replace

from triage.check.changes import NameChange, change_of
from triage.check.scan import Advice, Fault, Scan, nearest
from triage.check.signatures import Signature
from triage.quoting import quoted
from triage.releases.migrations import Migration, for_keyword
from triage.releases.migrations.arguments import ARGUMENTS
from triage.rewrite import Keyword
from triage.rewrite.arguments import Given
from triage.rewrite.patterns import matches, short
from triage.rewrite.slots import Slot, as_code
from triage.rewrite.templates import bracketed

# Options whose values are an enumeration's members in lower case, and the values that are spelled otherwise.
_CHOICES = {
    "eval_strategy": "transformers.IntervalStrategy",
    "evaluation_strategy": "transformers.IntervalStrategy",
    "logging_strategy": "transformers.IntervalStrategy",
    "save_strategy": "transformers.trainer_utils.SaveStrategy",
    "lr_scheduler_type": "transformers.SchedulerType",
}
_SPELLED_OTHERWISE = {"reduce_on_plateau": "reduce_lr_on_plateau"}
_LOADERS = "transformers.*.from_pretrained"
_LOADER_OPTIONS = (
    *("trust_remote_code", "torch_dtype", "device_map", "quantization_config", "attn_implementation", "cache_dir"),
    *("low_cpu_mem_usage", "ignore_mismatched_sizes", "local_files_only", "padding_side", "model_max_length"),
    *("num_labels", "load_in_4bit", "load_in_8bit", "use_safetensors"),
)


def fault_of(scan: Scan, signature: Signature, given: Given, slot: Slot) -> Fault | None:
    """Its rewrites are `Keyword`s that have no place yet."""
    libraries, name = scan.libraries, slot.name
    row = for_keyword(signature.names, name, slot.value)
    if name in signature.keywords and not (row and row.since):
        return _wrong_choice(scan, signature, slot)
    callee = ".".join(short(signature.name).split(".")[1:]) or signature.name
    identity = (row and row.entry) or f"api:{signature.name}({name}=)"
    if name not in signature.keywords and not signature.open and not (row and row.value_only):
        change = change_of(libraries, f"{signature.name}({name}=)") if name.isidentifier() else NameChange()
        if change.is_unchecked and libraries.bases is not libraries:
            return None
        if change.added_in or (row and not change.known and not row.since and signature.name.startswith("torch.")):
            row, identity = None, f"api:{signature.name}({name}=)"
        cause = change.sentence(libraries) or f"It is not one of its options in {libraries.release(signature.name)}."
        advice = _from_row(row, signature, given, slot) if row else _from_index(change, signature, given, name)
        return Fault(identity, name, f"`{callee}` has no option {quoted(name)}", cause, advice)
    if (
        row
        and row.since
        and libraries.at_least(row.since)
        and (row.value_only or name not in signature.keywords or row.ignored)
    ):
        have = f"You are checking against {libraries.versions[row.since.split()[0]]}."
        advice = _from_row(row, signature, given, slot)
        if row.ignored:
            cause = f"Since {row.since} it is accepted and does nothing. {have}"
            return Fault(identity, name, f"`{callee}` ignores `{name}`", cause, advice, "warning")
        what = f"`{name}={row.if_value}`" if row.value_only else f"option `{name}`"
        offender = str(slot.value) if row.value_only else name
        return Fault(identity, offender, f"`{callee}` has no {what}", f"It was removed in {row.since}. {have}", advice)
    is_loader = matches(_LOADERS, signature.names) and name not in (*_LOADER_OPTIONS, *signature.keywords)
    if is_loader and (similar := nearest(name, _LOADER_OPTIONS, 0.9)) and not name.startswith("_"):
        cause = "It takes any keyword, so a misspelt one is ignored or fails later."
        return Fault(identity, name, f"{quoted(name)} looks misspelt", cause, _spelling(name, similar), "warning")
    return None


def _spelling(name: str, similar: str) -> Advice:
    return Advice(f"Did you mean `{similar}`?", (Keyword(call="", name=name, rename=similar),))


def _from_index(change: NameChange, signature: Signature, given: Given, name: str) -> Advice | None:
    if change.added_in:
        requirement = f"{change.package}>={change.added_in}"
        return Advice(f"Upgrade to `{requirement}`", requirements=(requirement,))
    if new := change.successor.removesuffix("=)").partition("(")[2]:
        return Advice(f"Rename `{name}` to `{new}`", (Keyword(call="", name=name, rename=new, applicability="safe"),))
    if change.known:
        lost = "triage knows of no successor, so whatever it did is lost."
        return Advice(f"Remove `{name}`", (Keyword(call="", name=name, remove=True),), lost)
    similar = nearest(name, (keyword for keyword in signature.keywords if not given.get(keyword)))
    return _spelling(name, similar) if similar else None


def _from_row(row: Migration, signature: Signature, given: Given, slot: Slot) -> Advice:
    name, new, advice = slot.name, row.successor, Advice(row.advice, row.rewrites, row.lost)
    drop = Keyword(call="", name=name, remove=True, applicability="safe")
    first = row.rewrites[0] if row.rewrites else None
    if slot.value is None and slot.syntax != "flag" and not (new and isinstance(first, Keyword) and not first.value):
        return Advice(f"Remove `{name}`, which is not set", (drop,))
    if not new or (isinstance(first, Keyword) and first.move_to):
        return advice
    if new not in signature.keywords and not signature.open:
        return Advice(f"Remove `{name}`", (replace(drop, applicability="review"),), "This release has no successor.")
    other = given.get(new)
    is_cut = given.get("max_length") and not (given.get("truncation") or given.get("truncation_strategy"))
    if name == "pad_to_max_length" and other is None and is_cut:
        # `max_length` truncates by itself only while `padding` is not set.
        cut = Keyword(call="", name="truncation", value="True", applicability="safe" if given.complete else "review")
        return Advice(f"{row.advice}, and go on truncating", (*row.rewrites, cut))
    if name == "pad_to_max_length" and other is None and given.complete and not given.get("max_length"):
        longest = Keyword(call="", name=name, rename=new, value='"longest" if $value else False', applicability="safe")
        return Advice(row.advice, (longest,))  # With no length, that is what it meant.
    if other is None:
        return advice
    if name == "warmup_ratio" and not (isinstance(other.value, int | float) and other.value > 0) and slot.code:
        ratio = slot.code.replace("$", "$$")
        value = ratio if other.value == 0 else f"$value or {bracketed(ratio)}"
        return Advice(row.advice, (Keyword(call="", name=new, value=value, applicability="safe"), drop))
    advice = Advice(f"Remove `{name}`, since `{new}` is set too", (drop,))
    if name == "warmup_ratio" and slot.code:
        return replace(advice, lost="A positive `warmup_steps` always overrode the ratio, so the warmup is the same.")
    return advice if slot.code == other.code else advice.for_review(f"The value of `{new}` is the one that counts.")


def _wrong_choice(scan: Scan, signature: Signature, slot: Slot) -> Fault | None:
    value, is_task = slot.value, slot.name == "task_type" and signature.name.startswith("peft.")
    is_choice = slot.name in _CHOICES and matches(ARGUMENTS, [short(name) for name in signature.names])
    if not isinstance(value, str) or not (is_task or is_choice):
        return None
    owners = scan.libraries.find("peft.TaskType" if is_task else _CHOICES[slot.name]).items
    members = [name for item in owners for name in item.members() if name.isupper()]
    choices = members if is_task else [_SPELLED_OTHERWISE.get(name.lower(), name.lower()) for name in members]
    if not choices or value in choices:
        return None
    similar = nearest(value, choices, 0.7)
    advice = Advice(f"Did you mean `{similar}`?", (Keyword(call="", name=slot.name, value=as_code(similar)),))
    cause = f"In {scan.libraries.release(signature.name)} it is one of {', '.join(f'`{item}`' for item in choices)}."
    is_certain = not is_task or scan.libraries.at_least("peft 0.14")
    title = f"{quoted(value)} is not a value of `{slot.name}`"
    return Fault(
        f"choice:{slot.name}", value, title, cause, advice if similar else None, "error" if is_certain else "warning"
    )
