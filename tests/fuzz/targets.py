"""Mutation fuzzing: `python -m tests.fuzz.targets SECONDS [TARGET]... [--logs FOLDER]`. SECONDS is CPU time for each.

A target makes one input from a `Random`, and raises if triage fails on it. The number printed with a fault repeats it.
"""

import argparse
import ast
import bz2
import contextlib
import gzip
import inspect
import io
import json
import lzma
import subprocess
import tarfile
import tempfile
import textwrap
import time
import traceback
import warnings
import zipfile
from functools import cache
from pathlib import Path
from random import Random
from unittest import mock

from ruamel.yaml import YAML

from tests.check.project import NEW
from tests.fuzz.mutation import damaged, logs, mutated, strings_in
from tests.report import fuzz as reader
from triage import to_json, to_markdown
from triage.check import check
from triage.errors import TriageError
from triage.llm import guards, reply
from triage.pipeline import Pipeline
from triage.report import read_text
from triage.report.parse import python_errors
from triage.settings import load_settings

_IMPORTS = "import os, torch, transformers, trl\nfrom transformers import *\nfrom trl import *\n"
_LAUNCHED = "from transformers import *\nHfArgumentParser(TrainingArguments).parse_args_into_dataclasses()\n"
_LOADS = "import yaml\nfrom transformers import *\nTrainingArguments(**yaml.safe_load(open('c.yaml')))\n"
_OPTIONS = ("evaluation_strategy steps", "warmup_ratio 0.1", "no_cuda true", "overwrite_output_dir true")
_OPTIONS += ("group_by_length true", "logging_dir logs", "learning_rate 2e-5", "output_dir out", "optim adamw_hf")


def messages(random):
    text = mutated(random.choice(strings_in("report", "general")), random)
    for name, parser in inspect.getmembers(python_errors, inspect.isfunction):
        if parser.__module__ == python_errors.__name__ and not name.startswith("_"):
            parser(text)


def containers(random):
    log = random.choice(logs())
    rows = list(enumerate(log.splitlines()))
    exports = (
        json.dumps([{"timestamp": number, "message": line} for number, line in rows]),
        "\n".join(json.dumps({"log": f"{line}\n", "time": str(number)}) for number, line in rows),
        "timestamp,message\n" + "".join(f'{number},"{line.replace(chr(34), chr(34) * 2)}"\n' for number, line in rows),
        json.dumps({"cells": [{"source": ["f()"], "outputs": [{"output_type": "error", "traceback": [log]}]}]}),
    )
    if random.random() < 0.4:
        return reader.check(mutated(random.choice(exports), random).encode())
    data = log.encode()
    for _ in range(random.randint(1, 2)):
        data = random.choice((_zip, _zip, _tar, gzip.compress, bz2.compress, lambda it: lzma.compress(it, preset=0)))(
            data
        )
    return reader.check(damaged(data, random))


def answers(random):
    """No explainer and no renderer raises."""
    log = random.choice(logs())
    if random.random() < 0.3:  # Another log's error under these frames.
        log = "\n".join([*log.rstrip().splitlines()[:-1], *random.choice(logs()).rstrip().splitlines()[-1:]])
    faults = []
    with mock.patch("triage.logs.event", lambda name, level=0, error=None, **_: faults.append(error)):
        try:
            report = read_text(mutated(log, random))
        except TriageError:
            return
        answer = _pipeline().diagnose(report, "<text>")
    for fault in filter(None, faults):
        raise fault
    assert not any("bug in triage" in note for note in answer.notes)
    json.dumps(to_json(answer), allow_nan=False)
    to_markdown(answer).encode()


def replies(random):
    said = mutated(random.choice(strings_in("llm")), random)
    list(guards.problems(said))
    list(guards.problems(f"Use `{said}`."))
    whole = {
        "title": "T",
        "cause": said,
        "install": ["trl"],
        "claims": [{"kind": "added", "subject": "a", "release": 1}],
    }
    with contextlib.suppress(reply.Malformed):
        reply.parse(mutated(json.dumps(whole), random))


def rewrites(random):
    """`check --fix --review` does not fail, and a file that parsed still does."""
    files = _project(random)
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).write_bytes(text.encode())
        checked = check(root=Path(folder), targets=NEW)
        assert not any("bug in triage" in why for why in checked.skipped.values()), files
        for path, data in checked.fix(review=True).contents().items():
            assert _parses(path.name, data.decode()) or not _parses(path.name, files[path.name]), (files, data)


