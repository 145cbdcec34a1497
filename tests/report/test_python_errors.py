"""Messages come from the running interpreter, or are the wordings of older and newer ones."""

import pytest

from triage.report.parse import python_errors as errors

SETUP = """
class Run:
    def step(self, batch, *, scale): ...
def late():
    total += 1
"""
READERS = [
    errors.no_module,
    errors.no_import,
    errors.no_attribute,
    errors.unexpected_keyword,
    errors.repeated_argument,
    errors.missing_arguments,
    errors.surplus_arguments,
    errors.undefined,
    errors.unsupported,
    errors.bad_operands,
    errors.bad_index,
    errors.bad_unpacking,
]


def readings(message):
    return [(type(value).__name__, *value) for read in READERS if (value := read(message))]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import no_such_thing.part", ("NoModule", "no_such_thing", "")),
        ("import shlex.part", ("NoModule", "shlex.part", "shlex")),
        ("import json; json.parse", ("NoAttribute", "json", "parse", "module", False)),
        ("Run.loss", ("NoAttribute", "Run", "loss", "class", False)),
        ("None.shape", ("NoAttribute", "NoneType", "shape", "instance", False)),
        ("Run().step(1, size=2)", ("UnexpectedKeyword", "Run.step", "size")),
        ("Run().step(1, batch=2)", ("RepeatedArgument", "Run.step", "batch", False)),
        ("Run.step(scale=1)", ("MissingArguments", "Run.step", ("self", "batch"), False)),
        ("Run().step(1)", ("MissingArguments", "Run.step", ("scale",), True)),
        ("Run().step(1, 2)", ("SurplusArguments", "Run.step", 2, 3)),
        ("model", ("Undefined", "model", "global")),
        ("late()", ("Undefined", "total", "local")),
        ("a, b = None", ("Unsupported", "NoneType", "iterate")),
        ("len(3)", ("Unsupported", "int", "len")),
        ("Run()()", ("Unsupported", "Run", "call")),
        ("0.0 <= '2e-4'", ("BadOperands", "<=", "float", "str")),
        ("None ** 2", ("BadOperands", "**", "NoneType", "int")),
        ("key = 'text'; [][key]", ("BadIndex", "list", "str")),
        ("a, b, c = 1, 2", ("BadUnpacking", 3, 2)),
    ],
)
def test_a_real_error_has_one_reading(code, expected):
    with pytest.raises(Exception) as raised:
        exec(SETUP + code, {})
    assert readings(str(raised.value)) == [expected]


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("local variable 'loss' referenced before assignment", ("Undefined", "loss", "local")),
        ("free variable 'x' referenced before assignment in enclosing scope", ("Undefined", "x", "enclosing")),
        (
            "__init__() got an unexpected keyword argument 'lr'. Did you mean 'ls'?",
            ("UnexpectedKeyword", "__init__", "lr"),
        ),
        ("string indices must be integers", ("BadIndex", "string", "")),
        ("too many values to unpack (expected 2, got 3)", ("BadUnpacking", 2, 3)),
        ("argument of type 'NoneType' is not a container or iterable", ("Unsupported", "NoneType", "iterate")),
        ("cannot import name \u2018A\u2019 from \u2018b.c\u2019 (/x/c.py)", ("NoImport", "A", "b.c", "/x/c.py", False)),
        (
            "cannot import name 'A' from partially initialized module 'b' (most likely due to a circular import)"
            " (/b.py)",
            ("NoImport", "A", "b", "/b.py", True),
        ),
        (
            "cannot import name 'A' from 'trl' (consider renaming '/x/trl.py' if it has the same name as a library)",
            ("NoImport", "A", "trl", "/x/trl.py", False),
        ),
        (
            "partially initialized module 'b' from '/b.py' has no attribute 'c' (most likely due to a circular import)",
            ("NoAttribute", "b", "c", "module", True),
        ),
        (
            "BertTokenizer has no attribute vocab_file",
            ("NoAttribute", "BertTokenizer", "vocab_file", "instance", False),
        ),
    ],
)
def test_other_releases_word_it_differently(message, expected):
    assert readings(message) == [expected]


def test_the_subject_and_the_suggestion_are_told_apart():
    message = "'Run' object has no attribute 'los'. Did you mean: 'loss'?"
    assert (errors.subject(message), errors.suggestion(message)) == ("los", "loss")
    assert errors.subject("'labels'") == "labels"
    assert errors.subject("CUDA out of memory") == ""
