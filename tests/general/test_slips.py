"""Mistakes in the reporter's own code."""

import json

import pytest

from triage.report import read_text

MODEL = """
class Model:
    def __init__(self, big=False):
        self.hidden_size = 8
        if big:
            self.head = 1
    def step(self, batch, scale):
        return {}
"""


@pytest.mark.parametrize(
    "case",
    [
        ("np.zeros(2)", "name:not-imported", "import numpy as np"),
        ("PeftModel.from_pretrained(1)", "name:not-imported", "from peft import PeftModel"),
        ("datetime.now()", "name:not-imported", "from datetime import datetime"),
        ("def f():\n    return parser.parse_args()\nf()", "name:never-defined", "pass it to `f`"),
        ("x = true", "name:misspelt", "+ x = True"),
        ("def f(a):\n    if a:\n        b = 1\n    return b\nf(0)", "name:unbound", "branch"),
        ("n = 0\ndef f():\n    n += 1\nf()", "name:unbound", "global n"),
        (MODEL.format("self.head") + "Model().step(1, 2)", "attribute:never-set", "self.head"),
        (MODEL.format(1) + "Model().step(1)", "call:missing-argument", "`scale=`"),
        (MODEL.format(1) + "Model().step(1, 2, 3)", "call:surplus-argument", "1 more argument "),
        (MODEL.format(1) + "Model.step(batch=1, scale=2)", "call:missing-argument", "on the class"),
        (MODEL.format(1) + "Model().step(1, batch=2)", "call:repeated-argument", "`batch` twice"),
        ("class A:\n    def f(): ...\nA().f()", "call:surplus-argument", "without `self`"),
        ("import argparse\nargs = argparse.Namespace()\nargs.lr", "attribute:flag-not-declared", "`--lr`"),
        ("import re\nre.match('a', 'b').group(0)", "attribute:of-none", "does not match"),
        ("def load(): ...\na, b = load()", "value:unsupported", "`load()` returned nothing"),
        ("batch = {'text': []}\n[x['text'] for x in batch]", "value:indexed-by-name", "`batch` is probably one dict"),
        ("def f(): return 1, 2, 3\na, b = f()", "value:unpacking", "`f` returns"),
        ("a, b = 'x', None\na.upper() + b.upper()[:0]", "attribute:of-none", "`b` is `None`"),
        ("files = []\nfiles[0]", "lookup:index-past-end", "`files` is empty"),
        ("rows = []\n1 / len(rows)", "empty:zero-divisor", "`rows` is empty"),
        ("scores = []\nmax(scores)", "empty:empty-input", "`scores` is empty"),
        ("table = {}\nlang = 'en'\ntable[lang]", "lookup:key-missing", "`table` has no key `en`"),
        ("confidences = {}\nconfidences['a']", "lookup:key-missing", "Whatever built"),
        ("import os\nos.environ['NO_SUCH_NAME']", "lookup:variable-not-set", "export NO_SUCH_NAME="),
        ("print({'loss', [1]})", "container:unhashable", "+ print({'loss': [1]})"),
        ("loss = [1]\nf'{loss:.2f}'", "text:format-spec", "`loss` is a list"),
        ("import json\njson.loads('1\\n2')", "config:invalid-json", "JSON Lines"),
        ("'%s' % (1, 2)", "text:placeholders", "fewer"),
        ("import re\nre.compile('a(')", "text:invalid-pattern", "re.escape"),
        ("float([1])", "conversion:argument-type", "`float` is given a list"),
        ("class A:\n    def _init_(self, a): ...\nA(1)", "class:no-constructor"),
        ("a, b = [1], []\nassert len(a) == len(b)", "own-code:assertion", "different lengths"),
        ("def f(kind):\n    raise ValueError(f'unknown {kind}')\nf('x')", "own-code:unknown-option", "`kind` is `x`"),
        ("def f():\n    return f()\nf()", "own-code:recursion", "`f` calls itself"),
    ],
    ids=lambda case: case[1],
)
def test_a_slip_is_named_with_the_reporters_values(project, case):
    project.check(*case)


@pytest.mark.parametrize(
    "source",
    [
        "import statistics\nstatistics.NormalDist(0, -1)",
        "import string\nstring.Template('$a').substitute({})",
        "import ipaddress\nipaddress.ip_address('x')",
        "try:\n    1 / 0\nexcept Exception:\n    raise RuntimeError('step failed')",
        "import requests\nreply = requests.Response()\nreply._content = b'<html>'\nreply.json()",
    ],
)
def test_a_librarys_own_error_gets_no_general_answer(project, source):
    project.check(source, "")


