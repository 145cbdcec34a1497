"""A file or a folder that does not exist, where the project has the one that was meant."""

import ast
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from triage.fix.repairs.mistakes.names import misnamed
from triage.fix.repairs.origins import config_slots_of, flag_slots, setting_changed, source
from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.similar import meant
from triage.fix.repairs.sites import Site
from triage.fix.scratch import entries
from triage.rewrite.documents import Edit

_MISSING = r"(?:Unable to find '|No such file or directory: '|FileNotFoundError: (?:File|Directory) )([^'\s]+)"
_SAME_FORMAT = ({".json", ".jsonl"}, {".yaml", ".yml"}, {".pt", ".pth", ".bin", ".ckpt"})
_MOST_PATHS = 5000


def listing(root: Path) -> list[str]:
    """Files and folders, those nearest to the top first."""
    found = [""]
    for folder in found:
        listed = entries(root / folder) if len(found) < _MOST_PATHS and folder.count("/") < 4 else []
        if not any(item.name == "pyvenv.cfg" for item in listed):
            found += sorted(posixpath.join(folder, item.name) for item in listed if item.name[0] not in "._")
    return found[1:]


def missing_file(scene: Scene) -> Iterator[Remedy]:
    found, root = scene.says(_MISSING), scene.rehearsal.workspace.root
    if not found or _is_written(scene) or (found[1].startswith("..") and (scene.rehearsal.root / found[1]).exists()):
        return
    wanted = PurePosixPath(found[1])
    suffixes = next((group for group in _SAME_FORMAT if wanted.suffix in group), {wanted.suffix})
    paths = [path for path in map(PurePosixPath, listing(root)) if path.suffix in suffixes]
    is_saved = {path for path in paths if not (scene.rehearsal.root / path).exists()}
    # A file that the project names elsewhere has its own part: the training set is no stand-in for the test set.
    spare = [path for path in paths if not scene.names(path.name) or path in is_saved]
    beside = [path for path in spare if path.parent == wanted.parent]
    chosen = [path for path in beside if path.stem == wanted.stem] or [
        path for path in paths if path.name == wanted.name
    ]
    for group in (beside, spare):
        stems = [path.stem for path in group]
        chosen = chosen or [path for path in group if path.stem == meant(wanted.stem, stems, stems)]
    saved = [path for path in is_saved if "checkpoint-" not in str(path) and path.name != "training_args.bin"]
    chosen = chosen or [path for path in saved if wanted.suffix in _SAME_FORMAT[2]]
    if len(chosen) == 1:
        yield misnamed("file", str(wanted), str(chosen[0]), _moved(scene, wanted, chosen[0]))


def _is_written(scene: Scene) -> bool:
    call = scene.running("open", "write_text", "mkdir", "save", "to_csv", "savefig")
    return bool(call and (call.callee != "open" or re.search(r"['\"][wax]b?\+?['\"]", call.code)))


def _moved(scene: Scene, old: PurePosixPath, new: PurePosixPath) -> list[Edit]:
    """A path is often put together from pieces, so the longest piece that is written somewhere is changed."""
    before, after = (re.split(r"([/.])", str(path)) for path in (old, new))
    shortest = min(len(before), len(after))
    head = next((at for at in range(shortest) if before[at] != after[at]), shortest)
    tail = next((at for at in range(shortest - head) if before[-1 - at] != after[-1 - at]), shortest - head)
    cuts = sorted(((start, end) for start in range(0, head + 1, 2) for end in range(0, tail + 1, 2)), key=sum)
    for start, end in cuts:
        piece, other = ("".join(parts[start : len(parts) - end]) for parts in (before, after))
        if piece and other and (edits := setting_changed(scene, piece, other, in_paths=True)):
            return edits
    return []


def _folder_of(scene: Scene, call: Site) -> str:
    given = call.argument("model", 1) if call.callee == "pipeline" or "Peft" in call.code else None
    given = given or call.argument("pretrained_model_name_or_path", 0) or call.argument("peft_model_id")
    if given is None:
        return ""
    slots = (
        slot for slot in (*flag_slots(scene), *config_slots_of(scene)) if slot.name.replace("-", "_") == given.name
    )
    quoted = re.findall(r"'([\w./-]+)'|^\w+: ([\w./-]+) is not a local", scene.message, re.MULTILINE)
    values = [*(slot.value for slot in slots), source(scene, given).constant, *map("".join, quoted[-1:])]
    return next((posixpath.normpath(value) for value in values if isinstance(value, str)), "")


def missing_checkpoint(scene: Scene) -> Iterator[Remedy]:
    call, root = scene.running("from_pretrained", "pipeline", "load_adapter"), scene.rehearsal.workspace.root
    wanted = (
        _folder_of(scene, call) if call and scene.says("OSError|HFValidation|ValueError|TypeError|Exception") else ""
    )
    if not call or not wanted:
        return
    folders = [posixpath.dirname(path) for path in listing(root) if re.search(r"/(adapter_)?config\.json$", path)]
    if wanted in folders:
        tokenizer = next((site.target for site in scene.tokenizers if site.precedes(call)), "")
        is_absent = tokenizer and not (root / wanted / "tokenizer_config.json").exists()
        if is_absent and re.search("Tokenizer|pipeline", call.code) and not (scene.rehearsal.root / wanted).exists():
            title, cause = "The folder has no tokenizer", "Only the model was saved there."
            edits = call.before(f"{tokenizer}.save_pretrained({call.literal(wanted)})")
            yield Remedy("fix:not-saved", title, cause, "Save the tokenizer too", edits)
        return
    saved = [name for name in folders if not (scene.rehearsal.root / name).exists() and "checkpoint-" not in name]
    new = meant(wanted, folders, saved) or (
        saved[0] if len(saved) == 1 and (root / wanted.split("/")[0]).exists() else ""
    )
    given = next(
        (site for site in call.within(ast.expr) if source(scene, site).constant in (wanted, f"./{wanted}")), None
    )
    if new in saved and given:  # The same string may also be where it saves.
        yield misnamed("folder", wanted, new, given.replaced(given.literal(new)))
    elif new:
        yield misnamed("folder", wanted, new, _moved(scene, PurePosixPath(wanted), PurePosixPath(new)))
    elif scene.trainer and scene.trainer.target and scene.trainer.precedes(call) and (root / wanted).is_dir():
        title, cause = "The folder has no model", "`train` saves only checkpoints, in folders of their own."
        edits = call.before(f"{scene.trainer.target}.save_model({call.literal(wanted)})")
        yield Remedy("fix:not-saved", title, cause, "Save the model there first", edits)


FOR_FAILURE = (missing_file, missing_checkpoint)
