"""Settings: flags override `TRIAGE_*` variables, which override one TOML file."""

import os
import re
import tomllib
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

import platformdirs
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from triage.errors import TriageError, describe
from triage.files import read_source
from triage.packages import Package

Device = Literal["auto", "cpu", "cuda"]
DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format: Literal[1] = 1
    cache_dir: Path = Field(default_factory=lambda: platformdirs.user_cache_path("triage"))
    kb: tuple[Path, ...] = ()
    muted: tuple[str, ...] = ()
    docs_url: str | None = Field(default=None, pattern=r"^(https://[^\s<>()|`#?]+)?$")
    """Where this project's `docs` folder is published."""
    embedding_model: str = DEFAULT_MODEL
    verify: bool = True
    fresh: bool = False
    offline: bool = False
    yes: bool = False
    device: Device = "auto"
    python: Path | None = None
    torch: str = Field(default="2.13.0", pattern=r"^\d+\.\d+\.\d+$")
    timeout: float = Field(default=180, gt=0)
    github_url: str = "https://github.com"
    runner: str = Field(default="local", pattern=r"^(local|ray://[\w.-]+(:\d{1,5})?)$")
    runner_deadline: float = Field(default=900, gt=0)
    cache_limit_gb: float = Field(default=20, gt=0)
    builds_per_hour: int = Field(default=20, ge=0)
    llm: str | None = None
    llm_model: str | None = None
    llm_timeout: float = Field(default=120, gt=0, le=86_400)
    llm_context: int | None = Field(default=None, ge=512)
    llm_budget: int = Field(default=60_000, ge=0)
    guess: bool | None = None
    """Unless set, a model may explain an unknown crash only where the answer is not public."""
    trackers: tuple[str, ...] = ()
    packages: tuple[Package, ...] = ()
    """A team's own packages, which are indexed and read like the listed ones."""
    fetch_seconds: float = Field(default=30, ge=0, le=3600)
    """The longest that a diagnosis spends on a release that the index lacks, or on published source."""
    search_upstream: bool = False
    """Send redacted words of the error to GitHub, to search the tracker of the package that raised it."""
    slack_url: str = "https://slack.com"
    slack_dir: Path = Field(default_factory=lambda: platformdirs.user_state_path("triage") / "slack")
    slack_repositories: tuple[str, ...] = ()
    slack_queue: int = Field(default=50, ge=1)
    slack_per_user: int = Field(default=3, ge=1)
    slack_workers: int = Field(default=2, ge=1, le=256)
    log_level: Literal["debug", "info", "warning", "error"] | None = None

    @field_validator("kb", "muted", "trackers", "slack_repositories", mode="before")
    @classmethod
    def _split(cls, value: object) -> object:
        if isinstance(value, str):
            return [item.strip() for item in value.split(",") if item.strip()]
        return [value] if isinstance(value, Path) else value

    @field_validator("packages", mode="before")
    @classmethod
    def _rows(cls, value: object) -> object:
        """A package is a name, or a table of `Package`'s fields."""
        rows = cls._split(value)
        return (
            [{"name": row} if isinstance(row, str) else row for row in rows] if isinstance(rows, list | tuple) else rows
        )

    @field_validator("packages")
    @classmethod
    def _distributions(cls, value: tuple[Package, ...]) -> tuple[Package, ...]:
        for package in value:
            if not re.fullmatch(r"[a-z0-9]([a-z0-9-]{0,98}[a-z0-9])?", package.name):
                raise ValueError(f"{package.name!r} is not a package name")
        cls._repositories(tuple(package.repository for package in value if package.repository))
        return value

    @field_validator("llm")
    @classmethod
    def _back_end(cls, value: str | None) -> str | None:
        if value in (None, "", "none"):
            return None
        if not re.fullmatch(r"hf:[^\s-].*|https?://[^\s/@?#]+(/[^\s?#]*)?", value or ""):
            raise ValueError("give hf:MODEL, or a server's http(s) address with its key in TRIAGE_LLM_API_KEY")
        urlsplit(value)  # Raises ValueError for a malformed host.
        return value

    @field_validator("trackers", "slack_repositories")
    @classmethod
    def _repositories(cls, value: tuple[str, ...]) -> tuple[str, ...]:
        for name in value:
            if not re.fullmatch(r"\w[\w-]{0,99}/(?!\.\.?$)[\w.-]{1,100}", name, re.ASCII):
                raise ValueError(f"{name!r} is not of the form OWNER/REPO")
        return value

    @field_validator("github_url", "slack_url")
    @classmethod
    def _origin(cls, value: str) -> str:
        origin = value.strip().lower().removesuffix("/").removesuffix("/api/v3")
        if not re.fullmatch(r"https?://[a-z0-9.-]+(:\d{1,5})?", origin):
            raise ValueError("give only the scheme and host, such as https://github.example.com")
        return origin

    @field_validator("cache_dir", "python", "slack_dir")
    @classmethod
    def _absolute(cls, value: Path | None) -> Path | None:
        return value and _located(value)

    @field_validator("kb")
    @classmethod
    def _all_absolute(cls, value: tuple[Path, ...]) -> tuple[Path, ...]:
        return tuple(map(_located, value))


def _located(path: Path) -> Path:
    """Not resolved: a virtual environment's interpreter is a link, and its place is what selects the environment."""
    try:
        return path.expanduser().absolute()
    except RuntimeError:
        raise TriageError(f"{path}: there is no such home folder") from None


def load_settings(**flags: Any) -> Settings:
    """A flag that is None was not given."""
    # `format` is the version of the file, and no setting.
    variables = {name: os.environ.get(f"TRIAGE_{name.upper()}") for name in Settings.model_fields if name != "format"}
    layers = {
        str(config_path()): _read_config(),
        "TRIAGE_* variables": {name: value for name, value in variables.items() if value},
        "arguments": {name: value for name, value in flags.items() if value is not None},
    }
    values: dict[str, Any] = {}
    for origin, layer in layers.items():
        values.update(layer)
        try:
            settings = Settings(**values)
        except ValidationError as error:
            raise TriageError(f"{origin}: {describe(error)}") from None
    return settings


def config_path() -> Path:
    return _located(Path(os.environ.get("TRIAGE_CONFIG") or platformdirs.user_config_path("triage") / "config.toml"))


def _read_config() -> dict[str, Any]:
    path = config_path()
    if not path.exists() and not os.environ.get("TRIAGE_CONFIG"):
        return {}
    try:
        return tomllib.loads(read_source(path))
    except tomllib.TOMLDecodeError as error:
        raise TriageError(f"{path}: {error}") from None
