"""Python in text: the reporter's in a report, and a model's edits to it. None of it is run here."""

import ast
import re
import textwrap

from triage.kb.schema import ScriptEdit
from triage.syntax import parsed

EDIT_FORM = """<<<<<<< SEARCH
whole lines of the script, copied exactly
=======
the lines to put in their place
>>>>>>> REPLACE"""
_EDIT = re.compile(
    r"^<{5,9} ?SEARCH *\n((?:(?!={5}).*\n)++)={5,9} *\n((?:(?![<>]{5}).*\n)*+)>{5,9} ?REPLACE", re.MULTILINE
)
_FENCED = re.compile(r"^ *(`{3,}+|~{3,}+)[^\n`]*\n(.*?)^ *\1", re.MULTILINE | re.DOTALL)
_INDENTED = re.compile(r"\n\n((?:(?: {4}|\t).*\n+)+)")
_FIRST_IMPORT = re.compile(r"^(?:import [\w.]+|from [\w.]+ import )", re.MULTILINE)
_NOTEBOOK_MAGIC = re.compile(r"^( *)(?=[!%]\w)", re.MULTILINE)
_LONGEST_TEXT = 65_536
_LONGEST_SCRIPT = 20_000


def fenced(text: str) -> list[str]:
    return [textwrap.dedent(found[2]) for found in _FENCED.finditer(text)]


def scripts_in(text: str) -> list[str]:
    """Each stretch that is Python and calls something: fenced, indented, or pasted bare from its first import on."""
    text = text[:_LONGEST_TEXT] + "\n"
    outside = _FENCED.sub("", text)
    blocks = [*fenced(text), *map(textwrap.dedent, _INDENTED.findall(outside)), _bare(outside)]
    scripts = [_NOTEBOOK_MAGIC.sub(r"\1# ", block).strip("\n") + "\n" for block in blocks]
    trees = {script: parsed(script) for script in scripts if len(script) <= _LONGEST_SCRIPT}
    return [
        script for script, tree in trees.items() if tree and any(isinstance(node, ast.Call) for node in ast.walk(tree))
    ]


def edits_in(reply: str) -> list[ScriptEdit]:
    return [ScriptEdit(before=before, after=after) for before, after in _EDIT.findall(reply) if before.strip()]


def _bare(text: str) -> str:
    """The longest run of paragraphs that parses."""
    start = _FIRST_IMPORT.search(text)
    paragraphs = text[start.start() :][:_LONGEST_SCRIPT].split("\n\n")[:50] if start else []
    runs = ("\n\n".join(paragraphs[:count]) for count in range(len(paragraphs), 0, -1))
    return next((run for run in runs if parsed(run)), "")
