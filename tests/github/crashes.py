"""Reports for the entries in entries/, which exist so that these tests do not depend on the shipped ones."""

from pathlib import Path

ENTRIES = Path(__file__).with_name("entries")


def crash(error, *frames):
    frames = frames or ("train.py",)
    lines = "".join(f'  File "{path}", line 12, in load\n    ledger = read(name)\n' for path in frames)
    return f"It stops with this:\n\n```\nTraceback (most recent call last):\n{lines}{error}\n```\n"


KNOWN_ERROR = "KeyError: no ledger named main"
KNOWN = crash(KNOWN_ERROR)
AMBIGUOUS = crash("IndexError: the ledger has no rows")
UNRUNNABLE = crash("OSError: ledger driver too old")
UNKNOWN = crash("ZeroDivisionError: the ledger's total is nought")
