"""Values that are wrong where they are set: a file's name, or a number that YAML reads as a string."""

import difflib
import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from triage.fix.repairs.common import config_slots_of, setting_changed
from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.scratch import entries
from triage.quoting import quoted
from triage.rewrite.slots import literal

_SAME_FORMAT = ({".json", ".jsonl"}, {".yaml", ".yml"})


def missing_file(scene: Scene) -> Iterator[Remedy]:
    found = scene.says(r"FileNotFoundError: (?:Unable to find '|.*No such file or directory: '|File )([^'\s]+)")
    if not found or found[1].startswith("/"):
        return
    wanted, root = PurePosixPath(found[1]), scene.rehearsal.root
    folders = [
        PurePosixPath(),
        *(PurePosixPath(item.name) for item in entries(root) if item.is_dir() and item.name[0] != "."),
    ]
    elsewhere = [str(folder / wanted.name) for folder in folders if (root / folder / wanted.name).is_file()]
    suffixes = next((group for group in _SAME_FORMAT if wanted.suffix in group), {wanted.suffix})
    beside = (PurePosixPath(item.name) for item in entries(root / wanted.parent))
    # A file that the project names elsewhere has its own part: the training set is no stand-in for the test set.
    unused = {path.stem: path for path in beside if path.suffix in suffixes and not scene.names(path.name)}
    close = difflib.get_close_matches(wanted.stem, unused, 1, 0.7)
    for name in [*(str(wanted.parent / unused[stem]) for stem in close), *elsewhere * (len(elsewhere) == 1)][:1]:
        edits = setting_changed(scene, str(wanted), name) or setting_changed(scene, f"./{wanted}", f"./{name}")
        if PurePosixPath(name).parent == wanted.parent:
            edits = edits or setting_changed(scene, wanted.name, PurePosixPath(name).name)
        title, effect = f"{quoted(str(wanted))} does not exist", "Check that it is the file that you meant."
        yield Remedy("fix:file-name", title, f"The project has {quoted(name)}.", f"Use {quoted(name)}", edits, effect)


def yaml_numbers(scene: Scene) -> Iterator[Remedy]:
    if not scene.says(r"'float' and 'str'|'str' and '(float|int)'|non-int of type 'float'|not str\b|got str\b"):
        return
    edits = []
    for slot in config_slots_of(scene):
        text = slot.document.text[slice(*slot.value_span)]
        if slot.document.kind == "yaml" and (number := re.fullmatch(r"(-?\d+)[eE]([-+]?)(\d+)", text)):
            edits.append(slot.document.edit(*slot.value_span, f"{number[1]}.0e{number[2] or '+'}{number[3]}"))
    cause = "PyYAML takes `2e-4` for text. It needs a decimal point to read it as a number."
    yield Remedy("fix:yaml-number", "A number in the config is read as a string", cause, "Add the decimal point", edits)


def invalid_choice(scene: Scene) -> Iterator[Remedy]:
    found = scene.says(r"ValueError: (\S{1,60}) is not a valid (\w+), please select one of (\[[^\]]*\])")
    choices = literal(found[3]) if found else None
    if not found or not isinstance(choices, list):
        return
    word = found[1].lower().replace("-", "_")
    starts = sorted((name for name in choices if word.startswith(name)), key=len, reverse=True)
    for name in [*difflib.get_close_matches(word, choices, 1, 0.85), *starts][:1]:
        title, cause = f"{quoted(found[1])} is not a `{found[2]}`", f"The nearest of its values is {quoted(name)}."
        edits, effect = setting_changed(scene, found[1], name), "Check that it is the one that you meant."
        yield Remedy("fix:choice", title, cause, f"Use {quoted(name)}", edits, effect)


FOR_FAILURE = (missing_file, yaml_numbers, invalid_choice)
