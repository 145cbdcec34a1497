"""A data file that is read in the wrong way, and a folder that is written to before it exists."""

import ast
import codecs
import contextlib
import json
import re
from collections.abc import Iterator
from pathlib import Path

from triage.fix.repairs.data.paths import listing
from triage.fix.repairs.origins import setting_changed, source, strings
from triage.fix.repairs.scene import Remedy, Scene
from triage.quoting import quoted
from triage.rewrite.documents import Edit

_BUILDERS = {"txt": "text", "jsonl": "json", "ndjson": "json", "tsv": "csv"}
_MOST_BYTES = 16 << 20


def builder(scene: Scene) -> Iterator[Remedy]:
    """A loader that does not exist, or that is for other files than those that it is given."""
    for call in (
        call for call in scene.calls("datasets.load_dataset") if scene.may_have_run(call) and call.slot("data_files")
    ):
        given, files = call.argument("path", 0), call.argument("data_files")
        old = str(source(scene, given).constant) if given else ""
        names = (source(scene, site).constant for site in files.within(ast.expr)) if files else ()
        kinds = {found[1] for name in names if (found := re.search(r"\.(jsonl?|csv|parquet)$", str(name)))}
        kind = kinds.pop() if len(kinds) == 1 and old in ("json", "csv", "parquet") else old
        if given and (new := _BUILDERS.get(kind, kind)) != old:
            edits = given.replaced(given.literal(new)) if given.constant else setting_changed(scene, old, new)
            edits += call.with_keyword("sep", r'"\t"') if old == "tsv" and not call.slot("delimiter") else []
            yield _other_loader(old, new, edits)


def _other_loader(old: str, new: str, edits: list[Edit]) -> Remedy:
    cause = f"The first argument names a loader, and the one for such files is `{new}`."
    return Remedy("fix:loader", f"`{old}` is not the loader for these files", cause, f"Use `{new}`", edits)


def json_form(scene: Scene) -> Iterator[Remedy]:
    call = scene.running("load", "loads", "read_json", "dump", "dumps")
    given = call.positionals[0] if call and call.positionals else None
    if not call or not given:
        return
    owner, loop, edits = call.receiver.code, call.parent, []
    if call.callee == "read_json" and scene.says("Trailing data|Expected object or value"):
        edits = call.with_keyword("lines", str(not call.slot("lines")))
    elif call.callee == "load" and scene.says("JSONDecodeError: Extra data"):
        edits = call.replaced(f"[{owner}.loads(line) for line in {given.code} if line.strip()]")
    elif call.callee == "loads" and scene.says("not TextIOWrapper"):
        edits = call.function.replaced(f"{owner}.load")
    elif call.callee == "load" and owner == "json" and scene.says("object has no attribute 'read'"):
        is_path = scene.seen(given).is_a("PurePath") or re.search(
            r"(?i)path|file|\.json", source(scene, given).code + given.code
        )
        edits = given.replaced(f"open({given.code})") if is_path else call.function.replaced("json.loads")
    elif call.callee == "dumps" and len(call.positionals) == 2 and scene.says("positional argument"):
        edits = call.function.replaced(f"{owner}.dump")
    elif isinstance(loop.node, ast.ListComp) and scene.says("JSONDecodeError: Expecting.*line 2 column 1 "):
        lines = loop.at(loop.node.generators[0].iter)
        is_blank = scene.says(r"char 1\)")
        edits = (
            lines.replaced(f"{lines.code} if {given.code}.strip()")
            if is_blank
            else loop.replaced(f"{owner}.load({lines.code})")
        )
    title = "The JSON is read or written in another form than it has"
    cause = "`load` takes a file with one document, `loads` a string, and JSON Lines has a document on each line."
    yield Remedy("fix:json-form", title, cause, "Use the form that fits", edits)


