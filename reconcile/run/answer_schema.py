"""The JSON Schema of a node's `answer`.

One schema serves OpenAI's strict mode, Claude Code, Codex and llama.cpp's grammars, so it keeps to
what all of them take: every field is required, no other is allowed, and one that is optional may
be null.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from reconcile.config.answer_fields import MOST_OFFERED, Field, number_in

# By field: all the values that it may have, the most useful first. A free field is not in here.
Choices = Mapping[str, Sequence[str]]

_JSON_TYPES = {"number": "number", "boolean": "boolean"}
# Not `format: date`, for which some releases of Claude Code drop the whole schema in silence.
_DATE = "^[0-9]{4}-[0-9]{2}-[0-9]{2}$"


def schema_of(fields: Mapping[str, Field], choices: Choices) -> dict[str, Any]:
    """Only a list may have an empty set of choices."""
    return {
        "type": "object",
        "properties": {name: _of_field(field, choices.get(name)) for name, field in fields.items()},
        "required": list(fields),
        "additionalProperties": False,
    }


def _of_field(field: Field, choices: Sequence[str] | None) -> dict[str, Any]:
    schema = _of_one_value(field, choices)
    if field.type == "list":
        schema = {"type": "array", "items": schema}
        if choices is not None and not choices:
            schema["maxItems"] = 0  # an empty `enum` is no valid schema
        elif field.max:
            schema["maxItems"] = field.max
    if field.optional:
        schema["type"] = [schema["type"], "null"]
        if "enum" in schema:
            schema["enum"].append(None)
    if field.description:
        schema["description"] = field.description
    return schema


def _of_one_value(field: Field, choices: Sequence[str] | None) -> dict[str, Any]:
    schema: dict[str, Any] = {"type": _JSON_TYPES.get(field.type, "string")}
    if field.type == "date":
        schema["pattern"] = _DATE
    if not choices:
        return schema

    if field.choices_from:
        # Sorted, so that the prompt does not change whenever one tag overtakes another.
        schema["enum"] = sorted(choices[:MOST_OFFERED], key=str.casefold)
    elif field.type == "number":
        schema["enum"] = [number_in(choice) for choice in choices]
    else:
        schema["enum"] = list(choices)
    return schema
