"""Keeps the values of secrets.yaml out of all that we write or print."""

import json
from collections.abc import Sequence

from reconcile.model.mentions import inert

HIDDEN = "[secret]"


def spellings(secrets: Sequence[str]) -> list[bytes]:
    """Each secret as it is, as a prompt holds it, and as a CLI's JSON output would.

    The longest come first, or hiding a short one could leave the rest of a longer one showing.
    """
    forms = set()
    for secret in secrets:
        for text in (secret, inert(secret)):
            forms.add(text)
            forms.add(json.dumps(text, ensure_ascii=True)[1:-1])
            forms.add(json.dumps(text, ensure_ascii=False)[1:-1])
    return sorted((form.encode() for form in forms), key=len, reverse=True)


def hide(text: str, secrets: Sequence[str]) -> str:
    """The text without any of the secrets."""
    for spelling in spellings(secrets):
        text = text.replace(spelling.decode(), HIDDEN)
    return text


def holds_any(text: str, secrets: Sequence[str]) -> bool:
    """Whether the text has one of the secrets, in any of its spellings."""
    return any(spelling.decode() in text for spelling in spellings(secrets))
