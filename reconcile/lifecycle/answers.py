"""A node's `answer`, with the choices that the vault gives it."""

from typing import Any

from reconcile.config.types import Node
from reconcile.survey import Survey


def schema_for(survey: Survey, node: Node) -> dict[str, Any] | None:
    """The JSON Schema of its reply; None if that may be any text."""
    return {"type": "object"} if node.answer else None
