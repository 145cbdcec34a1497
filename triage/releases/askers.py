"""The code that asked for a missing name, and what the index shows of the library that it belongs to."""

import re
from collections.abc import Iterator

from packaging.version import Version

from triage.releases.history import History
from triage.releases.index import PackageIndex, SourceFile
from triage.releases.installed import Installed, within
from triage.releases.pin import ReleasePin, pin_for
from triage.releases.resolve import releases_of, resolve, union
from triage.report.model import Error, Frame

REMOTE_CODE = "transformers-modules"
_FRAMEWORKS = {
    "unsloth": "unsloth",
    "llamafactory": "llama.?factory",
    "ms-swift": r"\bms.swift|\bswift (?:sft|rlhf|infer)",
    "axolotl": "axolotl",
    "verl": r"\bverl\b",
}
_COMMANDS = {
    "llamafactory": r"llamafactory-cli (?:train|chat|api|export|eval|webui)\b",
    "ms-swift": r"\bswift (?:sft|pt|rlhf|infer|deploy|export|eval) [\s\\]{0,40}--",
    "axolotl": r"\baxolotl (?:train|preprocess|inference|merge-lora) \S{1,200}\.ya?ml",
}
_PLUGIN = re.compile(r"plugins|custom_register_path|\bpython3? \S{1,200}\.py\b")
_RELAY = re.compile(r"wrap|decorat|getattr|^(?:_?inner(?:_f|_fn)?|_call_impl|new_forward)$")
_FROM_IMPORT = re.compile(r"from (?P<module>\w[\w.]*) import \(?(?P<names>[\w ,]*)")
_MOST_COMPANIONS = 12


def asker_of(error: Error, word: str, package: str) -> Frame | None:
    """The deepest frame that spells the name, else the deepest outside the package, whose own frames only relay."""
    frames = [frame for frame in reversed(error.frames) if frame.package != "python"]
    spelled = re.compile(rf"\b{re.escape(word)}\b")
    if frames and (spelled.search(frames[0].code) or frames[0].code.startswith(("from ", "import "))):
        return frames[0]
    return next((frame for frame in callers_of(error) if frame.package != package), None)


def callers_of(error: Error) -> list[Frame]:
    """Deepest first, without decorators and hooks."""
    return [
        frame for frame in reversed(error.frames) if frame.package != "python" and not _RELAY.search(frame.function)
    ]


def may_ask(frame: Frame, word: str) -> bool:
    """In a traceback that was cut short, the deepest frame is not the one that asked."""
    return (
        not frame.code or word in frame.code or frame.code.startswith(("from ", "import ")) or "getattr(" in frame.code
    )


def with_companions(index: PackageIndex, asker: Frame, installed: Installed) -> int:
    """The releases that have everything else that the failing import statement, or its file, takes from that module."""
    statement = _FROM_IMPORT.match(asker.code)
    if not statement:
        return index.everything
    names = {words[0] for words in map(str.split, statement["names"].split(",")) if words}
    other = installed.index(asker.package)
    if other and (file := other.file(asker.module)) and (theirs := installed.releases(other)):
        for _, words, releases in _imports(file):
            if words[0] == statement["module"] and not theirs & ~releases:
                names.update(words[1:])
    having = index.everything
    for name in sorted(names)[:_MOST_COMPANIONS]:
        having &= releases_of(resolve(index, f"{statement['module']}.{name}")) or index.everything
    return having


def importing(index: PackageIndex, path: str, name: str) -> int:
    """The releases in which a file imports a name or module, or something inside it, with no `try` around it."""
    file = index.file(path)
    found = 0
    for symbol, words, releases in _imports(file) if file else ():
        if file and f"{'.'.join(words)}.".startswith(f"{name}."):
            found |= releases & ~union(tried for fact, tried in file.about(symbol) if fact == ["guarded", "try"])
    return found


def asker_upgrade(asker: Frame, history: History, installed: Installed) -> ReleasePin | None:
    """The asking library's first later release that does without the name: it dropped the import, or must have."""
    index, provider = installed.index(asker.package), history.index
    if index is None or index is provider:
        return None
    asking = importing(index, asker.module, history.name)
    theirs = installed.around(index)
    failing = theirs & asking or theirs or asking
    if not failing:
        return None
    last = Version(index.versions(failing)[0 if theirs and not installed.releases(index) else -1])
    later = index.bits_of(version for version in index.versions(index.everything) if Version(version) > last)
    file = index.file(asker.module)
    cures = file.releases & ~asking if file and asking & failing else 0
    for release in index.listed(later & ~cures) if history.present else ():
        needs = installed.requirements(release).get(provider.package)
        if needs and not within(provider, needs.specifier) & history.present:
            cures |= index.bit(release.version) & ~asking
    versions = installed.candidates(provider.package)
    accepting = installed.accepting(index, provider.package, versions[-1]) if versions else -1
    pin = pin_for(index, cures & later, installed, prefer=accepting)
    if pin and not pin.upgrade:  # No version was given, and the releases that fail are the earlier ones.
        first = next(item for item in index.listed(cures & later) if not item.yanked)
        return ReleasePin(index.package, first.version, None, upgrade=True)
    return pin


def earlier_asker(package: str, history: History, installed: Installed) -> ReleasePin | None:
    """The asking library's last release from before the name existed."""
    index, since = installed.index(package), history.index.listed(history.present)[0].date
    if not (index and since):
        return None
    before = index.bits_of(release.version for release in index.releases if release.date and release.date < since)
    pin = pin_for(index, before, installed)
    return pin if pin and not pin.upgrade and not pin.also_moves else None


def likely_asker(text: str, history: History) -> str | None:
    """For an inner name and no frames: the one framework that the report names, unless the reporter imports it."""
    if history.kind not in ("name", "module") or history.name.count(".") < 2:
        return None
    if _is_imported(text, history):
        return None
    frameworks = [package for package, pattern in _FRAMEWORKS.items() if re.search(pattern, text, re.IGNORECASE)]
    return frameworks[0] if len(frameworks) == 1 and frameworks[0] != history.index.package else None


def only_its_command_ran(text: str, history: History) -> bool:
    """The report runs the command of the package that lacks the name, and shows no other code that could ask."""
    command = _COMMANDS.get(history.index.package)
    return bool(command and re.search(command, text) and not _PLUGIN.search(text) and not _is_imported(text, history))


def _is_imported(text: str, history: History) -> bool:
    word = re.escape(history.name.rpartition(".")[2])
    return bool(re.search(rf"(?:^|[\s;>])(?:from|import) [\w., (]{{0,200}}?\b{word}\b", text))


def _imports(file: SourceFile) -> Iterator[tuple[str, list[str], int]]:
    """Each symbol that imports something, with the module and the name that it imports."""
    for symbol, known in file.facts.items():
        if any(text.startswith(("import ", "uses ")) for text in known):
            yield from ((symbol, fact[1:], bits) for fact, bits in file.about(symbol) if fact[0] in ("import", "uses"))
