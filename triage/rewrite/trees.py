"""JSON and YAML as trees whose nodes know where they stand in the text."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

_GAP = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()
_YAML_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}


@dataclass(eq=False)
class Node:
    start: int
    end: int
    value: object = None
    """A scalar's value. `...` for a mapping or a list."""
    pairs: list[tuple["Node", "Node"]] = field(default_factory=list)
    items: list["Node"] = field(default_factory=list)
    flow: bool = True
    """Written with brackets and commas."""

    def get(self, key: object) -> "Node | None":
        return next((value for name, value in self.pairs if name.value == key), None)

    def mappings(self) -> list["Node"]:
        """This one and every one inside it. A YAML alias leads to the same node again, which is listed once."""
        found, waiting = {}, [self]
        while waiting:
            node = waiting.pop()
            if id(node) not in found:
                found[id(node)] = node
                waiting += [*(value for _, value in node.pairs), *node.items]
        return [node for node in found.values() if node.pairs]


def json_tree(text: str) -> Node:
    """Raises ValueError."""
    json.loads(text)
    return _json(text, 0)


def _json(text: str, start: int) -> Node:
    start = _skip(text, start)
    if text[start] not in "[{":
        value, end = _DECODER.raw_decode(text, start)
        return Node(start, end, value)
    parts, end = [], start + 1
    while text[end := _skip(text, end)] not in "]}":
        parts.append(_json(text, end))
        end = parts[-1].end
    if text[start] == "[":
        return Node(start, end + 1, ..., items=parts)
    return Node(start, end + 1, ..., pairs=list(zip(parts[::2], parts[1::2], strict=True)))


def _skip(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def yaml_tree(text: str) -> Node:
    """The file's first document. Nothing is constructed, so a tag runs no code. Raises ValueError."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        documents = list(YAML(typ="safe", pure=True).compose_all(text))
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise ValueError(f"line {mark.line + 1}: not valid YAML" if mark else "not valid YAML") from None
    return _yaml(documents[0], {}) if documents else Node(0, 0)


def _yaml(source: Any, seen: dict[int, Node]) -> Node:
    if id(source) in seen:
        return seen[id(source)]
    node = seen[id(source)] = Node(source.start_mark.index, source.end_mark.index, ...)
    if source.id == "scalar":
        node.value = source.value if source.style else scalar(source.value)
        return node
    node.flow = bool(source.flow_style)
    if source.id == "mapping":
        node.pairs = [(_yaml(key, seen), _yaml(value, seen)) for key, value in source.value]
    else:
        node.items = [_yaml(item, seen) for item in source.value]
    if not node.flow:  # A block's own end mark lies after the comments that follow it.
        node.end = max(part.end for part in (*node.items, *(part for pair in node.pairs for part in pair)))
    return node


def scalar(word: str) -> object:
    """What an unquoted word means in YAML or as a flag's value."""
    if word.lower() in _YAML_WORDS:
        return _YAML_WORDS[word.lower()]
    if len(word) < 40 and re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", word):
        return int(word) if word.lstrip("+-").isdecimal() else float(word)
    return word
