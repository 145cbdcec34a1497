"""Writing a small project, and repairing it."""

import textwrap

import pytest

from triage.fix import repair
from triage.settings import load_settings
from triage.verify.sandbox.bubblewrap import bubblewrap_problem

COMMAND = ["python", "train.py"]
needs_sandbox = pytest.mark.skipif(bool(bubblewrap_problem()), reason="it needs bubblewrap")

MISSING_IMPORTS = """\
rate = math.sqrt(4)
print(json.dumps({"rate": rate}))
"""


def repaired(folder, script=None, command=COMMAND, settings=None, **options):
    if script is not None:
        (folder / "train.py").write_text(textwrap.dedent(script).lstrip("\n"))
    options = {"confirm": lambda question: question.startswith("There is no sandbox"), **options}
    return repair(command, folder, load_settings(**{"offline": True, **(settings or {})}), **options)


def added(result):
    return [line[1:].strip() for line in result.diff.splitlines() if line[:1] == "+" and line[:3] != "+++"]


def assert_fixed_with(result, wanted):
    assert result.outcome == "fixed", (result.left, result.diff)
    assert [text for text in wanted if text not in "\n".join(added(result))] == [], result.diff


def snapshot(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mode, path.stat().st_mtime_ns) for path in files}
