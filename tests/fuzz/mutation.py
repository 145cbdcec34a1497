"""Sound inputs to start from, and small changes to them."""

import ast
import re
import tomllib
from functools import cache
from pathlib import Path

from tests.report.fuzz import WORDS

ROOT = Path(__file__).parents[2]
_TOKEN = re.compile(r"\w+|\s|.")
_NUMBERS = ("0", "1", "-1", "00", "1.5", "9" * 30, "9" * 5000, "²", "٣", "", "nan", "1e999")
_ODD = (*"()[]{}'\"\\,.:;#*=$%|&\t\f\0é🙂", "\\\n", "\r\n", "", "None", "()", "[]", "''", "**k", "*a", " # é\n")


@cache
def strings_in(*folders):
    """The string constants of the tests in these folders."""
    trees = (ast.parse(path.read_text()) for name in folders for path in sorted((ROOT / "tests" / name).glob("*.py")))
    values = (node.value for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return [value for value in values if isinstance(value, str) and len(value) > 15]


@cache
def logs():
    entries = (tomllib.loads(path.read_text()) for path in sorted(ROOT.glob("kb/*/entry.toml")))
    recorded = (path.read_text(errors="replace") for path in sorted(ROOT.glob("tests/report/logs/*")))
    messages = (text for text in strings_in("general", "releases") if re.search(r"\wError: ", text))
    return [*recorded, *messages, *(example["text"] for entry in entries for example in entry.get("examples", ()))]


def mutated(text, random, others=WORDS):
    """With up to three changes to tokens or lines. They lean to the end, where a log has its error."""
    for _ in range(random.randint(1, 3)):
        pieces = (_TOKEN.findall(text) if random.random() < 0.8 else text.splitlines(keepends=True)) or [""]
        at = random.randrange(len(pieces) if random.random() < 0.5 else min(len(pieces), 60))
        at = len(pieces) - 1 - at
        numbers = [place for place, piece in enumerate(pieces) if piece.isdigit()]
        match random.randrange(7):
            case 0:
                del pieces[at : at + random.randint(1, 4)]
            case 1:
                pieces.insert(at, random.choice(pieces))
            case 2:
                pieces[at] = random.choice(pieces)
            case 3:
                pieces.insert(at, random.choice(others))
            case 4 if numbers:
                pieces[random.choice(numbers[-6:])] = random.choice(_NUMBERS)
            case 5 if random.random() < 0.3:
                del pieces[at:]
            case _:
                pieces[at : at + random.randint(0, 1)] = [random.choice(_ODD)]
        text = "".join(pieces)
    return text


def damaged(data, random):
    data = bytearray(data)
    for _ in range(random.randint(1, 4)):
        at = random.randrange(len(data) + 1)
        data[at : at + random.choice((1, 1, 1, 2, 50))] = [random.choice((0, 1, 255, random.randrange(256)))]
    return bytes(data)
