"""A file that is there but is of the wrong kind, or data that a library has not loaded."""

import re
import shlex
from pathlib import PurePosixPath

from triage.answer import Finding, Fix
from triage.explainers.general import edits
from triage.explainers.general.crash import Crash, place
from triage.explainers.general.own_raises import UNKNOWN, formatted
from triage.explainers.general.rules import Rules
from triage.quoting import quoted

rules = Rules("path")
explain = rules.explain


@rules.on("Is a directory: '{path}'")
def folder_as_file(crash: Crash, path: str) -> Finding:
    cause = "The line opens it as a file, so the file's name is missing, or a listing included a subfolder."
    return crash.says(f"{quoted(path)} is a folder", cause, "Add the file's name to the path, or skip folders")


@rules.on("must have exactly one of create/read/write/append mode")
def two_modes(crash: Crash) -> Finding:
    fix = 'Use "r" to read, "w" to write, or "r+" for both'
    return crash.says(
        "`open` is given two modes at once", 'A mode has only one of the letters "r", "w", "a" and "x".', fix
    )


@rules.on("File exists: '{path}'", "when that file already exists: '{path}'")
def already_exists(crash: Crash, path: str) -> Finding:
    title = "Create folders with `os.makedirs(path, exist_ok=True)`, or choose a new name"
    return crash.says(
        f"{quoted(path)} already exists",
        "An earlier run made it, or another rank did a moment before.",
        edits.with_keyword(crash, title, "makedirs", "exist_ok", "True"),
    )


@rules.on("!_src.empty()", "!ssize.empty()")
def image_not_read(crash: Crash) -> Finding:
    cause = "`cv2.imread` returns `None`, and no error, for a file that is missing or unreadable."
    return crash.says("OpenCV is given an image that was not loaded", cause, "Print its path, and check that it exists")


@rules.on(types="LookupError OSError")
def resource_not_downloaded(crash: Crash) -> Finding | None:
    """nltk's message starts with a rule of stars, so its advice stands only in the report's text."""
    is_nltk = crash.through("nltk/data.py:find")
    tool = ["nltk.downloader"] if is_nltk else ["spacy", "download"]
    advised = re.findall(r">>> nltk\.download\('(\w+)'\)", crash.case.report.text) if is_nltk else []
    if not (name := next(iter(advised or re.findall(r"Can't find model '(\w+)'", crash.message)), "")):
        return None
    return crash.says(
        f"The language data {quoted(name)} has not been downloaded",
        "It does not come with the library, and each machine needs its own copy.",
        Fix("Download it once", steps=shlex.join(["python", "-m", *tool, name])),
    )


@rules.on("I/O operation on closed file")
def closed_file(crash: Crash) -> Finding | None:
    if not crash.own or (crash.code.startswith("print(") and "file=" not in crash.code):
        return None
    cause = "A `with` block closes its file when it ends, and this line runs after that or after `.close()`."
    return crash.says("The file has already been closed", cause, "Move the line into the block, or open the file again")


@rules.on("File is not a zip file")
def not_an_archive(crash: Crash) -> Finding:
    cause = "Its download or saving was cut short, or it is a Git LFS pointer, a web page or another format."
    return crash.says("The archive is damaged", cause, "Check it with `file`, and download it again", general=True)


@rules.on("file type", "file format", "extension", types="ValueError NotImplementedError")
def unknown_extension(crash: Crash) -> Finding | None:
    name, path = formatted(crash.at(crash.frames[-1])) if crash.frames else ("", "")
    if "/" not in path or not UNKNOWN.search(crash.message):
        return None
    suffix = PurePosixPath(path).suffix
    has = f"the extension {quoted(suffix)}" if re.fullmatch(r"\.[A-Za-z]\w{0,11}", suffix) else "no file extension"
    return crash.says(
        f"The path in {quoted(name)} has {has}",
        f"The code at {place(crash.frames[-1])} chooses how to read a file by its extension, and cannot read this one.",
        "Save the file in a format that the branches above that line accept, under a name with its extension",
        general=True,
    )
