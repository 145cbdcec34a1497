"""The request options that OpenAI-compatible servers disagree on."""

import re
from dataclasses import dataclass, replace
from typing import Any, Literal

from triage.llm.backend import Schema

_THINKING_TOKENS = 8192
_ABOUT_FORMAT = re.compile(rb"response_?format|json[_ ]?(schema|object|mode)|structured|grammar|schema", re.IGNORECASE)


@dataclass(frozen=True)
class Dialect:
    limit: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    temperature: bool = True
    thinking: bool = False
    """The model thinks first, and that counts against the limit."""
    structure: Literal["json_schema", "json_object", "text"] = "json_schema"

    def options(self, most_tokens: int, schema: Schema | None) -> dict[str, Any]:
        options: dict[str, Any] = {self.limit: most_tokens + _THINKING_TOKENS * self.thinking}
        if self.temperature:
            options["temperature"] = 0
        if schema and self.structure != "text":
            details = {"json_schema": {"name": "reply", "strict": True, "schema": schema}}
            options["response_format"] = {
                "type": self.structure,
                **(details if self.structure == "json_schema" else {}),
            }
        return options

    def after(self, refusal: bytes) -> "Dialect":
        """Without what the server refused. The same, if it refused something else."""
        if b"max_completion_tokens" in refusal and self.limit == "max_tokens":
            # Hosted reasoning models, which take no temperature either.
            return replace(self, limit="max_completion_tokens", temperature=False, thinking=True)
        if b"temperature" in refusal and self.temperature:
            return replace(self, temperature=False)
        if _ABOUT_FORMAT.search(refusal):
            return replace(self, structure="json_object" if self.structure == "json_schema" else "text")
        return self
