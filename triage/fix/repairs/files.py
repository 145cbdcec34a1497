"""A data file that is read in the wrong way, and a folder that is written to before it exists."""

import ast
from collections.abc import Iterator

from triage.fix.repairs.common import setting_changed
from triage.fix.repairs.scene import Remedy, Scene

_BUILDERS = {"txt": "text", "jsonl": "json", "ndjson": "json", "tsv": "csv"}
_SEPARATORS = "\t;|"


def builder(scene: Scene) -> Iterator[Remedy]:
    call = scene.running("load_dataset") if scene.says("FileNotFound|DatasetNotFound|ConnectionError") else None
    given = call.argument("path", 0) if call and call.slot("data_files") else None
    old = str(getattr(given.origin().node, "value", "")) if given else ""
    if call and given and (new := _BUILDERS.get(old)):
        edits = given.replaced(given.literal(new)) if isinstance(given.node, ast.Constant) else []
        edits = edits or setting_changed(scene, old, new)
        edits += call.with_keyword("sep", r'"\t"') if old == "tsv" and not call.slot("delimiter") else []
        cause = f"The first argument names a loader, and the one for such files is `{new}`."
        yield Remedy("fix:loader", f"`datasets` has no loader `{old}`", cause, f"Use `{new}`", edits)


def separator(scene: Scene) -> Iterator[Remedy]:
    """The whole header has become the name of the only column."""
    if not scene.says("KeyError|not in the dataset|doesn't exist|'DataFrame' object has no attribute"):
        return
    values = (value for frame in (scene.crash.frames if scene.crash else ()) for value in frame.values.values())
    tables = [list(scene.last("table").get("columns", ())), *(list(value.items) for value in values)]
    marks = [mark for names in tables if len(names) == 1 for mark in _SEPARATORS if mark in names[0]]
    marks += ["\t"] if scene.mentions(".tsv") else []
    loads = [site for site in scene.calls("datasets.load_dataset") if "csv" in site.code]
    unset = [s for s in (*loads, *scene.calls("pandas.read_csv")) if not s.slot("sep") and not s.slot("delimiter")]
    unset = [site for site in unset if ".tsv" in site.code] or unset
    for mark in marks[:1]:
        edits = [edit for site in unset for edit in site.with_keyword("sep", f'"{repr(mark)[1:-1]}"')]
        title, cause = "The file is not separated by commas", "So its columns are not told apart."
        yield Remedy("fix:separator", title, cause, f"Split it at `{mark!r}`", edits)


def no_folder(scene: Scene) -> Iterator[Remedy]:
    if not scene.says("Parent directory .* does not exist|into a non-existent directory|No such file or directory"):
        return
    call = scene.running("save", "to_csv", "to_json", "savefig", "open")
    path = call.argument("f", int(call.function.code == "torch.save")) if call else None
    mode = call.argument("mode", 1) if call else None
    if call and path and (call.callee != "open" or (mode and mode.code[1:2] in ("w", "a"))):
        edits = call.before(f"os.makedirs(os.path.dirname({path.code}), exist_ok=True)")
        title, cause = "The folder to write to does not exist", f"`{call.callee}` does not make it."
        yield Remedy("fix:no-folder", title, cause, "Make it first", edits and [*edits, *call.importing("import os")])


FOR_FAILURE = (builder, separator, no_folder)
