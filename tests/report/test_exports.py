import bz2
import csv
import io
import json
import lzma
import tarfile
import textwrap
import zipfile

import pytest

from triage import TriageError
from triage.report import limits, read_parts, read_paths, read_stream, read_text

LOG = """\
Traceback (most recent call last):
  File "/srv/job/train.py", line 10, in <module>
    batch = encode(rows, "text")
  File "/srv/job/.venv/lib/python3.11/site-packages/transformers/tokenization_utils_base.py", line 3151, in batch_encode
    raise KeyError(name)
KeyError: 'text'
"""
FAILURE = read_text(LOG).failure
ROWS = [(1740823200000 + number, line) for number, line in enumerate(LOG.splitlines())]
EVENTS = [{"timestamp": time, "message": line} for time, line in ROWS]


def as_csv(header, rows):
    out = io.StringIO()
    csv.writer(out).writerows([header, *rows])
    return out.getvalue()


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def tarred(files, mode="w:gz"):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode=mode) as archive:
        for name, content in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return data.getvalue()


EXPORTS = {
    "events": json.dumps({"events": EVENTS}),
    "cut short": json.dumps({"events": [*EVENTS, EVENTS[0]]}, indent=4)[:-40],
    "newest first": json.dumps([{"jsonPayload": {"message": line}, "timestamp": time} for time, line in ROWS[::-1]]),
    "insights": json.dumps(
        {"results": [[{"field": f"@{key}", "value": value} for key, value in event.items()] for event in EVENTS]}
    ),
    "csv": as_csv(["timestamp", "message"], ROWS),
    "titled csv": "Export of job 7\r\rsep=,\r" + as_csv(["timestamp", "message"], ROWS).replace("\r\n", "\r"),
    "fenced": f"It fails:\n```json\n{json.dumps(EVENTS, indent=1)}\n```\n",
    "text": "".join(f"EVENTS\t{time}\t{line}\t{time}\n" for time, line in ROWS),
    "syslog": "Mar  1 10:00:01 gpu1 train[7]: " + LOG.replace("\n", "#012"),
    "wrapped": "\n".join(line[at : at + 112] for line in LOG.splitlines() for at in range(0, len(line), 112)),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_reads_like_its_log(name):
    assert read_text(EXPORTS[name]).failure == FAILURE
    assert read_parts([EXPORTS[name].encode("utf-16")]).failure == FAILURE


@pytest.mark.parametrize("printed", [json.dumps([{"time": 1, "message": "hello"}]), "time,message\n1,hello"])
@pytest.mark.parametrize("before", ["", "rows:\n"])
def test_a_log_that_prints_records_is_no_export(before, printed):
    assert read_text(f"{before}{printed}\n{LOG}").failure == FAILURE


def test_powershells_breaks_between_words_are_undone():
    log = LOG.replace("'text'\n", "'text' " + "is not among the columns " * 8 + "here\n")
    wrapped = (piece for line in log.splitlines() for piece in textwrap.wrap(line, 119, break_on_hyphens=False))
    record = "python : starting\nAt line:1 char:1\n+ python a.py\n    + FullyQualifiedErrorId : NativeCommandError\n \n"
    assert read_text(record + "\n".join(wrapped)).failure == read_text(log).failure


JOB = {"job/rank3.log": LOG.encode(), "job/a.png": b"\x89PNG\0\0", "job/train.py": b"# ValueError: bad shape here"}


@pytest.mark.parametrize("data", [zipped(JOB), tarred(JOB), tarred(JOB, "w"), tarred(JOB, "w:xz")], ids=range(4))
def test_an_archive_is_read_as_one_job(data):
    report = read_parts([b"See the logs.", data])
    assert (report.failure.frames, report.failure.ranks, report.others) == (FAILURE.frames, (3,), ())
    assert "Skipped: 1 of the files" in report.notes[0]


@pytest.mark.parametrize("compress", [bz2.compress, lzma.compress])
def test_a_compressed_log_is_read(compress):
    assert read_parts([compress(LOG.encode())]).failure == FAILURE


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (zipped({"a.log": b"a" * 3_000_000}), "unpacks to more than"),
        (tarred({"a.log": b"a" * 3_000_000}), "unpacks to more than"),
        (zipped({"model/data.pkl": b"\x80"}), "PyTorch checkpoint"),
        (zipped({"a.zip": zipped(JOB)}), "no readable text file"),
        (zipped(JOB)[:-30], "damaged zip"),
        (b"7z\xbc\xaf\x27\x1c", "7z archive, not text; unpack it first"),
    ],
    ids=range(6),
)
def test_an_archive_that_is_not_read_says_why(monkeypatch, data, cause):
    monkeypatch.setattr(limits, "ARCHIVE_BYTES", 2 * limits.MIB)
    with pytest.raises(TriageError, match=cause):
        read_stream(io.BytesIO(data), "logs")
    report = read_parts([LOG.encode(), data])
    assert report.failure == FAILURE and cause in report.notes[-1]


def test_saved_code_in_a_finished_run_is_no_crash(tmp_path):
    (tmp_path / "files/code").mkdir(parents=True)
    (tmp_path / "files/code/train.py").write_text("# avoids RuntimeError: CUDA out of memory\n")
    (tmp_path / "files/output.log").write_text("{'train_runtime': 3.0}\n")
    assert read_paths([tmp_path]).failure is None


def test_an_endless_stream_is_cut(monkeypatch):
    class Endless:
        def read(self, size):
            return LOG.encode() + b"waiting\n" * 100_000

    monkeypatch.setattr(limits, "STREAM_BYTES", 2 * limits.MIB)
    report = read_stream(Endless(), "the pipe")
    assert report.failure.type == "KeyError" and "of the pipe were read" in report.notes[0]
