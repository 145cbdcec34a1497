"""A file that is there but is of the wrong kind, or data that a library has not loaded."""

import re
import shlex

from triage.answer import Finding, Fix
from triage.explainers.general import edits
from triage.explainers.general.crash import Crash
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
