"""Encodings, archives, folders, long logs and input that can't be read."""

import gzip
import io
import random

import pytest

from triage.errors import TriageError
from triage.report import limits, read_parts, read_paths, read_stream, read_text

CRASH = """Traceback (most recent call last):
  File "/job/train.py", line 3, in <module>
    run()
ValueError: café is shut
"""
STEPS = "".join(f"{{'loss': 0.{step:04}, 'learning_rate': 1e-05, 'epoch': 0.5}}\n" for step in range(20_000))


class Pipe(io.RawIOBase):
    """Can't seek, and hands over a little at a time."""

    def __init__(self, data, at_once):
        self.data, self.at_once = io.BytesIO(data), at_once

    def read(self, size=-1):
        return self.data.read(min(size, self.at_once))


FILES = {
    "bom": CRASH.encode("utf-8-sig"),
    "crlf": CRASH.replace("\n", "\r\n").encode(),
    "cr": CRASH.replace("\n", "\r").encode(),
    "powershell": CRASH.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 without a mark": CRASH.encode("utf-16-be"),
    "utf-32": CRASH.encode("utf-32"),
    "windows code page": CRASH.encode("cp1252"),
    "invalid bytes": b"\xff\xc3 \x81\n" + CRASH.encode(),
    "zeros from a network disk": b"started\n" + bytes(20_000) + CRASH.encode(),
    "gzip": gzip.compress(CRASH.encode()),
    "gzip in two members": gzip.compress(CRASH[:50].encode()) + gzip.compress(CRASH[50:].encode()),
    "gzip of utf-16": gzip.compress(CRASH.encode("utf-16")),
    "gzip cut off": gzip.compress(CRASH.encode())[:-6],
}


@pytest.mark.parametrize("kind", FILES)
def test_any_ordinary_file_reads_like_a_clean_one(kind):
    assert read_stream(Pipe(FILES[kind], 7), "stdin").failure == read_text(CRASH).failure


def test_a_chinese_code_page_is_decoded():
    assert read_parts(["OSError: 找不到指定的模块".encode("gbk")]).failure.message == "找不到指定的模块"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf \r\n", "is empty"),
        (gzip.compress(b""), "is empty"),
        (b"\x89PNG\r\n\x1a\n", "is an image"),
        (b'\x10\x27\0\0\0\0\0\0{"weight": {', "is a safetensors file"),
        (b"PK\x03\x04", "is a damaged zip archive"),
        (random.Random(0).randbytes(5000), "is a binary file"),
        (b"\x1f\x8b nonsense", "is a damaged gzip file"),
        (None, "No such file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_input_is_refused_by_name(tmp_path, content, cause):
    path = tmp_path / "run.log"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(TriageError, match=f"run.log.*{cause}"):
        read_paths([path])


def test_a_gzip_bomb_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "DECOMPRESSED_BYTES", 2 * limits.MIB)
    with pytest.raises(TriageError, match="decompresses to more than 2 MiB"):
        read_stream(io.BytesIO(gzip.compress(b"a\n" * 2 * limits.MIB)), "bomb.gz")


def test_a_folder_of_rank_logs_is_one_job(tmp_path):
    (tmp_path / "rank0.log").write_text(
        "torch 2.4.0\n" + CRASH.replace("ValueError: café is shut", "OSError: Broken pipe")
    )
    (tmp_path / "rank_3").mkdir()
    (tmp_path / "rank_3" / "stderr").write_text(CRASH)
    (tmp_path / "weights.bin").write_bytes(b"PK\x03\x04")
    report = read_paths([tmp_path])
    assert (report.failure.type, report.failure.ranks, report.stated) == ("ValueError", (3,), {"torch": "2.4.0"})
    assert "weights.bin" in report.notes[0]


def test_a_folder_without_text_is_refused(tmp_path):
    with pytest.raises(TriageError, match="no readable text file"):
        read_paths([tmp_path])


def test_an_issue_and_its_attachments_are_one_report():
    report = read_parts([b"peft 0.9.0, log attached", b"\x89PNG", gzip.compress(CRASH.encode())], title="It crashes")
    assert (report.failure.type, report.stated, len(report.notes)) == ("ValueError", {"peft": "0.9.0"}, 1)
    assert read_parts([b""]).failure is None


@pytest.mark.parametrize("before", [0, limits.HEAD_BYTES - 40, 2 * limits.MIB - 40, 3 * limits.MIB])
@pytest.mark.parametrize("after", [0, limits.TAIL_BYTES - 40, 2 * limits.MIB])
def test_a_crash_is_found_anywhere_in_a_long_log(before, after):
    filler = ("x" * 999 + "\n") * 4000
    log = f"torch 2.4.0\n{filler[:before]}\n{CRASH}### end\n{filler[:after]}"
    report = read_stream(Pipe(log.encode(), 65_536), "stdin")
    assert (report.failure, report.stated) == (read_text(CRASH).failure, {"torch": "2.4.0"})
    assert len(report.text) < 1.2 * limits.MIB


def test_a_long_log_full_of_handled_errors_still_shows_its_crash():
    handled = CRASH.replace("<module>", "fetch").replace("ValueError: café is shut", "OSError: retry {}")
    noise = "".join(handled.format(count) + STEPS[:2000] + "\n" for count in range(800))
    report = read_text(noise + CRASH + noise)
    assert report.failure.type == "ValueError"
    assert "were read" in report.notes[0]


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (CRASH.replace("shut", "shut " + "very " * limits.LINE_CHARS), "Lines over"),
        (CRASH + "  more\n" * 500, "message was cut"),
        (CRASH.replace("    run()\n", '  File "a.py", line 1, in f\n' * 1000), "frames lost its middle"),
        (
            "".join(
                f"{CRASH[:-1]} {'x' * n}\nDuring handling of the above exception, another exception occurred:\n"
                for n in range(50)
            )
            + CRASH,
            "chain",
        ),
        ("".join(CRASH.replace("Value", "V" * n) for n in range(1, 30)), "other crashes"),
    ],
    ids=["line", "message", "frames", "chain", "crashes"],
)
def test_past_a_limit_the_report_is_trimmed_and_says_so(text, note):
    report = read_text(text)
    failure = report.failure
    assert any(note in said for said in report.notes)
    assert len(failure.message) <= limits.MESSAGE_CHARS
    assert len(failure.frames) <= limits.FRAMES
    assert len(failure.chain) <= limits.CHAIN
    assert len(report.others) <= limits.OTHERS
