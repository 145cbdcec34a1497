"""A template, architecture or other choice that is newer than the reporter's release, or was removed from it."""

import difflib
import re
from collections.abc import Iterator

from triage.answer import Finding, Fix
from triage.explainers.case import Case
from triage.explainers.versions import wording
from triage.packages import CORE
from triage.quoting import in_words, quoted
from triage.releases import resolve
from triage.releases.history import MODEL_TYPE_PREFIX, history_of
from triage.releases.index import PackageIndex
from triage.releases.names import public_name
from triage.releases.pin import pin_for
from triage.releases.symbols import TABLES, TEMPLATES

_VALUE = r"['\"`]?(?P<value>\w[\w.-]{0,80}(?<!\.))['\"`]?"
# Each with the package that says it, if only one does.
_REFUSALS = (
    (re.compile(rf"Template {_VALUE} does not exist"), "llamafactory"),
    (re.compile(rf"Model architectures \[{_VALUE}\] are not supported"), "vllm"),
    (re.compile(rf"(?<![\w.-]){_VALUE} is not a valid (?P<enum>[A-Z]\w+)"), ""),
    (re.compile(rf"Unknown quantization type, got {_VALUE}"), "transformers"),
    (re.compile(rf"invalid choice: {_VALUE}"), ""),
    (re.compile(rf"(?:Unknown|Unsupported|Invalid) [a-z_ ]{{3,30}}: {_VALUE}"), ""),
    (re.compile(rf"\w+: {_VALUE} (?:is )?not (?:in|registered)\b"), ""),
)
_FEW_ARCHITECTURES = re.compile(r"Supported architectures: \[(?:'\w{1,80}',? ?){1,9}\]")
_KEY = re.compile(r"'(?P<value>\w[\w.-]{0,80})'")


def explain(case: Case) -> Iterator[Finding]:
    failure, installed = case.failure, case.installed
    message = failure.message[:1000].strip()
    refusals = ((found, package) for pattern, package in _REFUSALS if (found := pattern.search(message)))
    found, package = next(refusals, (_KEY.fullmatch(message) if failure.type == "KeyError" else None, ""))
    if found is None or (case.api and case.api.explains):
        return
    raiser = failure.library_frame.package if failure.library_frame else None
    if package == "vllm" and _FEW_ARCHITECTURES.search(message):  # Trainers copied the wording for their own lists.
        return
    if package == "vllm" and _is_sglangs(raiser, case.report.text.lower()):  # It copied the wording.
        package = "sglang"
    stated = [name for name in case.versions if name not in CORE] if not failure.frames else []
    stated += ["transformers"] if found.groupdict().get("enum") else []
    for index in filter(None, map(installed.index, [package] if package else [raiser] if raiser else stated)):
        value, theirs = found["value"], installed.around(index)
        having = _having(index, value, found.groupdict().get("enum"))
        is_bare_key = found.re is _KEY
        # Any dictionary can miss a key, so that takes a telling one, looked up in a table, and a known release.
        if is_bare_key and not (theirs and re.search(r"[_\d]", value) and _is_lookup(case)):
            continue
        lacking = (theirs or index.everything) & ~having
        if having and lacking and not installed.releases(index) & having:
            yield from _finding(index, value, having, case)
            return
        if package == "llamafactory" and not having:
            yield from _unknown_template(index, value, theirs)


def _is_sglangs(raiser: str | None, text: str) -> bool:
    if raiser in ("sglang", "vllm"):
        return raiser == "sglang"
    return "sglang" in text and ("vllm" not in text or "architectures: dict_keys(" in text)


def _unknown_template(index: PackageIndex, value: str, theirs: int) -> Iterator[Finding]:
    """People guess the name from the model's, such as `qwen2.5`."""
    files = filter(None, map(index.file, (f"{root}/data/template.py" for root in ("llamafactory", "llmtuner"))))
    among = theirs or index.bit(index.newest.version)
    names = {
        symbol.partition("[")[2][:-1]
        for file in files
        for symbol in file.facts
        if symbol.endswith("]") and any(bits & among for _, bits in file.about(symbol))
    }
    starts = sorted((name for name in names if value.lower().startswith(name)), key=len)[-1:]
    if close := list(dict.fromkeys([*difflib.get_close_matches(value.lower(), names, 2, 0.7), *starts])):
        cause = (
            "No release has it. A template is named after a chat format, which several generations of a model may "
            f"share. The closest names are {in_words(f'`{name}`' for name in close)}."
        )
        fix = Fix("Use the name that the table of models in LLaMA-Factory's README gives for yours")
        title = f"{quoted(value)} is not the name of a template"
        yield Finding("choice:template", title, cause, fixes=(fix,), verification=wording.SOURCE_CHECKED)


def _is_lookup(case: Case) -> bool:
    frames = case.failure.frames
    return not frames or bool(re.search(r"(?:[A-Z_]{4}|map|mapping|registry)\[[^'\"]", frames[-1].code))


def _having(index: PackageIndex, value: str, enum: str | None) -> int:
    if enum:
        name = public_name(index, enum, index.everything)
        member = re.sub(r"\W", "_", value).upper()
        return resolve.releases_of(resolve.resolve(index, f"{name}.{member}")) if name else 0
    symbols = [f"{table}[{value}]" for table in ("", TEMPLATES, *TABLES)]
    homes = ((resolve.module_of(path), symbol) for symbol in symbols for path in index.homes(symbol))
    return resolve.releases_of(item for home in homes for item in resolve.defined(index, *home, index.everything))


def _finding(index: PackageIndex, value: str, having: int, case: Case) -> Iterator[Finding]:
    installed = case.installed
    if not (pin := pin_for(index, having, installed)):
        return
    cause = f"It is in {wording.spans(index, having)}."
    fixes = [wording.pin_fix(pin)]
    if not pin.upgrade:
        fixes.insert(0, Fix(f"Choose a value that your {index.package} still has"))
    # A framework's template is often named after a model that transformers has to know too.
    model = history_of(MODEL_TYPE_PREFIX + value, installed.cache_dir) if index.package != "transformers" else None
    theirs = installed.releases(model.index) if model else 0
    if model and model.present and theirs and not theirs & model.present and pin.upgrade:
        needed = pin_for(model.index, model.present, installed)
        cause += (
            f" The model of that name also needs a newer transformers: {wording.spans(model.index, model.present)}."
        )
        if needed and not any(item.startswith("transformers") for item in pin.also_moves):
            fixes = [wording.pin_fix(pin.beside(needed))]
    title = f"{wording.opening(installed.label(index.package))} does not have the choice {quoted(value)}"
    yield Finding(f"choice:{index.package}", title, cause, fixes=tuple(fixes), verification=wording.SOURCE_CHECKED)
