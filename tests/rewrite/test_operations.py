import json

import pytest

from triage.rewrite import Insert, Keyword, Name, Parameter, Pin, Replace, Setting, filled
from triage.rewrite.apply import apply

ARGUMENTS = "transformers.*TrainingArguments"
RENAME = Keyword(call=ARGUMENTS, name="old", rename="new")
REMOVE = Keyword(call=ARGUMENTS, name="old", remove=True)
HEAD = "from transformers import TrainingArguments as A\n"


def after(text, *rewrites, path="a.py", **others):
    return apply({path: text, **others}, rewrites).get(path, text)


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        ("A(old=1)", "A()"),
        ("A(old=1, b=2)", "A(b=2)"),
        ("A(a=1, old=(2))", "A(a=1)"),
        ("A(\n  a=1,\n  old=f(\n  2),\n)", "A(\n  a=1,\n)"),
        ("A(\n  old=1,  # why\n  b=2\n)", "A(\n  # why\n  b=2\n)"),
        ("A(a=1,  # one,\n  old=2)", "A(a=1,  # one,\n  )"),
        ("A(a='é', old=1,\n  b=2)", "A(a='é',\n  b=2)"),
        ("A(**{'a': 1, 'old': 2})", "A(**{'a': 1})"),
        ("d = {}\nif x:\n    d['old'] = 1\nA(**d)", "d = {}\nif x:\n    pass\nA(**d)"),
        ("d = dict(old=1)\nd.pop('old')\nA(**d)", "d = dict(old=1)\nd.pop('old')\nA(**d)"),
        ("B(old=1)", "B(old=1)"),
    ],
)
def test_a_keyword_is_removed_with_its_comma_and_nothing_else(before, expected):
    assert after(HEAD + before, REMOVE) == HEAD + expected


def test_one_rename_reaches_a_keyword_a_config_and_a_flag():
    sources = {
        "a.py": HEAD + "import yaml\nwith open('c.yaml') as f:\n    A(**yaml.safe_load(f)['train'])\n",
        "c.yaml": "old: 0\ntrain:\n  old: 1  # stays\n",
        "b.py": "import transformers as t\nt.HfArgumentParser(t.TrainingArguments)\n",
        "run.sh": 'ARGS="--old=1 --b 2"\ntorchrun --old 3 b.py $ARGS\npython other.py --old 1\n',
    }
    assert apply(sources, [RENAME]) == {
        "c.yaml": "old: 0\ntrain:\n  new: 1  # stays\n",
        "run.sh": sources["run.sh"].replace("--old=1", "--new=1"),
    }


def test_a_rename_never_makes_a_keyword_twice():
    assert after(HEAD + "A(old=1, new=2)", RENAME) == HEAD + "A(old=1, new=2)"
    other = Keyword(call=ARGUMENTS, name="older", rename="new")
    assert after(HEAD + "A(old=1, older=2)", RENAME, other) == HEAD + "A(new=1, older=2)"


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        ("x.map()", "x.map(b=True)"),
        ("x.map(f, b=False)", "x.map(f, b=True)"),
        ("x.map(i for i in y)", "x.map((i for i in y), b=True)"),
        ("x.map((f))", "x.map((f), b=True)"),
        ("x.map(\n    f,  # note\n)", "x.map(\n    f,  # note\n    b=True,\n)"),
        ("x.map(\n    f\n)", "x.map(\n    f,\n    b=True\n)"),
    ],
)
def test_a_keyword_is_set_in_the_layout_of_the_call(before, expected):
    assert after(before, Keyword(call="*.map", name="b", value="True")) == expected


def test_a_moved_value_that_is_not_ready_for_the_config_is_set_on_it_later():
    move = Keyword(call="*Trainer", name="n", move_to="args")
    assert after("c = C()\nTrainer(args=c, n=2)\n", move) == "c = C(n=2)\nTrainer(args=c)\n"
    assert after("c = C()\nn = 2\nTrainer(args=c, n=n)\n", move) == "c = C()\nn = 2\nc.n = n\nTrainer(args=c)\n"


def test_two_moves_build_one_config():
    moves = [Keyword(call="load", name=name, move_to="config", build="lib.Config") for name in "ab"]
    assert after("import lib\nload(a=1, b=2)\n", *moves) == "import lib\nload(config=lib.Config(a=1, b=2))\n"


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        ("from a import Old\nOld()\n", "from b import New\nNew()\n"),
        ("from a import Old as O\nO()\n", "from b import New as O\nO()\n"),
        ("from a import K, Old\nOld()\n", "from a import K\nfrom b import New\nNew()\n"),
        ("from a import Old\nNew = 1\nOld()\n", "from b import New as Old\nNew = 1\nOld()\n"),
        ("from a import Old\ndef f(Old): Old()\n", "from b import New\ndef f(Old): Old()\n"),
        ("import a\na.Old()\n", "import a\nfrom b import New\nNew()\n"),
        ("from c import Old\n", "from c import Old\n"),
    ],
)
def test_a_name_is_replaced_with_its_import(before, expected):
    assert after(before, Name(old="a.Old", new="b.New")) == expected


