"""A model's remote code that cannot be imported from `transformers_modules`, where transformers copies it."""

import re
from collections.abc import Iterator

from triage.answer import Finding, Fix
from triage.explainers.case import Case
from triage.explainers.versions import wording
from triage.packages import COMMON_IMPORTS, providing
from triage.quoting import in_words, quoted
from triage.report.parse import python_errors

_NO_MODULE = re.compile(r"No module named ['\"]?transformers_modules\.([^'\"\s]{0,200})")
_NEEDS = re.compile(r"modeling file requires the following packages that were not found in your environment: ([\w, ]+)")
_CODE_FILE = re.compile(r"\.(?:modeling|configuration|tokenization|processing|image_processing|quantization)\w*$")
_CLEAR = Fix(
    "Delete the copies, then load the model once in a single process",
    steps='rm -r "${HF_HOME:-$HOME/.cache/huggingface}/modules/transformers_modules"',
    cost="transformers copies the files again on the next load.",
)


def explain(case: Case) -> Iterator[Finding]:
    message = case.failure.message[:1000]
    attribute = python_errors.no_attribute(message)
    if module := _NO_MODULE.search(message):
        yield from _no_module(module[1], case)
    elif attribute and attribute.owner.startswith("transformers_modules.") and attribute.name[0].isupper():
        yield _incomplete(f"has no {quoted(attribute.name)}")
    elif needs := _NEEDS.search(message):
        yield _needs_packages(needs[1].replace(",", " ").split())
    elif case.failure.type == "SyntaxError" and re.search(r"(?im)^\W*<!DOCTYPE html>\W*$", case.report.text):
        cause = "It starts with `<!DOCTYPE html>`: the page that shows the file was saved, and not the file itself."
        fix = Fix("Download it again from the raw link: `resolve/` in place of `blob/` on the Hub")
        yield Finding("remote:web-page", "A `.py` file holds a web page", cause, fixes=(fix,))


def _no_module(name: str, case: Case) -> Iterator[Finding]:
    if "/" in name or "\\" in name:
        title = "The model's path uses the wrong separator for this system"
        cause = (
            "transformers names the remote code's module after the path, and splits it only at this system's "
            "separator. On Windows a forward slash stays in the name."
        )
        yield Finding("remote:separator", title, cause, fixes=(Fix("Write the model's path with backslashes"),))
    elif not name:
        cause = "transformers names the remote code's module after the last part of the path, and here that is empty."
        fix = Fix("Give the model's folder as an absolute path, with no slash at its end and no `./` at its start")
        yield Finding("remote:empty-name", "The model's path gives its code no module name", cause, fixes=(fix,))
    elif _CODE_FILE.search(name):
        yield _incomplete(f"lacks {quoted(name.rpartition('.')[2] + '.py')}")
    elif re.search(rf"{re.escape(name.rpartition('.')[2])}\.\w", case.report.text) or name[-1].isdigit():
        cause = (
            "transformers names the remote code's module after the model's folder. Python reads a dot in that name "
            f"as a subpackage, so the import stops at {quoted(name)}. transformers 4.57 and later replace the dot."
        )
        fixes = (Fix("Rename the model's folder so that its name has no dot"), wording.upgrade_fix("transformers"))
        yield Finding("remote:dotted-name", "The model's name has a dot in it", cause, fixes=fixes)


def _incomplete(symptom: str) -> Finding:
    cause = (
        f"transformers copies the model's `.py` files into its cache and imports them there, and that copy {symptom}. "
        "Either several processes wrote it at once, or the file in the model's folder is missing or incomplete."
    )
    fixes = (_CLEAR, Fix("Check that the model's folder has every `.py` file of the original repository"))
    return Finding("remote:incomplete", "The cached copy of the model's code is incomplete", cause, fixes=fixes)


def _needs_packages(modules: list[str]) -> Finding:
    shown = in_words(map(quoted, modules[:5]))
    cause = (
        "Before it loads remote code, transformers tries every import in the file, even one that the model would "
        "never use. A package that is installed but fails to import is reported in the same way."
    )
    rows = [(providing(module), COMMON_IMPORTS.get(module)) for module in modules]
    names = [name for name in (row.name if row else common for row, common in rows) if name]
    flags = " --no-build-isolation" if "flash-attn" in names else ""
    steps = f"python -m pip install {' '.join(names)}{flags}" if len(names) == len(modules) else None
    fixes = [Fix(f"Install {shown} with the Python that runs the job, and check that it imports", steps=steps)]
    if "flash_attn" in modules:
        fixes.append(Fix("With no NVIDIA GPU, delete the `flash_attn` imports from a local copy of the modeling file"))
    elif any(_CODE_FILE.match(f".{module}") for module in modules):
        cause += " This one is a file of the model itself, imported without a leading dot."
        fixes = [Fix("In the modeling file, make that import relative, as in `from .configuration_x import ...`")]
    return Finding("remote:packages", f"The model's remote code imports {shown}", cause, fixes=tuple(fixes))
