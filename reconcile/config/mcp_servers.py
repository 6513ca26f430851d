"""The MCP servers that a node names."""

import json
from typing import Any

from reconcile.config.errors import ConfigError
from reconcile.config.reader import Reader
from reconcile.config.section import Section
from reconcile.model.errors import FatalError, suggest

MCP_FILE = ".mcp.json"


def load_servers(reader: Reader, section: Section, names: tuple[str, ...]) -> dict[str, Any]:
    """The entries of .mcp.json that a node names. Raises ConfigError or FatalError."""
    if not names:
        # The file is not even read: if it is broken, that is no concern of this node.
        return {}
    servers = _declared_servers(reader)
    for name in names:
        if not isinstance(servers.get(name), dict):
            remedy = suggest(name, servers) if servers else "Add it there, under mcpServers."
            raise ConfigError(section, "mcp_servers", f'{MCP_FILE} has no server "{name}"', remedy)
        for key in ("env", "headers"):
            if not isinstance(servers[name].get(key) or {}, dict):
                cause = f'the {key} of the server "{name}" is not an object'
                raise FatalError(MCP_FILE, cause, 'Write {"NAME": "value"}.')
    return {name: servers[name] for name in names}


def _declared_servers(reader: Reader) -> dict[str, Any]:
    try:
        content = json.loads(reader.text(MCP_FILE) or "{}")
    except (ValueError, RecursionError) as error:
        line = error.lineno if isinstance(error, json.JSONDecodeError) else None
        raise FatalError(MCP_FILE, "this is not valid JSON", "Mend it.", line) from None

    if not isinstance(content, dict):
        return {}
    servers = content.get("mcpServers")
    return servers if isinstance(servers, dict) else {}
