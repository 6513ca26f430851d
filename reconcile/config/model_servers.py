"""An executor's `api`: the address of an OpenAI-compatible server."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from reconcile.config.errors import ConfigError
from reconcile.config.keys import ExecutorKeys
from reconcile.config.section import Section

_EXAMPLE = "http://localhost:11434/v1"
_LOCAL_ENDINGS = (".localhost", ".local", ".lan", ".home.arpa", ".internal", ".ts.net")

# Ollama cuts a prompt that is longer than its context, and says nothing. That context is this
# small on most machines until the user sets another.
_OLLAMA_PORT = 11434
_OLLAMA_CONTEXT = 4096


def checked_address(keys: ExecutorKeys, section: Section) -> str:
    """The base URL of an executor that has `api`. Raises ConfigError."""
    for key in ("command", "base", "binary", "args"):
        if getattr(keys, key):
            cause = f"an executor with api starts no program, so it has no {key}"
            raise ConfigError(section, key, cause, "Take out one of the two.")
    if not keys.model and not keys.agent_params.get("model"):
        remedy = "Add `model`, with the name that the server gives it."
        raise ConfigError(section, "api", "api needs a model", remedy)
    if not keys.api_key.isascii() or not keys.api_key.strip().isprintable():
        cause = "api_key has characters that no key has"
        raise ConfigError(section, "api_key", cause, "Paste it again, on one line.")

    # Some servers' manuals give the whole endpoint.
    address = keys.api.strip().rstrip("/").removesuffix("/chat/completions")
    if not _is_plain_url(address):
        remedy = f"Write one like {_EXAMPLE}, with no password and no `?`; a key goes into api_key."
        raise ConfigError(section, "api", "api is not a server's base URL", remedy)
    return address


def _is_plain_url(address: str) -> bool:
    if not address.isprintable() or any(sign in address for sign in " @?#"):
        return False
    try:
        parts = urlsplit(address)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def default_input_limit(address: str) -> int | None:
    """`max_input_tokens` for a server that is known to cut prompts."""
    return _OLLAMA_CONTEXT if urlsplit(address).port == _OLLAMA_PORT else None


def is_local(address: str) -> bool:
    """Whether its name shows the server to be on this machine or in its network."""
    host = urlsplit(address).hostname or ""
    try:
        return not ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith(_LOCAL_ENDINGS)
