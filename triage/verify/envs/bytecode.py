"""Bytecode for built environments. The sandbox cannot write any, and without it imports take three times as long."""

import contextlib
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

from triage.verify.envs.uv import PYTHON

_SUFFIX = f".cpython-{PYTHON.replace('.', '')}.pyc"
_MOST_DONORS = 4


def compile_used(python: Path, owned: Sequence[Path], sources: Iterable[str]) -> None:
    """Compile only what a run imported from our own folders, since most of each package is never used."""
    folders = [folder.resolve() for folder in owned]
    paths = {Path(source).resolve() for source in sources}
    ours = [str(path) for path in paths if any(path.is_relative_to(folder) for folder in folders)]
    if ours:
        command = [str(python), "-IS", "-m", "compileall", "-f", "-qq", "-i", "-"]
        subprocess.run(command, input="\n".join(ours), text=True, capture_output=True, check=False)


def discard(owned: Sequence[Path]) -> None:
    for path in (path for folder in owned for path in folder.glob("lib/**/__pycache__/*.pyc")):
        path.unlink(missing_ok=True)


def borrow(site_packages: Path, others: Iterable[Path]) -> None:
    """Link to what other environments have compiled of the same releases."""
    candidates = list(others)
    for record in site_packages.glob("*.dist-info/RECORD"):
        donors = [other for other in candidates if (other / record.parent.name).exists()][:_MOST_DONORS]
        files = (line.partition(",")[0] for line in record.read_text(errors="replace").splitlines()) if donors else ()
        for source in (Path(name) for name in files if name.endswith(".py") and not name.startswith("..")):
            _link(source, site_packages, donors)


def _link(source: Path, site_packages: Path, donors: Sequence[Path]) -> None:
    compiled = source.parent / "__pycache__" / f"{source.stem}{_SUFFIX}"
    for donor in donors:
        with contextlib.suppress(OSError):  # The donor may be evicted meanwhile.
            # Bytecode names its source's time and size, so it serves only a link to the very same file.
            if (donor / compiled).exists() and (donor / source).samefile(site_packages / source):
                (site_packages / compiled).parent.mkdir(exist_ok=True)
                (site_packages / compiled).hardlink_to(donor / compiled)
                return