def test_a_name_whose_result_is_used_is_not_deleted():
    assert after("from a import f, g\nf()\n", Name(old="a.f", new="")) == "from a import g\n"
    assert after("from a import f\nx = f()\n", Name(old="a.f", new="")) == "from a import f\nx = f()\n"


def test_an_insert_uses_the_users_names_and_waits_for_them():
    insert = Insert(after="*Model.load", code="$target.resize(len($tok))", names={"tok": "*Tokenizer.load"})
    before = "def main():\n    net = Model.load().to(0)\n    t = Tokenizer.load()  # here\n    train()\n"
    expected = before.replace("    train", "    net.resize(len(t))\n    train")
    assert after(before, insert) == expected == after(expected, insert)
    assert after("net = Model.load()\n", insert) == "net = Model.load()\n"


def test_calling_an_object_is_not_the_call_that_made_it():
    before = "from lib import Model\nnet = Model.load()\nout = net(1)\n"
    assert after(before, Insert(after="*Model.load", code="$target.eval()")) == before.replace(
        "out =", "net.eval()\nout ="
    )


def test_a_replacement_that_holds_its_own_pattern_is_made_once():
    rewrite = Replace(old="$x.numpy()", new="$x.float().numpy()")
    assert after(after("(a + b).numpy()", rewrite), rewrite) == "(a + b).float().numpy()"


def test_lines_are_followed_while_earlier_rewrites_move_them():
    rewrites = [
        Name(old="a.Old", new="b.New"),
        Keyword(call="b.New", name="k", value="1", path="/home/x/a.py", line=3),
    ]
    assert after("from a import K, Old\nOld()\nOld()\n", *rewrites).endswith("New()\nNew(k=1)\n")


def test_a_parameter_is_added_and_passed_on():
    before = "class T(Trainer):\n    def log(self, logs):\n        super().log(logs)\n"
    expected = before.replace("logs):", "logs, at=None):").replace("log(logs)", "log(logs, at)")
    assert after(before, Parameter(method="T.log", name="at")) == expected


@pytest.mark.parametrize(
    ("path", "before", "rewrite", "expected"),
    [
        ("r.sh", "python a.py \\\n  --x 1 \\\n  --y\n", {"kind": "flag", "remove": True}, "python a.py \\\n  --y\n"),
        ("r.sh", "python a.py \\\n  --x\necho\n", {"kind": "flag", "remove": True}, "python a.py\necho\n"),
        ("r.sh", "python a.py --x > log\n", {"kind": "flag", "value": '"a b"'}, "python a.py --x 'a b' > log\n"),
        (
            "r.sh",
            "# --x 1\npython a.py\n",
            {"kind": "flag", "value": "2", "beside": "*.py"},
            "# --x 1\npython a.py --x 2\n",
        ),
        ("r.sh", "cd a\npython a.py\n", {"kind": "variable", "value": "0"}, "cd a\nexport x=0\npython a.py\n"),
        ("c.json", '{\n\t"a": 1,\n\t"x": 2\n}', {"kind": "key", "remove": True}, '{\n\t"a": 1\n}'),
        ("c.yaml", "x: steps # c\n", {"kind": "key", "value": '"no"'}, 'x: "no" # c\n'),
        ("c.yaml", "a: &n 1\nx: *n\nb: 2\n", {"kind": "key", "remove": True}, "a: &n 1\nb: 2\n"),
        ("c.yaml", "- a: 1\n", {"kind": "key", "value": "1e-6", "beside": "a"}, "- x: 1.0e-06\n  a: 1\n"),
        ("c.yaml", "x: &n 1\nb: *n\n", {"kind": "key", "remove": True}, "x: &n 1\nb: *n\n"),
    ],
)
def test_a_setting_is_written_in_each_files_syntax(path, before, rewrite, expected):
    assert after(before, Setting(name="x", **rewrite), path=path) == expected


def test_a_pin_keeps_extras_and_comments():
    before = "Huggingface_Hub[cli]>=0.2,<0.3  # why\ntorch"
    pins = [Pin(requirement="huggingface-hub<1"), Pin(requirement="evaluate")]
    assert after(before, *pins, path="requirements.txt") == "Huggingface_Hub[cli]<1  # why\ntorch\nevaluate\n"


def test_a_notebook_is_read_across_cells_and_magics():
    cells = ["!pip install x \\\n  y\n" + HEAD, "%%bash\nif true; then\n", "broken(", "%time f()\nA(old='\U0001f600')"]
    notebook = {"cells": [{"cell_type": "code", "source": cell.splitlines(True)} for cell in cells]}
    before = json.dumps(notebook, indent=1)
    assert after(before, RENAME, path="n.ipynb") == before.replace("A(old", "A(new")


def test_a_value_from_a_report_never_becomes_code():
    rewrite = Keyword(call="f", name="n", value="$size")
    assert filled(rewrite, {"size": "12"}).value == "12"
    assert after("f()", filled(rewrite, {"size": "__import__('os')"})) == "f()"
