"""The Action's inputs. action.yml describes them and holds their defaults."""

import json
import os
import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, PositiveInt, ValidationError

from triage.errors import TriageError, describe
from triage.settings import Settings, load_settings

Post = Literal["verified", "matched"]


def _names(value: object) -> object:
    return [name.strip() for name in re.split(r"[,\n]", value) if name.strip()] if isinstance(value, str) else value


Names = Annotated[tuple[str, ...], BeforeValidator(_names)]


class Inputs(BaseModel):
    model_config = ConfigDict(frozen=True, alias_generator=lambda name: name.replace("_", "-"), populate_by_name=True)

    login: str = "github-actions[bot]"
    issue: PositiveInt | None = None
    post: Post = "verified"
    ask_missing: bool = False
    dry_run: bool = False
    labels: Names = ()
    skip_labels: Names = ()
    kb: Names = ()
    muted: Names = ()
    trackers: Names = ()
    search_upstream: bool | None = None
    llm: str | None = None
    llm_model: str | None = None
    guess: bool = False
    device: str | None = None
    runner: str | None = None

    def settings(self) -> Settings:
        """An input that is empty leaves the choice to the `TRIAGE_*` variables."""
        shared = {"kb", "muted", "trackers", "llm", "llm_model", "device", "runner"}
        given = {name: value for name, value in self.model_dump(include=shared).items() if value}
        settings = load_settings(**given, guess=self.guess, search_upstream=self.search_upstream, yes=True)
        chosen = "search_upstream" in settings.model_fields_set
        return settings if chosen else settings.model_copy(update={"search_upstream": _is_public()})


def _is_public() -> bool:
    """Only then has the report's text been published already."""
    try:
        return json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())["repository"]["private"] is False
    except (KeyError, OSError, TypeError, ValueError):
        return False


def read_inputs() -> Inputs:
    """From the `INPUT_*` variables that action.yml sets, over the JSON object in `INPUTS`."""
    given = json.loads(os.environ.get("INPUTS") or "{}")
    given |= {name: os.environ[key] for name in Inputs.model_fields if (key := f"INPUT_{name.upper()}") in os.environ}
    try:
        return Inputs.model_validate({name: value for name, value in given.items() if value not in ("", None)})
    except ValidationError as error:
        raise TriageError(f"input {describe(error)}") from None
