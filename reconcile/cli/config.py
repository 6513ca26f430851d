"""`reconcile config`: the configuration as it was understood, or its JSON Schema."""

import json
from typing import Annotated, Any

import msgspec
import typer

from reconcile.cli import exit_codes
from reconcile.cli.terminal import Terminal
from reconcile.config import resolved
from reconcile.config.keys import ConfigFile
from reconcile.model.secrets import hide
from reconcile.survey import read_config

SCHEMA_DIALECT = "https://json-schema.org/draft/2020-12/schema"

SchemaOption = Annotated[bool, typer.Option("--schema", help="Print the JSON Schema instead.")]


def config(terminal: Terminal, schema: SchemaOption = False) -> int:
    """The resolved configuration as JSON, with secrets hidden."""
    if schema:
        strict = msgspec.json.schema(ConfigFile)
        print(json.dumps({"$schema": SCHEMA_DIALECT, **_lenient(strict)}, indent=1))
        return exit_codes.OK

    loaded = read_config(terminal.vault)
    terminal.json = True  # with or without the flag
    terminal.result(
        **_without_secrets(resolved.sections(loaded), loaded.secrets),
        set_aside=loaded.set_aside,
        warnings=loaded.warnings,
        errors=loaded.errors,
    )
    return exit_codes.ERROR if loaded.errors else exit_codes.OK


def _without_secrets(value: Any, secrets: tuple[str, ...]) -> Any:
    if isinstance(value, dict):
        return {key: _without_secrets(item, secrets) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without_secrets(item, secrets) for item in value]
    if isinstance(value, str):
        return hide(value, secrets)
    return value


def _lenient(schema: Any) -> Any:
    """The schema, widened so that an editor flags nothing that the loader accepts.

    The loader takes one text for a list of texts, and any scalar for a text.
    """
    if isinstance(schema, list):
        return [_lenient(item) for item in schema]
    if not isinstance(schema, dict):
        return schema

    widened = {key: _lenient(item) for key, item in schema.items()}
    if schema.get("type") == "string":
        widened["type"] = ["string", "number", "boolean", "null"]
    elif schema.get("type") == "array" and not _holds_sections(schema):
        widened["type"] = ["array", "string", "null"]
    return widened


def _holds_sections(array_schema: dict[str, Any]) -> bool:
    """Whether its items are such as `nodes` or `workers` has, for which no text can stand."""
    return "$ref" in array_schema.get("items", {})
