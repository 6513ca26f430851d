"""Whether a CLI can be given the schema of an answer.

A provider refuses the whole request if it dislikes the schema. The prompt has the schema too, and
the answer is validated in any case. So a schema that might be refused is just not passed.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

Schema = dict[str, Any]

_LONGEST_FOR_CLAUDE = 100_000  # it takes no file, and an argument holds 128 KB
_NAME_FOR_CLAUDE = re.compile(r"[A-Za-z0-9_.-]{1,64}")  # of a tool's parameter

# Codex always asks for OpenAI's strict mode, which has these bounds.
_MOST_STRICT_CHOICES = 1000
_MOST_STRICT_CHARACTERS = 15_000  # of the choices
_NOT_IN_STRICT_CHOICES = re.compile(r'["\n]')
_STRICT_KEYWORDS = frozenset(
    {"type", "description", "enum", "format", "pattern", "minimum", "maximum"}
    | {"properties", "required", "additionalProperties", "items", "minItems", "maxItems"}
)


def for_claude(schema: Schema | None) -> str:
    """The schema as JSON, or the empty text if Claude has to go without."""
    if schema is None:
        return ""
    names = [name for part in _parts(schema) for name in part.get("properties", {})]
    if not all(_NAME_FOR_CLAUDE.fullmatch(name) for name in names):
        return ""
    written = json.dumps(schema)  # in ASCII, so that its length is its size
    return written if len(written) <= _LONGEST_FOR_CLAUDE else ""


def for_codex(schema: Schema | None) -> str:
    """The schema as JSON, or the empty text if Codex has to go without."""
    if schema is None or not all(_is_strict(part) for part in _parts(schema)):
        return ""
    choices = [str(choice) for part in _parts(schema) for choice in part.get("enum", [])]
    all_choices = "".join(choices)
    if len(choices) > _MOST_STRICT_CHOICES or len(all_choices) > _MOST_STRICT_CHARACTERS:
        return ""
    if _NOT_IN_STRICT_CHOICES.search(all_choices):
        return ""
    return json.dumps(schema)


def _is_strict(part: Schema) -> bool:
    if "type" not in part or not part.keys() <= _STRICT_KEYWORDS:
        return False
    if part["type"] != "object":
        return True
    requires_all = set(part.get("required", [])) == set(part.get("properties", {}))
    return requires_all and part.get("additionalProperties") is False


def _parts(schema: Schema) -> Iterator[Schema]:
    """The schema, and those of its fields and items."""
    yield schema
    for field in schema.get("properties", {}).values():
        yield from _parts(field)
    if "items" in schema:
        yield from _parts(schema["items"])
