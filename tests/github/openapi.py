"""Holds the stand-in to GitHub's OpenAPI description, of which scripts/extract-github-openapi keeps a part."""

import json
from pathlib import Path

from openapi_schema_validator import OAS30Validator, oas30_format_checker

DESCRIPTION = json.loads(Path(__file__).with_name("openapi.json").read_text())
SCHEMAS = DESCRIPTION["components"]["schemas"]
_BLANKS = {"string": "", "integer": 0, "number": 0, "boolean": False, "array": []}
_FORMATTED = {"uri": "https://example.invalid/", "date-time": "2025-01-01T00:00:00Z"}


def shaped(schema_name, /, **fields):
    """An object of the named schema: these fields, and a blank for each other one that is required."""
    return _blank(SCHEMAS[schema_name]) | fields


def check_request(template, verb, body):
    if described := DESCRIPTION["paths"][template][verb.lower()].get("requestBody"):
        _validate(body, described["content"]["application/json"]["schema"])


def check_reply(template, verb, status, body):
    """The description leaves out errors that any operation can give, such as limits; they share one schema."""
    replies = DESCRIPTION["paths"][template][verb.lower()]["responses"]
    if str(status) not in replies and status >= 400:
        _validate(body, SCHEMAS["basic-error"])
    elif content := replies[str(status)].get("content"):
        _validate(body, content["application/json"]["schema"])


def _validate(instance, schema):
    whole = {**schema, "components": DESCRIPTION["components"]}
    OAS30Validator(whole, format_checker=oas30_format_checker).validate(instance)


def _blank(schema):
    if "$ref" in schema:
        return _blank(SCHEMAS[schema["$ref"].rpartition("/")[2]])
    if schema.get("nullable"):
        return None
    if "enum" in schema:
        return schema["enum"][0]
    if schema["type"] == "object":
        return {name: _blank(schema["properties"][name]) for name in schema.get("required", ())}
    return _FORMATTED.get(schema.get("format"), _BLANKS[schema["type"]])
