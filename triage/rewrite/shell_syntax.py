"""Whether a shell script still parses after an edit. `bash -n` reads a script and runs none of it."""

import shlex
import shutil
import subprocess

from triage.rewrite.documents import Document
from triage.rewrite.notebooks import as_shell
from triage.rewrite.shell import commands_of

_SECONDS = 10


def still_parses(old: Document, new: Document) -> bool:
    """For a script, or for the shell commands of a notebook."""
    pairs = [(old.text, new.text)]
    if old.kind == "notebook":
        before = {cell.number: as_shell(cell.source) for cell in old.cells}
        pairs = [(before.get(cell.number, ""), as_shell(cell.source)) for cell in new.cells]
    return all(a.split() == b.split() or _parses(b) or (not _parses(a) and _is_alike(a, b)) for a, b in pairs)


def _parses(text: str) -> bool:
    """False too if there is no shell to ask."""
    bash, sh = shutil.which("bash"), shutil.which("sh")
    if not (shell := bash or sh):
        return False
    command = [shell, "--norc", "-O", "extglob", "-n"] if bash else [shell, "-n"]
    script = text.replace("\r\n", "\n").encode(errors="replace")
    try:
        return not subprocess.run(command, input=script, capture_output=True, env={}, timeout=_SECONDS).returncode
    except (OSError, subprocess.TimeoutExpired):
        return False


def _is_alike(old: str, new: str) -> bool:
    """Where no shell reads the original, as with zsh's own syntax: no block can be emptied, nor a quote left open."""
    before, after = (len(commands_of(Document("script.sh", text))) for text in (old, new))
    return after >= before and _closes_quotes(new) >= _closes_quotes(old)


def _closes_quotes(text: str) -> bool:
    try:
        shlex.split(text, comments=True)
    except ValueError:
        return False
    return True