def access(scene: Scene) -> Iterator[Remedy]:
    """A file is opened in a mode that does not suit what its block does, or a row is read by name from a list."""
    site = scene.stack[0] if scene.stack else None
    block = site and (site.node if isinstance(site.node, ast.With) else site.module.enclosing(site.node, ast.With))
    if not site or not block:
        return
    call, code = site.at(block.items[0].context_expr), site.at(block).code
    is_written, is_binary = re.search(r"\.(dump|write\w*)\(", code), re.search(r"pickle\.|torch\.(save|load)", code)
    mode = call.argument("mode", 1)
    old = str(mode.constant) if mode else "r"
    new = ("w" if is_written and old[0] == "r" and not re.search(r"\.(load|read)", code) else old[0]) + "b" * bool(
        is_binary
    )
    if call.function.code == "open" and new != old and scene.says("bytes|not writable|No such file|must be str|utf-8"):
        edits = call.with_keyword("mode", call.literal(new), 1) if is_written or is_binary else []
        title, cause = "The file is opened in the wrong mode", f"What is done with it needs `{new}`."
        yield Remedy(
            "fix:file-mode", title, cause, "Open it so", edits, "Writing replaces the file." * (new[0] != old[0])
        )
    if (write := scene.running("write")) and scene.says("must be str, not (dict|list)") and ".json" in call.code:
        edits = [
            *write.positionals[0].replaced(f"json.dumps({write.positionals[0].code})"),
            *write.importing("import json"),
        ]
        yield Remedy("fix:json-form", "A file takes text", "It is given an object.", "Write it as JSON", edits)
    for reader in site.at(block).within(ast.Call) if scene.says("list indices must be .* not str") else ():
        edits = (
            reader.function.replaced("csv.DictReader")
            if reader.function.code == "csv.reader" and "next(" not in code
            else []
        )
        yield Remedy("fix:wrong-form", "The rows are lists", "They are read by name.", "Use `DictReader`", edits)


def encoding(scene: Scene) -> Iterator[Remedy]:
    if not scene.says(r"UnicodeDecodeError: 'utf-8'|Unexpected UTF-8 BOM") or not scene.stack:
        return
    root, written = scene.rehearsal.root, " ".join(strings(scene))
    files = (root / path for path in listing(root) if re.search(r"\.([ct]sv|txt|jsonl?)$", path))
    found = {_encoding_of(file) for file in files if file.name in written} - {"utf-8"}
    opened = [site.origin() for site, _ in scene.parts(ast.Name, ast.Call)]
    blocks = (scene.stack[0].at(node) for node in scene.stack[0].module.ancestors(scene.stack[0].node))
    opened += [site.at(item.context_expr) for site in blocks for item in getattr(site.node, "items", ())]
    readers = [site for site in opened if site.callee in ("open", "read_csv", "read_text", "load_dataset", "read_json")]
    for call, name in zip(readers[:1], found if len(found) == 1 else (), strict=False):
        title, cause = "The file is not plain UTF-8", f"Its bytes are those of `{name}`."
        effect = "Check that letters with accents come out right."
        edits = call.with_keyword("encoding", call.literal(name))
        yield Remedy("fix:encoding", title, cause, f"Read it as `{name}`", edits, effect)


def _encoding_of(file: Path) -> str:
    with file.open("rb") as opened:
        data = opened.read(_MOST_BYTES)
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF8)):
        return "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-16"
    for name in ("utf-8", "cp1252"):
        with contextlib.suppress(UnicodeDecodeError):
            codecs.getincrementaldecoder(name)().decode(data)
            return name
    return "latin-1"


