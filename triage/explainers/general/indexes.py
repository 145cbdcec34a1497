"""An index past the end of a list, a tuple or a string."""

import ast
import re

from triage.answer import Finding
from triage.explainers.general.code import literal
from triage.explainers.general.crash import Crash
from triage.explainers.general.rules import Rules
from triage.explainers.general.words import either, listed
from triage.quoting import quoted

rules = Rules("lookup")
explain = rules.explain


@rules.on("no such group", types="IndexError")
def regex_group(crash: Crash) -> Finding | None:
    item = crash.line.one(ast.Subscript)
    value = crash.line.text(item.value) if item else ""
    return crash.says(
        f"{either(value, 'The value')} is one `re.Match`, and the pattern has no such group",
        "Indexing a match picks a group in parentheses, from 0. It is not a list of matches.",
        "Use `re.findall` for a list of all matches, or `.group(0)` for this one's text",
        word=value,
    )


@rules.on("list index out of range", "tuple index out of range", "string index out of range", "assignment index out of")
def index_past_end(crash: Crash) -> Finding | None:
    if not crash.own or not crash.frame:
        return None
    line = crash.line
    lists = {node for node in line.all(ast.Subscript) if not isinstance(node.slice, ast.Slice | ast.Tuple)}
    if "assignment" in crash.message:
        lists = {node for node in lists if isinstance(node.ctx, ast.Store)}
    lists = {node for node in lists if not isinstance(literal(node.slice), str)}
    item = line.one(ast.Subscript, lambda node: node in lists)
    value, index = (line.text(item.value), literal(item.slice)) if item else ("", None)
    shown = either(value, "A list on this line")
    if value == "sys.argv":
        title = f"The script needs {index or 'more'} command-line argument{'s' * (index != 1)}"
        return crash.says(
            title, "It reads `sys.argv`, and was started with fewer.", "Pass them after the script's name"
        )
    if ".split(" in value[-40:] and value.endswith(")"):
        cause = "This text does not have the separator as often as the line assumes."
        return crash.says(f"{shown} has too few parts", cause, "Print the text, and handle that format", word=value)
    if value.endswith((".shape", ".size()")):
        title = f"{quoted(value.rpartition('.')[0])} has fewer dimensions than the line assumes"
        return crash.says(title, "A batch or a channel dimension is missing.", f"Print {shown}", word=value)
    if index in (0, -1) and (search := _file_search(crash, value)):
        cause = f"{quoted(search, 100)} matched no files. A relative path starts from the working directory."
        return crash.says(f"{shown} is empty", cause, "Correct the folder or the pattern", word=value)
    if index in (0, -1):
        cause = "Even its first item is missing: the search, filter or loop that fills it found nothing."
        return crash.says(f"{shown} is empty", cause, "Check what fills it, and handle the empty case", word=value)
    if crash.frame.function == "__getitem__" and index is None:
        cause = "The `DataLoader` asks for every index below `__len__`, and this list is empty or shorter than that."
        fix = "Return this list's length from `__len__`, and check that the list was filled"
        return crash.says(f"{shown} has fewer items than the dataset's `__len__` says", cause, fix, word=value)
    if not item:
        suspects = sorted({line.text(node.value) for node in lists})
        cause = "It has fewer items than the loop or the other list that the index comes from, or is empty."
        title = (
            f"One of {listed(suspects)} is too short" if suspects[1:] else f"{listed(suspects)} is too short or empty"
        )
        return crash.says(title, cause, "Print the lengths and the index", general=True) if suspects else None
    position = quoted(line.text(item.slice), 60)
    return crash.says(
        f"{shown} is too short for {position}",
        "It is empty, or has fewer items than the loop or the other list that the index comes from.",
        f"Compare {quoted(f'len({value})')} with {position} before this line",
        word=value,
    )


def _file_search(crash: Crash, value: str) -> str:
    origins = [value, *map(crash.source.text, crash.source.assigned(value)[-1:])] if value else []
    return next((text for text in origins if re.search(r"glob\(|listdir\(", text)), "")
