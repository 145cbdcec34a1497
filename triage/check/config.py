"""`[tool.triage]` in the nearest `pyproject.toml` that has it."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from triage.errors import TriageError
from triage.files import read_source

_KEYS = ("exclude", "ignore", "target")


@dataclass(frozen=True)
class Config:
    folder: Path | None = None
    exclude: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    """Globs for a finding's id or name."""
    target: tuple[str, ...] = ()


def config_for(folder: Path) -> Config:
    for path in filter(Path.is_file, (parent / "pyproject.toml" for parent in (folder, *folder.parents))):
        try:
            tools = tomllib.loads(read_source(path)).get("tool", {})
        except tomllib.TOMLDecodeError as error:
            raise TriageError(f"{path}: {error}") from None
        if not isinstance(tools, dict) or (table := tools.get("triage")) is None:
            continue
        for key, value in table.items() if isinstance(table, dict) else [("", table)]:
            if key not in _KEYS:
                raise TriageError(f"{path}: [tool.triage] has no key {key!r}; its keys are {', '.join(_KEYS)}")
            if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
                raise TriageError(f"{path}: tool.triage.{key} must be a list of strings")
        return Config(path.parent, **{key: tuple(value) for key, value in table.items()})
    return Config()
