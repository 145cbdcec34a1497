"""A string that is not among the choices, wherever it is set."""

import re
from collections.abc import Iterator

from triage.fix.repairs.mistakes.names import misnamed
from triage.fix.repairs.origins import setting_changed, strings
from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.similar import meant

_REFUSED = (
    r"(?i)\b(in)?valid\s|one of|must be|should be|choose|choice|support|unknown|unrecognized|among|expected|available"
)
_USUAL: dict[str, tuple[str, ...]] = dict.fromkeys(("torch", "pytorch", "tensor", "tensors", "pt"), ("pt", "torch"))
_USUAL |= {"adamw": ("adamw_torch",), "adam": ("adamw_torch",), "numpy": ("np",), "none": ("no",)}
_NAMED = (
    r"(?im)['\"`]([\w.-]+)['\"`]|^([\w.-]+) is not|"
    r"(?:\bgot|\b(?:unknown|invalid|unsupported|unrecognized)[\w ]{0,30}?)[:= ]+([\w.-]*\w)(?=[.,]|$)"
)
"""A value that the message refuses, as against a word of its sentence."""
_LISTS = r"\[[^\]]*\]|\{[^}]*\}|\(choose from[^)]*\)"


def invalid_choice(scene: Scene) -> Iterator[Remedy]:
    """The choices are those that the message lists, and the keys or the strings that the failing code compares with."""
    if not scene.says(_REFUSED) or scene.says(
        "FileNotFound|OSError|keyword arg|has no attribute|in the dataset|Unknown split|model_kw"
    ):
        return
    text = "\n".join(line.partition(": ")[2] for line in scene.message.splitlines())
    listed = {
        *re.findall(r"['\"`]([\w.-]{1,40})['\"`]", text),
        *re.findall(r"[\w-]+", " ".join(re.findall(_LISTS, text))),
    }
    listed |= {
        key for item in scene.inspected[:1] for value in item["values"].values() for key in value.get("keys", ())
    }
    function = scene.stack[0].definition if scene.stack else None
    listed |= set(re.findall(r"== ['\"](\w+)['\"]", function.code if function else ""))
    refused = {"".join(found) for found in re.findall(_NAMED, re.sub(_LISTS, "", text))} & strings(scene)
    nearest = ((old, _USUAL.get(old, ()), meant(old, listed, listed) or _start_of(old, listed)) for old in refused)
    pairs = {
        old: new
        for old, usual, near in nearest
        if (new := next((name for name in usual if name in listed - {old}), near))
    }
    pairs = {
        old: new for old, new in pairs.items() if not re.search(rf"(?i)\b{re.escape(old)}\W? (param|arg|must)", text)
    }
    for old, new in pairs.items() if len(pairs) == 1 else ():
        yield misnamed("choice", old, new, setting_changed(scene, old, new))


def _start_of(old: str, choices: set[str]) -> str:
    return max((name for name in choices if old.lower().startswith(f"{name}_")), key=len, default="")


FOR_FAILURE = (invalid_choice,)