def _project(random):
    options = [option.split() for option in random.sample(_OPTIONS, random.randint(1, 5))]
    flags = random.choice((" ", " \\\n  ")).join(f"--{name}{random.choice(' =')}{value}" for name, value in options)
    command = random.choice(("{}\n", "if true; then\n{}\nfi\n", "x=$({})\n", "{} && echo 'done'\n", "f() {{ {}; }}\n"))
    command = random.choice((command, "case $1 in\na) {};;\nesac\n", "yes |\n{} >out 2>&1\n")).format(
        f"python train.py {flags}"
    )
    code = "\n".join(random.choice(_snippets()) for _ in range(random.randint(1, 2)))
    code = random.choice((code, code, f"def main():\n{textwrap.indent(code, '    ')}\n", f"if x: {code}; y = 1"))
    match random.randrange(5):
        case 0:
            return {"train.py": _LAUNCHED, "run.sh": mutated(command, random)}
        case 1:
            pairs = [f"{name}: {value}" for name, value in options]
            config = "\n".join(pairs) if random.random() < 0.7 else f"{{{', '.join(pairs)}}}"
            return {"train.py": _LOADS, "c.yaml": mutated(config, random, ("&a ", "*a", "!!str ", "? ", "- ", "|\n  "))}
        case 2:
            sources = (_IMPORTS, _still_python(code, random), mutated(f"!{command}", random))
            cells = [{"cell_type": "code", "source": random.choice((it, it.splitlines(True)))} for it in sources]
            notebook = json.dumps({"cells": cells}, indent=random.choice((None, 1)), ensure_ascii=random.random() < 0.5)
            return {"train.py": _LAUNCHED, "n.ipynb": notebook}
    return {"train.py": _IMPORTS + _still_python(code, random)}


def _still_python(code, random):
    tries = (mutated(code, random, ("\n", ", ", "; ", "(", ")")) for _ in range(30))
    return next((text for text in tries if _parses("a.py", text)), code)


def _parses(name, text):
    if name.endswith(".sh"):
        return subprocess.run(["bash", "-n"], input=text.encode(), capture_output=True, check=False).returncode == 0
    try:
        with warnings.catch_warnings(action="ignore"):
            if name.endswith(".ipynb"):
                compile("".join(json.loads(text)["cells"][1]["source"]), name, "exec")
            elif name.endswith(".yaml"):
                YAML(typ="safe", pure=True).load(text)
            else:
                compile(text, name, "exec")
    except Exception:
        return False
    return True


@cache
def _snippets():
    texts = (textwrap.dedent(text) for text in strings_in("check", "rewrite"))
    return [text for text in texts if _parses("a.py", text) and "import *" not in text and _does_something(text)]


def _does_something(code):
    return any(isinstance(node, ast.Call | ast.ImportFrom | ast.ClassDef) for node in ast.walk(ast.parse(code)))


@cache
def _pipeline():
    return Pipeline(load_settings(verify=False, offline=True))


def _zip(data):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", (0, 8, 12, 14)[len(data) % 4]) as archive:
        archive.writestr(zipfile.ZipInfo("é.log"), data, archive.compression)
    return buffer.getvalue()


def _tar(data):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        member = tarfile.TarInfo("é.log")
        member.size = len(data)
        archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()[: 2048 + len(data)]


TARGETS = {target.__name__: target for target in (messages, containers, answers, replies, rewrites)}


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("seconds", type=float)
    parser.add_argument("targets", nargs="*", default=list(TARGETS))
    parser.add_argument("--logs", type=Path, action="append", default=[], help="a folder of more logs to start from")
    parser.add_argument("--first", type=int, default=0, help="the number of the first input")
    options = parser.parse_args()
    more = (path for folder in options.logs for path in sorted(folder.rglob("*")) if path.is_file())
    logs().extend(path.read_text(errors="replace")[-3000:] for path in more)
    faults = set()
    for name in options.targets:
        end, number = time.process_time() + options.seconds, options.first
        while time.process_time() < end:
            try:
                TARGETS[name](Random(number))
            except Exception as error:
                last = traceback.extract_tb(error.__traceback__)[-1]
                if (place := (last.filename, last.lineno)) not in faults or isinstance(error, AssertionError):
                    faults.add(place)
                    print(f"{name} {number}:", "".join(traceback.format_exception(error, limit=-3))[:1800], flush=True)
            number += 1
        print(f"{name}: {number - options.first} inputs", flush=True)
    return 1 if faults else 0


if __name__ == "__main__":
    raise SystemExit(main())
