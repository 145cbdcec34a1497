"""A small entry whose repro needs only the standard library, and ways to run triage on it."""

import os
import subprocess
import sys
import time
from pathlib import Path

import psutil

from triage.kb.load import KnowledgeBase
from triage.settings import load_settings
from triage.verify.local import run_plan
from triage.verify.plan import whole_plans

ROOT = Path(__file__).parent.parent
TRIAGE = [sys.executable, "-m", "triage"]

SCRIPT = """\
import json

text = "{'steps': 3}"
config = json.loads(text)


def check():
    assert config == {"steps": 3}, "the settings were lost"
"""

LOG = """\
Traceback (most recent call last):
  File "/srv/job/train.py", line 12, in load_config
    config = json.loads(text)
  File "/usr/lib/python3.11/json/decoder.py", line 353, in raw_decode
    obj, end = self.scan_once(s, idx)
json.decoder.JSONDecodeError: Expecting property name enclosed in double quotes: line 1 column 2 (char 1)
"""

HEAD = """\
format = 1
title = "JSON with single quotes"
headline = "Your JSON goes wrong at column {column}"
cause = "JSON needs double quotes."
values = { column = "1" }
"""

EVIDENCE = r"""
[[signs]]
weight = "likely"
type = "JSONDecodeError"
message = 'property name enclosed in double quotes(: line \d+ column (?P<column>\d+))?'

[[examples]]
text = "JSONDecodeError: Expecting property name enclosed in double quotes"

[[examples]]
expect = "no-match"
text = "JSONDecodeError: Extra data"
"""


def repro(device="cpu", extra=""):
    return f'\n[[repros]]\ndevice = "{device}"\nproves = "the settings load"\n{extra}\n'


def change(kind, after, extra="", before="config = json.loads(text)", title="Change it"):
    words = 'cost = "None."' if kind == "fixes" else 'why = "It goes wrong."'
    edits = f"edits = [{{ before = '''{before}''', after = '''{after}''' }}]"
    return f'\n[[{kind}]]\ntitle = "{title}"\n{words}\n{edits}\n{extra}\n'


GOOD_FIX = change("fixes", "config = json.loads(text.replace(chr(39), chr(34)))", title="Use double quotes")


def write_entry(root, name="single-quotes", *, head=HEAD, evidence=EVIDENCE, run=None, changes=GOOD_FIX, script=SCRIPT):
    folder = root / name
    folder.mkdir(exist_ok=True)
    (folder / "entry.toml").write_text(head + evidence + (repro() if run is None else run) + changes)
    (folder / "repro.py").write_text(script)
    return folder


def run_entry(root, name="single-quotes", reported=None, **settings):
    """Run every fix and trap in this interpreter's environment, with a cache beside the entries."""
    chosen = load_settings(**{"python": sys.executable, "cache_dir": root.parent / "cache", **settings})
    kb = KnowledgeBase([root])
    [plan] = whole_plans(kb.entry(name), chosen.device)
    return run_plan(plan.model_copy(update={"reported": reported or {}}), kb, chosen)


def triage(*arguments, stdin="", **variables):
    environment = {**os.environ, "PYTHONPATH": str(ROOT), **{name: str(value) for name, value in variables.items()}}
    command = [*TRIAGE, *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, text=True, env=environment, timeout=900)


def wait_until(condition, patience=120):
    deadline = time.monotonic() + patience
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return value


def living(marker):
    """Processes with this word among their arguments."""
    return [process for process in psutil.process_iter(["cmdline"]) if marker in (process.info["cmdline"] or ())]
