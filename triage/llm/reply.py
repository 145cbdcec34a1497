"""The form of a model's explanation, within the part of JSON Schema that every provider's strict mode takes."""

import json
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from triage.errors import describe

ClaimKind = Literal["quote", "present", "absent", "added", "removed", "changed"]
Confidence = Literal["sure", "likely", "unsure"]


class Malformed(Exception):
    """What is wrong with a reply, in words for the model."""


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)


class LookUp(_Part):
    tool: Literal["when", "source", "entries"]
    query: str


class Claim(_Part):
    kind: ClaimKind
    subject: str
    release: str = ""


class Proposed(_Part):
    look_ups: tuple[LookUp, ...] = ()
    title: str = ""
    cause: str = ""
    fix: str = ""
    install: tuple[str, ...] = ()
    claims: tuple[Claim, ...] = ()
    confidence: Confidence = "unsure"


def schema() -> dict[str, Any]:
    """With every key required, no other key allowed, and no references or defaults."""
    whole = Proposed.model_json_schema()

    def strict(part: dict[str, Any]) -> dict[str, Any]:
        part = whole["$defs"][part["$ref"].rpartition("/")[2]] if "$ref" in part else part
        kept = {key: part[key] for key in ("type", "enum") if key in part}
        if "items" in part:
            kept["items"] = strict(part["items"])
        if "properties" in part:
            properties = {name: strict(item) for name, item in part["properties"].items()}
            kept |= {"properties": properties, "required": list(properties), "additionalProperties": False}
        return kept

    return strict(whole)


def parse(reply: str) -> Proposed:
    """The first JSON object, since a server with no structured output may put a fence or words around it.

    A key that is empty counts as absent.
    """
    try:
        found, _ = json.JSONDecoder(strict=False).raw_decode(reply, reply.index("{"))
        return Proposed.model_validate({key: value for key, value in found.items() if value})
    except ValidationError as error:
        raise Malformed(f"The reply does not have the required form: {describe(error)[:200]}") from None
    except (ValueError, RecursionError):
        raise Malformed("The reply is not one JSON object.") from None
