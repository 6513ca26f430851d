"""The configuration in force, fit to be synced and shared: agent_config_snapshot.json.

People put keys into orchestrator.yaml too, where nothing marks them as secret. So besides the
values of secrets.yaml, whatever stands where a key usually does is left out.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from reconcile.config import resolved
from reconcile.config.types import Config
from reconcile.model.secrets import HIDDEN, hide

# Every text below a key of such a name is taken for a secret. The words also find a user's own
# keys, in `vars` and `agent_params`.
_SECRET_KEY = re.compile(
    r"^(?:env|notify|mcp|headers)$|key(?!words$)|token(?!s$)|secret|passw|credential|auth(?!or\b)",
    re.IGNORECASE,
)
# A password or a private feed's token can be in any part of a URL but these two.
_URL = re.compile(r"(?P<scheme>\b[a-z][a-z0-9+.-]{0,30}://)(?:[^\s/]*@)?(?P<host>[^\s/?#]*)\S*")
# A shorter value, such as `true` or `debug`, is no key, and to hide it everywhere would garble.
_SHORTEST_KEY = 8


def render(config: Config) -> str:
    """The file's text. It holds no time, so it changes only when the configuration does."""
    content = {"version": 1, **resolved.sections(config), "set_aside": sorted(config.set_aside)}
    shown = _shown(content, "", secrets_of(config))
    return json.dumps(shown, indent=2, ensure_ascii=False) + "\n"


def secrets_of(config: Config) -> tuple[str, ...]:
    """Those of secrets.yaml, and the values elsewhere in the config that may be some."""
    suspects = set(_suspects(resolved.sections(config), is_secret=False))
    return (*config.secrets, *(text for text in suspects if len(text) >= _SHORTEST_KEY))


def _suspects(value: Any, *, is_secret: bool) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _suspects(item, is_secret=is_secret or _is_secret(key))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _suspects(item, is_secret=is_secret)
    elif is_secret and isinstance(value, str):
        yield value


def _is_secret(key: object) -> bool:
    return bool(_SECRET_KEY.search(str(key)))


def _shown(value: Any, key: str, secrets: tuple[str, ...]) -> Any:
    """What the snapshot has for the value of this key."""
    if _is_secret(key) or key == "args":
        return _blanked(value)
    if key == "command" and isinstance(value, list | tuple):
        # An argument may be a key, or a shell script that holds one.
        return [*_shown(value[:1], "", secrets), *_blanked(value[1:])]

    if isinstance(value, dict):
        return {name: _shown(item, name, secrets) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_shown(item, "", secrets) for item in value]
    if isinstance(value, str) and value:
        return _URL.sub(r"\g<scheme>\g<host>", hide(value, secrets))
    return value


def _blanked(value: Any) -> Any:
    """The value's shape, which shows what is set."""
    if isinstance(value, dict):
        return {name: _blanked(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_blanked(item) for item in value]
    return HIDDEN if value else value
