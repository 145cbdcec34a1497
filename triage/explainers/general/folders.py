"""What really is in the user's folders, near a path that was not found."""

import itertools
import os
from collections.abc import Iterator
from pathlib import Path

from triage.answer import Finding, Fix
from triage.explainers.general import edits
from triage.explainers.general.crash import Crash
from triage.explainers.general.words import listed, nearest
from triage.quoting import quoted

_MOST_ENTRIES = 2000
_MOST_FOLDERS = 300


def look_for(crash: Crash, written: str) -> Finding | None:
    """None without a workspace, or if its folders show nothing that helps."""
    try:
        path = crash.local(written)
        if not path or not crash.workspace or path.exists():
            return None
        root = crash.workspace.root.resolve()
        path = Path(os.path.normpath(path.absolute()))
        missing = next(step for step in (*reversed(path.parents), path) if not step.exists())
        names = sorted(entry.name for entry in itertools.islice(missing.parent.iterdir(), _MOST_ENTRIES))
        near = nearest(missing.name, names, 0.7)
        # Another number is another checkpoint or shard, and no typo.
        if (
            near
            and (missing.stem == Path(near).stem or nearest(missing.stem, [Path(near).stem], 0.6))
            and _digits(near) == _digits(missing.name)
            and (missing.with_name(near) / path.relative_to(missing)).exists()
        ):
            before, _, after = written.rpartition(missing.name)
            return _found(crash, written, f"{before}{near}{after}", (missing.name, near))
        if len(same := list(itertools.islice(_named(root, path.name), 2))) == 1:
            return _found(crash, written, same[0].relative_to(root).as_posix())
    except (OSError, ValueError, StopIteration):
        return None
    folder = missing.parent.relative_to(root) if missing.parent.is_relative_to(root) else missing.parent
    shown = [name for name in names if not name.startswith((".", "__"))]
    return crash.says(
        f"{quoted(written)} does not exist",
        f"""{"The working directory" if folder == Path() else quoted(str(folder))} has no {quoted(missing.name)}.
        It holds {listed(shown, 8) or "nothing"}.""",
        "Correct the path, or create, download or restore the file",
        word=path.name,
    )


def _found(crash: Crash, written: str, real: str, part: tuple[str, str] | None = None) -> Finding:
    """The code may spell the whole path, the path from the working directory, or only the part that differs."""
    root = f"{crash.workspace.root.resolve()}/" if crash.workspace else ""
    pairs = [(written, real), (written.removeprefix(root), real.removeprefix(root)), *([part] if part else [])]
    fixes = (edits.renamed(crash, old, new) for old, new in pairs)
    cause = "The names are nearly the same." if part else "A relative path starts from the working directory."
    return crash.says(
        f"{quoted(written.removeprefix(root))} does not exist, but {quoted(real.removeprefix(root))} does",
        cause,
        next((fix for fix in fixes if fix.diff), Fix(f"Use {quoted(real)}")),
        word=Path(written).name,
    )


def _named(root: Path, name: str) -> Iterator[Path]:
    for folder, folders, files in itertools.islice(os.walk(root), _MOST_FOLDERS):
        if name in files or name in folders:
            yield Path(folder, name)
        kept = (item for item in folders if not item.startswith((".", "__")) and item not in ("wandb", "node_modules"))
        folders[:] = sorted(item for item in kept if not Path(folder, item, "pyvenv.cfg").exists())


def _digits(name: str) -> str:
    return "".join(filter(str.isdigit, name))
