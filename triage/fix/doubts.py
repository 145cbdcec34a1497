"""Failures that the rehearsal itself may have caused. They are never blamed on the user."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from triage.fix.rehearse import Mode, Rehearsal, Setup
from triage.fix.sandbox import has_gpu
from triage.quoting import quoted

_SMALL = 500_000_000
_BYTES_PER_PARAMETER = 6
_READ_ONLY = re.compile(r"Read-only file system(?:[^'\"\n]{0,40}['\"]([^'\"\n]+))?|(/[\w./-]+)\W?: Read-only file")
_NO_GPU = re.compile(
    r"not compiled with CUDA|no NVIDIA driver|No CUDA GPUs|have NCCL built in|only supported with GPUs|"
    r"has no attribute '_cuda_|Cannot access accelerator device|"
    r"[Nn]o GPU (?:found|detected)|requires? (?:a )?(?:GPU|CUDA)|"
    r"CUDA is (?:required|not available)|cuda\.is_available\(\)$|NVIDIA GPU|torch accelerator"
)
_GPU_PACKAGE = re.compile(
    r"(?i)(?:No module named|metadata was found for|requires?|is not (?:installed|available)).{0,40}"
    r"\b(?:bitsandbytes|flash.attn|deepspeed|triton|vllm|xformers|apex|unsloth)\b"
)
_CHECKPOINT = re.compile(r"size mismatch for|loading state_dict|Target modules? .*\.\d+\.|layers_to_transform")
_SHAPE = re.compile(r"shape|size|dimension|divisible|broadcast", re.IGNORECASE)
_LAYER = re.compile(r"layer|block|hidden_states|attentions|\.h\[|head", re.IGNORECASE)
_COUNT = re.compile(r"length|samples|size|shape|out of (?:range|bounds)|number of|rows|members", re.IGNORECASE)
_NONE_LEFT = re.compile(r"num_samples=0|for size 0|Only one class|least populated|empty", re.IGNORECASE)
_ABOUT_A_REPLY = re.compile("JSON|Pars|Response|Validation|Assertion|KeyError|AttributeError|TypeError")
_OF_THE_WEIGHTS = ("loss-not-finite", "weights-unchanged", "gradients-all-zero", "nothing-trainable")
_OF_RESULTS = ("AssertionError", "ValueError", "IndexError", "KeyError", "JSONDecodeError", "ZeroDivisionError")


@dataclass(frozen=True)
class Doubt:
    why: str
    setup: Setup | None = None
    """One that would settle it, if this machine can run that."""


def doubt_about(rehearsal: Rehearsal) -> Doubt | None:
    if rehearsal.timed_out:
        return Doubt("The rehearsal did not end in time. Give it longer with `--timeout`.")
    if gave_up := rehearsal.records("gave-up"):
        why = quoted(gave_up[0]["why"]).strip("`")
        return _of_weights(rehearsal, f"{why}.") if "small" in why else Doubt(f"The rehearsal stopped, since {why}.")
    if not rehearsal.crashed:
        names = {alert.name for alert in rehearsal.warnings} & {*_OF_THE_WEIGHTS}
        if not (names and rehearsal.records("shrunk")):
            return None
        doubt = _of_weights(rehearsal, f"The warning `{min(names)}` may come from the small model's random weights.")
        return doubt if doubt.setup else replace(doubt, setup=replace(rehearsal.setup, disregarded=frozenset(names)))
    failure = rehearsal.failure
    text = "\n".join(error.message for error in failure.errors) if failure else rehearsal.report.text[-2000:]
    code = failure.own_frame.code if failure and failure.own_frame else ""
    return _of_sandbox(rehearsal, text) or _of_gpu(rehearsal, f"{text}\n{code}") or _of_size(rehearsal, text, code)


def last_doubt(rehearsal: Rehearsal) -> Doubt | None:
    """For a failure that no edit removes: the script may be judging what random weights gave it."""
    failure = rehearsal.failure
    has_results = rehearsal.records("generated") or rehearsal.records("step")
    is_own = failure and failure.type in _OF_RESULTS and all(f.package in (None, "python") for f in failure.frames)
    if is_own and has_results and rehearsal.records("shrunk"):
        return _of_weights(rehearsal, "The failing line may depend on the output of a model that had random weights.")
    return None


def held_reply(rehearsal: Rehearsal) -> Doubt | None:
    """For a failure that no edit removes: the script may be reading the empty reply to a request that was not sent."""
    failure, held = rehearsal.failure, rehearsal.records("held-request")
    if not (failure and held and _ABOUT_A_REPLY.search(failure.type)):
        return None
    request = quoted(f"{held[-1]['method']} {held[-1]['host']}")
    return Doubt(f"The script may need the reply to {request}. A rehearsal does not send requests that write.")


def _of_sandbox(rehearsal: Rehearsal, text: str) -> Doubt | None:
    found = _READ_ONLY.search(text)
    if found is None:
        return None
    named = found[1] or found[2] or ""
    why = f"The job writes to {quoted(named) if named else 'a place'}, which is read-only in a rehearsal."
    # Through the copy, where a link leads to the real file.
    path = Path(os.path.realpath(named if named.startswith("/") else rehearsal.root / named))
    folder = next(parent for parent in (*path.parents, path) if parent.is_dir())
    if not named or folder in rehearsal.setup.writable:
        return Doubt(why)
    if not os.access(folder, os.W_OK):
        return None
    return Doubt(why, replace(rehearsal.setup, writable=rehearsal.setup.writable | {folder}))


def _of_gpu(rehearsal: Rehearsal, text: str) -> Doubt | None:
    why = "The script needs a GPU at this point, and this machine has none. Run `triage fix` on one that has."
    if has_gpu():
        return None
    if _NO_GPU.search(text):
        return Doubt(why, _with(rehearsal, "cpu-for-cuda"))
    return Doubt(why) if _GPU_PACKAGE.search(text) else None


def _of_size(rehearsal: Rehearsal, text: str, code: str) -> Doubt | None:
    kind = rehearsal.failure.type if rehearsal.failure else ""
    numbers = set(map(int, re.findall(r"(?<![\d.])\d{1,12}(?![\d.]\d)", text)))
    if shrunk := rehearsal.records("shrunk"):
        widths = {size for record in shrunk for size in (record["width"], record["real_width"])}
        is_of_width = _SHAPE.search(text) and numbers & widths and not _is_about_rows(text)
        is_of_depth = (
            kind in ("IndexError", "AttributeError", "KeyError")
            and _LAYER.search(code)
            and re.search(r"\d", text + code)
        )
        if is_of_width or is_of_depth or _CHECKPOINT.search(text):
            return _of_weights(rehearsal, "The failure depends on the model's real width, depth or weights.")
    kept = {record["kept"] for record in rehearsal.records("trimmed")}
    is_short = bool(rehearsal.records("short-loader"))
    is_of_rows = (kept or is_short) and (_NONE_LEFT.search(text) or kind == "StopIteration")
    is_count = _COUNT.search(text) and kind in ("ValueError", "IndexError", "AssertionError", "ArrowInvalid")
    if is_of_rows or (is_count and (is_short or numbers & kept)):
        return Doubt("The failure may come from the rehearsal's short datasets.", _with(rehearsal, "all-rows"))
    return None


def _is_about_rows(text: str) -> bool:
    return bool(re.search(r"sequence of length|batch_size|each tensor to be equal|Target size|expanded size", text))


def _of_weights(rehearsal: Rehearsal, why: str) -> Doubt:
    import psutil

    room = psutil.virtual_memory().available // _BYTES_PER_PARAMETER
    models = rehearsal.records("shrunk")
    if any(record.get("empty") for record in models):
        return Doubt(f"{why} The model's folder has no weights here.")
    if all(item["parameters"] <= _SMALL or (item["present"] and item["parameters"] <= room) for item in models):
        return Doubt(why, _with(rehearsal, "real-weights"))
    return Doubt(f"{why} The real weights are large, or not on this machine. `--real-weights` uses them all the same.")


def _with(rehearsal: Rehearsal, mode: Mode) -> Setup | None:
    setup = rehearsal.setup
    return None if mode in setup.modes else replace(setup, modes=setup.modes | {mode})
