"""Coverage-guided fuzzing of the reader: `python -m tests.report.fuzz -max_total_time=300`. Needs atheris."""

import io
import re
import shutil
import sys
import tempfile
from pathlib import Path

WORDS = [
    *(
        "\n",
        "\r",
        " ",
        "    ",
        '"',
        "`",
        "```",
        ": ",
        "...",
        "> ",
        "\\n",
        "\x1b[31m",
        "\u202e",
        "&#27;",
        "&#x202e;",
        "1.2.3",
    ),
    *("Traceback (most recent call last):", "Traceback (most recent call last)", "Original ", "Exception Group "),
    *('File "a.py", line 1', ", in f", "File a.py:1, in f()", "Cell In[1], line 2", "----> 2 ", "a.py:1: ", "E   "),
    *("╭── Traceback (most recent call last) ─╮", "│ ", "╰────╯", "| ", "+-+---------------- 1 ----------------"),
    *("ValueError", "ChildFailedError", "RayTaskError(KeyError)", "Caught KeyError in DataLoader worker", "Killed"),
    *("During handling of the above exception, another exception occurred:", "Fatal Python error: Aborted"),
    *("Stack (most recent call first):", "exitcode: -9", "[rank1]: ", "0: ", "torch ", "/home/a/", "step 1"),
    *(
        "password=",
        "--token ",
        "hf_",
        "#012",
        "timestamp,message\n",
        '[{"timestamp": 1, "message": "',
        "PK\x03\x04",
        "^^^",
    ),
    *('{"log": "', '"}', '{"cells": [{"outputs": [{"output_type": "error", "traceback": ["', '"]}]}]}'),
]
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def check(data: bytes) -> None:
    """Reading either refuses the input or gives a report with nothing unprintable in it."""
    from triage.errors import TriageError
    from triage.report import REQUESTS, read_stream

    try:
        report = read_stream(io.BytesIO(data), "input")
    except TriageError:
        return
    assert not _UNPRINTABLE.search(report.text)
    assert set(report.missing) <= set(REQUESTS)
    for failure in filter(None, (report.failure, *report.others)):
        assert re.fullmatch("[0-9a-f]{12}", failure.fingerprint)
        assert not _UNPRINTABLE.search("".join(error.type + error.message for error in failure.errors))


def main() -> None:
    import atheris

    with atheris.instrument_imports(include=["triage"]):
        import triage.report  # noqa: F401
    with tempfile.TemporaryDirectory() as scratch:
        corpus = shutil.copytree(Path(__file__).parent / "logs", Path(scratch, "corpus"))
        dictionary = Path(scratch, "words")
        escaped = ("".join(f"\\x{byte:02x}" for byte in word.encode()[:64]) for word in WORDS)
        dictionary.write_text("".join(f'"{word}"\n' for word in escaped))
        atheris.Setup(
            [sys.argv[0], str(corpus), f"-dict={dictionary}", "-max_len=3000", "-timeout=10", *sys.argv[1:]], check
        )
        atheris.Fuzz()


if __name__ == "__main__":
    main()
