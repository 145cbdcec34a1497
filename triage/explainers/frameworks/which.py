"""The training framework that ran the job."""

import re

from triage.report import Report

# Its name, its commands, or words of its tracker's issue template.
_MARKS = {
    "llamafactory": r"llama.?factory|llmtuner|finetuning_type"
    r"|read the (?:readme|above rules) and searched the existing",
    "ms-swift": r"ms.swift|\bswift(?: (?:sft|pt|rlhf|infer|export|deploy|rollout)\b|/(?:llm|cli)/|\])"
    r"|--(?:sft|train)_type|描述bug以及复现过程|bug description / bug 描述",
    "verl": r"\bverl\b|actor_rollout_ref\.",
    "axolotl": r"axolotl",
    "openrlhf": r"openrlhf",
    "xtuner": r"xtuner",
}
# A fork of verl that keeps the package's name, and has other settings and no releases.
_EASYR1 = r"easy.?r1|\bworker\.(?:actor|rollout)\.|verl[./]trainer[./]main\b"
_SERVERS = ("vllm", "sglang")


def framework_of(report: Report) -> str | None:
    """Frames decide. A mention counts only where no frame shows that a script or a server ran by itself."""
    frames = [frame for error in report.failure.errors for frame in error.frames] if report.failure else []
    found = [frame.package for frame in frames if frame.package in _MARKS][:1]
    if not found and any(frame.is_own or frame.package in _SERVERS for frame in frames):
        return None
    text = f"{report.title}\n{report.text}".lower()
    found = found or [name for name, mark in _MARKS.items() if re.search(mark, text)]
    if found in ([], ["verl"]) and re.search(_EASYR1, text):
        return "easyr1"
    return found[0] if len(found) == 1 else None