def test_a_traceback_that_is_cut_short_blames_no_line(project):
    *frames, error = project.run("import os\nos.getcwd()()").splitlines()
    assert project.explain("\n".join([*frames, error])).id == "value:unsupported"
    assert project.explain("\n".join([error, "", *frames])).id == ""
    assert project.explain("\n".join([error.partition(": ")[2], "", *frames])).id == ""


@pytest.mark.parametrize(
    "source",
    [
        "import os\nprint(json.dumps(os.sep))",
        MODEL.format("hidden_size") + "Model().step(1, 2)",
        MODEL.format("self.hiden_size") + "Model().step(1, 2)",
        MODEL.format(1) + "Model().step(1, scales=2)",
        "def f(kind):\n    if kind == 'adamw':\n        pass\n"
        "    else:\n        raise ValueError(f'no {kind}')\nf('adamW')",
        "learning_rate = 1\nprint(lerning_rate)",
        "config = {'batch_size': 1}\nprint(config.batch_size)",
        "scores = {'accuracy': 1}\nprint(scores['acuracy'])",
        "import json\nprint(json.dumps(\n    {1j},\n))",
        "import numpy as np\nnp.ones((2, 2)).argmax(dim=1)",
        "d = {1: 2}\nfor key in d:\n    d[key + 1] = 0",
    ],
)
def test_the_rewrite_repairs_the_program(project, source):
    project.repair(source)


def test_the_real_file_adds_what_the_log_lacks(project):
    assert "read before it is set" in project.here(project.run(MODEL.format("self.head") + "Model().step(1, 2)")).words
    assert "step(self, batch, scale)" in project.here(project.run(MODEL.format(1) + "Model().step(1)")).words
    assert "works in place" in project.here(project.run("rows = [1].sort()\nrows[0]")).words


def test_a_check_that_is_only_restated_is_context_and_no_cause(project):
    answer = project.pipeline.diagnose(read_text(project.run("a, b = 1, 2\nassert a == b")), "log")
    assert (answer.matches, ["print(a, b)" in finding.cause for finding in answer.context]) == ((), [True])


def test_an_imported_file_is_read_too(project, monkeypatch):
    monkeypatch.syspath_prepend(project.root)
    project.write(
        {
            "own_parts.py": "def load_rows(path, batch_size=1): ...\n"
            "class Net:\n    def grow(self):\n        self.size = 1"
        }
    )
    project.repair("from own_parts import load_rows\nload_rows(1, batchsize=2)")
    project.repair("import own_parts\nown_parts.load_row(1)")
    assert "assigns it in `grow`" in project.here(project.run("from own_parts import Net\nNet().size")).words


def test_a_setting_is_found_in_its_section(project):
    source = "import pathlib, yaml\nconfig = yaml.safe_load(pathlib.Path('a.yaml').read_text())\nconfig['epochs']"
    project.repair(source, {"a.yaml": "data:\n  name: a\ntrain:\n  epochs: 2\n"})


def test_the_faulty_word_is_underlined(project):
    location = project.explain(project.run("x = 1 + undefined_thing")).finding.location
    assert (location.line, location.code[slice(*location.columns)]) == (1, "undefined_thing")


def test_a_notebook_names_the_cell_that_has_not_run(project):
    from IPython.core.interactiveshell import InteractiveShell

    shell, outputs = InteractiveShell(), []
    shell._showtraceback = lambda kind, error, lines: outputs.append({"output_type": "error", "traceback": lines})
    shell.run_cell("print(FOLDER)", store_history=True)
    cells = [{"source": "FOLDER = 'out'"}, {"source": "print(FOLDER)", "outputs": outputs}]
    project.write({"a.ipynb": json.dumps({"cells": [{"cell_type": "code", **cell} for cell in cells]})})
    said = project.explain(project.root / "a.ipynb")
    assert (said.id, "FOLDER = 'out'" in said.words) == ("name:cell-not-run", True)


def test_a_missing_comma_is_located(project):
    said = project.explain(project.start("f(\n    a=1\n    b=2,\n)"))
    assert "`train.py:2`" in said.words
    assert "comma" in said.words
