"""Where this user's packages come from, as uv or pip is configured to find them."""

import configparser
import os
import sys
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from triage.errors import TriageError


@dataclass(frozen=True)
class PackageSources:
    index_url: str | None = None
    """None for the client's default."""
    extra_index_urls: tuple[str, ...] = ()
    find_links: tuple[str, ...] = ()
    from_pip: bool = False
    """The indexes are pip's, which uv does not find by itself."""


def configured_sources() -> PackageSources:
    """uv's settings if they name an index, else pip's."""
    from_uv = _merge([_uv_environment(), *map(_uv_file, _uv_files())])
    if from_uv.index_url or from_uv.extra_index_urls:
        return from_uv
    return replace(_merge([from_uv, _pip_environment(), *map(_pip_file, _pip_files())]), from_pip=True)


def _merge(layers: list[PackageSources]) -> PackageSources:
    """Each setting comes from the first layer that has it."""
    return PackageSources(
        next((layer.index_url for layer in layers if layer.index_url), None),
        next((layer.extra_index_urls for layer in layers if layer.extra_index_urls), ()),
        next((layer.find_links for layer in layers if layer.find_links), ()),
    )


def _words(variable: str) -> tuple[str, ...]:
    return tuple(os.environ.get(variable, "").split())


def _without_name(index: str) -> str:
    """uv accepts `name=url` wherever it takes an index."""
    name, equals, url = index.partition("=")
    return url if equals and "/" not in name else index


def _uv_environment() -> PackageSources:
    default = os.environ.get("UV_DEFAULT_INDEX") or os.environ.get("UV_INDEX_URL")
    return PackageSources(
        _without_name(default) if default else None,
        tuple(map(_without_name, _words("UV_INDEX") + _words("UV_EXTRA_INDEX_URL"))),
        tuple(link.strip() for link in os.environ.get("UV_FIND_LINKS", "").split(",") if link.strip()),
    )


def _config_home() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")


def _config_dirs() -> list[Path]:
    return [Path(folder) for folder in (os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(os.pathsep)]


def _uv_files() -> Iterator[Path]:
    if os.environ.get("UV_CONFIG_FILE"):
        yield Path(os.environ["UV_CONFIG_FILE"])
    elif os.environ.get("UV_NO_CONFIG", "").lower() not in ("1", "true", "yes"):
        # The working directory is left out: it may be a checkout that somebody else wrote.
        for folder in (_config_home(), *_config_dirs(), Path("/etc")):
            yield folder / "uv" / "uv.toml"


def _uv_file(path: Path) -> PackageSources:
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        table |= table.get("pip", {})
        indexes = [index for index in table.get("index", []) if not index.get("explicit")]
        defaults = [index["url"] for index in indexes if index.get("default")]
        others = [index["url"] for index in indexes if not index.get("default")]
    except OSError:
        return PackageSources()
    except (ValueError, KeyError, AttributeError) as error:
        raise TriageError(f"{path} is not a valid uv configuration: {error}") from error
    return PackageSources(
        defaults[0] if defaults else table.get("index-url"),
        (*others, *table.get("extra-index-url", ())),
        tuple(table.get("find-links", ())),
    )


def _pip_environment() -> PackageSources:
    return PackageSources(
        os.environ.get("PIP_INDEX_URL") or None, _words("PIP_EXTRA_INDEX_URL"), _words("PIP_FIND_LINKS")
    )


def _pip_files() -> list[Path]:
    """From the highest priority to the lowest."""
    chosen = os.environ.get("PIP_CONFIG_FILE")
    if chosen == os.devnull:
        return []
    user = [
        _config_home() / "pip" / "pip.conf",
        Path.home() / "Library" / "Application Support" / "pip" / "pip.conf",
        Path.home() / ".pip" / "pip.conf",
    ]
    system = [Path("/etc/pip.conf"), *(folder / "pip" / "pip.conf" for folder in _config_dirs())]
    site = Path(sys.prefix) / "pip.conf"
    return [Path(chosen), site, *system] if chosen else [site, *user, *system]


def _pip_file(path: Path) -> PackageSources:
    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read(path, encoding="utf-8-sig")
    except (configparser.Error, UnicodeError) as error:
        raise TriageError(f"{path} is not a valid pip configuration: {error}") from error
    sections = [section for section in ("global", "install") if parser.has_section(section)]
    values = {key.replace("_", "-"): value for section in sections for key, value in parser.items(section)}
    return PackageSources(
        values.get("index-url") or None,
        tuple(values.get("extra-index-url", "").split()),
        tuple(values.get("find-links", "").split()),
    )
