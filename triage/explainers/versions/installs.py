"""A `pip install` that fails: a requirements file made for one machine, or a release with no wheel for this Python."""

import re
from collections.abc import Iterator

from triage.answer import Finding, Fix
from triage.explainers.case import Case
from triage.packages import named, normalise
from triage.quoting import quoted
from triage.releases.versions import parse_version
from triage.report import Failure

_GATES = ("nvalid requirement", "satisfies the requirement", "No matching distribution", "uild wheel", "uilding wheel")
_CONDA_LINE = re.compile(r"Invalid requirement: ['\"]([\w.-]{1,60}=[\w.]{1,30}=[\w.]{1,40})")
_UNAVAILABLE = re.compile(
    r"(?:satisfies the requirement|No matching distribution found for) ([\w.-]{1,60})==([\w.+]{1,40})"
    r"(?: \(from (?!versions)[^\n]{0,200}?\)(?= \(from))?(?: \(from versions: ([^)\n]{0,4000}))?"
)
_TOO_NEW = re.compile(
    r"satisfies the requirement ([\w.-]{1,60})>=(\d[\w.]{0,40})(?:[^\n]{0,300}?\(from versions: ([^)\n]{0,4000}))?"
)
_UNBUILT = re.compile(r"(?:Failed building wheel for|Could not build wheels for) ([\w.-]{1,60})")
_BUILD_PATH = re.compile(r"No such file or directory: '(/(?:croot|tmp/build|opt/conda/conda-bld|home/conda/feed)\S*)'")
_BUILD_STEP = re.compile(r"get_requires_for_build|Getting requirements to build \w+ (?:did not run|\.\.\. error)")
_TORCH = ("torch", "torchvision", "torchaudio")
# They publish wheels for every Python that existed at the time, and compile only where none fits.
_HAVE_WHEELS = ("tokenizers", "sentencepiece", "safetensors", "numpy", "scipy", "pandas", "pyarrow", "tiktoken")
_IMPORT_TORCH = re.compile(r"(?i)flash.attn|xformers|mamba.ssm|causal.conv1d|auto.gptq|detectron2|pytorch3d|\bapex\b")
_OLDER_PYTHON = Fix("Create the environment again with the Python that the project's instructions name")


def explain(case: Case) -> Iterator[Finding]:
    text, failure = case.report.text, case.report.failure
    if failure and "No module named 'torch'" in failure.message and _BUILD_STEP.search(text):
        yield _isolated(text)
    elif failure and (path := _BUILD_PATH.search(failure.message)):
        cause = f"`pip freeze` in a conda environment wrote {quoted(path[1], 80)}, where that package was built."
        fix = Fix("Delete everything from ` @ file://` to the end of each such line in the requirements")
        yield Finding("install:build-path", "The requirements name a folder on another machine", cause, fixes=(fix,))
    elif not any(gate in text for gate in _GATES) or (failure and _is_a_later_crash(failure)):
        return
    elif line := _CONDA_LINE.search(text):
        cause = f"{quoted(line[1])} is how `conda list --export` writes a package, and pip cannot read that."
        fix = Fix("Give the file to conda, or rewrite the lines that end in `pypi_0` as `name==version` for pip")
        yield Finding("install:conda-file", "The requirements file is conda's, not pip's", cause, fixes=(fix,))
    elif wanted := _UNAVAILABLE.search(text):
        yield from _unavailable(normalise(wanted[1]), wanted[2].rstrip("."), wanted[3] or "")
    elif least := _TOO_NEW.search(text):
        yield from _not_offered(normalise(least[1]), least[2].rstrip("."), least[3] or "", text)
    elif (unbuilt := _UNBUILT.search(text)) and (package := normalise(unbuilt[1]).rstrip("-")) in _HAVE_WHEELS:
        cause = (
            f"pip compiles {package} only when the release that it chose has no wheel for this Python and platform. "
            "That is usually an old pin on a newer Python."
        )
        newer = "transformers, which pins it" if package == "tokenizers" else package
        fixes = (_OLDER_PYTHON, Fix(f"Allow a newer {newer}"))
        yield Finding(f"install:no-wheel:{package}", f"That {package} has no wheel for your Python", cause, fixes=fixes)


def _is_a_later_crash(failure: Failure) -> bool:
    """Then the reporter got past the install."""
    is_pips = failure.type in ("", "CalledProcessError") or re.search("wheel|requirement", failure.message)
    return bool(failure.frames) or not is_pips


def _isolated(text: str) -> Finding:
    mention = _IMPORT_TORCH.search(text)
    who = f"The `setup.py` of {quoted(mention[0])}" if mention else "The package's `setup.py`"
    cause = f"{who} imports torch, and pip runs it in an empty environment where yours cannot be seen."
    fix = Fix("Install torch first, then install this package on its own with `--no-build-isolation`")
    return Finding("install:isolated", "pip's build environment has no torch", cause, fixes=(fix,))


def _unavailable(package: str, version: str, listed: str) -> Iterator[Finding]:
    shown, wanted = quoted(f"{package}=={version}"), parse_version(version)
    offered = sorted(filter(None, map(parse_version, listed.split(", "))))
    build = re.fullmatch(r"cu\d{2,3}|cpu|rocm[\d.]{1,8}", wanted.local or "") if wanted else None
    if wanted is None:
        return
    # An index for one CUDA lists only its own builds, whatever the Python.
    if package in _TORCH and offered and not offered[0].local and wanted.release < offered[0].release:
        cause = f"pip lists only releases that have a wheel for your Python, and those start at {offered[0]}."
        fixes = (_OLDER_PYTHON, Fix(f"Change the pin to {offered[0]} or later"))
        yield Finding("install:python-too-new", f"Your Python is too new for {shown}", cause, fixes=fixes)
    elif package in _TORCH and build and not any(item.local == wanted.local for item in offered):
        cause = f"Builds with a suffix such as `+{build[0]}` are only on PyTorch's own package index."
        fix = Fix(f"Add PyTorch's index for `{build[0]}` with `--extra-index-url`, or delete the suffix")
        yield Finding("install:torch-index", f"{shown} is not on the default package index", cause, fixes=(fix,))
    elif wanted.is_devrelease and named(package):
        cause = "The authors installed it from a git checkout, and `pip freeze` wrote that checkout's version."
        fix = Fix(f"Install {package} {wanted.base_version}, the release that followed, or the commit that they name")
        yield Finding("install:unreleased", f"{shown} was never published", cause, fixes=(fix,))


def _not_offered(package: str, least: str, listed: str, text: str) -> Iterator[Finding]:
    wanted, offered = parse_version(least), sorted(filter(None, map(parse_version, listed.split(", "))))
    if not wanted or listed == "none" or (offered and offered[-1] >= wanted):
        return
    title = f"pip is offered no {quoted(f'{package}>={least}')}"
    cause = f"The newest that it sees is {offered[-1]}. " if offered else ""
    if "require a different python" in text:
        cause += "It says that it ignored the releases that need another Python."
        fixes = [Fix("Create the environment again with a newer Python")]
    else:
        cause += "Either that release was not published yet, or your mirror lags, or it needs a newer Python."
        fixes = [
            Fix("Try again with the default package index, and later if the requirement is only hours old"),
            Fix("Install an earlier release of the package that asks for it", workaround=True),
        ]
    yield Finding("install:not-offered", title, cause, fixes=tuple(fixes))
