"""A config file that does not say what it seems to."""

import json
import re
from collections.abc import Iterator

from triage.fix.repairs.origins import config_slots_of
from triage.fix.repairs.scene import Remedy, Scene
from triage.rewrite.documents import kind_of

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_NOT_JSON = re.compile(rf"{_STRING}|(?P<comma>,(?=\s*+[}}\]]))|\b(?P<word>True|False|None)\b|'(?P<text>[^'\"\\\n]*+)'")
_WORDS = {"True": "true", "False": "false", "None": "null"}


def python_for_json(scene: Scene) -> Iterator[Remedy]:
    if not scene.says("JSONDecodeError"):
        return
    for path in (path for path in scene.used if kind_of(path) == "json"):
        document = scene.project.document(path)
        if document is None or not _is_json(_NOT_JSON.sub(_as_json, document.text)):
            continue
        wrong = (found for found in _NOT_JSON.finditer(document.text) if found.lastgroup)
        edits = [document.edit(*found.span(), _as_json(found)) for found in wrong]
        cause = "JSON has no trailing commas or single quotes, and writes `true`, `false` and `null`."
        yield Remedy("fix:json-syntax", f"`{path}` is written like Python", cause, "Write it as JSON", edits)


def _as_json(found: re.Match[str]) -> str:
    if found.lastgroup == "text":
        return f'"{found["text"]}"'
    return _WORDS.get(found[0], "") if found.lastgroup else found[0]


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


def bare_no(scene: Scene) -> Iterator[Remedy]:
    if not scene.says(r"False is not a valid|invalid choice: '?False"):
        return
    slots = (slot for slot in config_slots_of(scene) if slot.name.endswith(("strategy", "mixed_precision")))
    bare = (slot for slot in slots if slot.document.text[slice(*slot.value_span)].lower() in ("no", "off", "false"))
    edits = [slot.document.edit(*slot.value_span, '"no"') for slot in bare]
    title, cause = "`no` is read as `False`", "In YAML a bare `no` is a boolean, and this setting takes a string."
    yield Remedy("fix:yaml-no", title, cause, "Put it in quotes", edits)


FOR_FAILURE = (python_for_json, bare_no)