def no_folder(scene: Scene) -> Iterator[Remedy]:
    if not scene.says("Parent directory .* does not exist|into a non-existent directory|No such file or directory"):
        return
    if (made := scene.running("mkdir")) and made.receiver.code != "os":
        title, cause = "The folder's parent does not exist", "`mkdir` makes only the last folder of a path."
        yield Remedy("fix:no-folder", title, cause, "Make its parents too", made.with_keyword("parents", "True"))
    if (made := scene.running("write_text", "write_bytes")) and not scene.running("open"):
        edits = made.before(f"{made.receiver.operand}.parent.mkdir(parents=True, exist_ok=True)")
        title, cause = "The folder to write to does not exist", f"`{made.callee}` does not make it."
        yield Remedy("fix:no-folder", title, cause, "Make it first", edits)
    if (made := scene.running("save_model", "save_vocabulary")) and made.positionals:
        edits = [*made.before(f"os.makedirs({made.positionals[0].code}, exist_ok=True)"), *made.importing("import os")]
        title, cause = "The folder to write to does not exist", f"`{made.callee}` does not make it."
        yield Remedy("fix:no-folder", title, cause, "Make it first", edits)
    call = scene.running("save", "to_csv", "to_json", "savefig", "open")
    path = call.argument("f", int(call.function.code == "torch.save")) if call else None
    mode = call.argument("mode", 1) if call else None
    if call and path and (call.callee != "open" or (mode and mode.code[1:2] in ("w", "a"))):
        edits = call.before(f"os.makedirs(os.path.dirname({path.code}), exist_ok=True)")
        title, cause = "The folder to write to does not exist", f"`{call.callee}` does not make it."
        yield Remedy("fix:no-folder", title, cause, "Make it first", edits and [*edits, *call.importing("import os")])


def rows_in_field(scene: Scene) -> Iterator[Remedy]:
    """The document is an object with one list of rows, whose key the script never names."""
    calls = [call for call in scene.calls("datasets.load_dataset") if "json" in call.code and not call.slot("field")]
    calls += scene.calls("json.load") if scene.says("string indices|'str' object|KeyError|slice") else []
    for call in filter(scene.may_have_run, calls):
        root, written = scene.rehearsal.root, strings(scene)
        given = [str(source(scene, site).constant) for site in call.within(ast.expr)]
        names = [path for path in listing(root) if path.endswith(".json")]
        files = [n for n in names if n in given] or [n for n in names if any(Path(n).name in s for s in written)]
        fields = {_field_of(root / file) for file in files}
        if len(fields) == 1 and (field := fields.pop()) and not _is_read(scene, field):
            key = call.literal(field)
            edits = call.followed_by(f"[{key}]") if call.callee == "load" else call.with_keyword("field", key)
            title, cause = f"The rows lie under {quoted(field)}", "The file is one object, and not a list of rows."
            yield Remedy("fix:json-field", title, cause, "Read them from there", edits)


def _field_of(file: Path) -> str:
    with contextlib.suppress(ValueError, AttributeError), file.open("rb") as opened:
        items = json.loads(opened.read(8 * _MOST_BYTES)).items()
        keys = [key for key, rows in items if isinstance(rows, list) and rows and isinstance(rows[0], dict)]
        return str(keys[0]) if len(keys) == 1 else ""
    return ""


def _is_read(scene: Scene, key: str) -> bool:
    return any(site.name == key for site in scene.nodes(ast.Subscript))


def saved_dataset(scene: Scene) -> Iterator[Remedy]:
    call = scene.running("load_dataset") if scene.says("saved using .save_to_disk") else None
    path, split = (call.argument("path", 0), call.argument("split")) if call else (None, None)
    if call and path:
        name, imports = call.name_for("datasets.load_from_disk")
        title, cause = "The folder was written by `save_to_disk`", "`load_dataset` does not read that format."
        for index in dict.fromkeys([f"[{split.code}]" if split else "", ""]):
            edits = [*call.replaced(f"{name}({path.code}){index}"), *imports]
            yield Remedy("fix:loader", title, cause, "Use `load_from_disk`", edits)


def loader_by_extension(scene: Scene) -> Iterator[Remedy]:
    """The script takes the loader's name from the file's."""
    found, call = scene.says(rf"['/]({'|'.join(_BUILDERS)})\b"), scene.running("load_dataset")
    given = call.argument("path", 0) if call and call.slot("data_files") else None
    if found and given and source(scene, given).constant is None:
        old, new = found[1], _BUILDERS[found[1]]
        edits = given.replaced(f"{given.literal({old: new})}.get({given.code}, {given.code})")
        yield _other_loader(old, new, edits)


FOR_FAILURE = (builder, json_form, access, encoding, no_folder, rows_in_field, saved_dataset, loader_by_extension)
