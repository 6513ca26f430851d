"""What a node's prompt is made of: its prompt file, its skills and its MCP servers."""

import json
import posixpath
from typing import Any

from reconcile.config.convert import ConfigError
from reconcile.config.keys import Settings
from reconcile.config.reader import Reader, is_outside
from reconcile.config.types import Skill
from reconcile.config.yaml_source import Section
from reconcile.model.errors import FatalError, suggest

MCP_FILE = ".mcp.json"
_SCRIPTS = (".py", ".sh", ".js")


def prompt_file(reader: Reader, settings: Settings, name: str) -> str | None:
    """The note in `prompts_dir` whose name ends in `(NAME)`, or that is called so."""
    wanted = name.casefold().removesuffix(".md")
    for file in reader.names(settings.prompts_dir):
        if file.casefold().endswith(f"({wanted}).md") or file.casefold() == f"{wanted}.md":
            return posixpath.join(settings.prompts_dir, file)
    if name.lower().endswith(".md") and "\n" not in name and len(name) < 200:
        path = reader.path(name)
        return path if not is_outside(path) and reader.text(path) is not None else None
    return None


def load_skill(reader: Reader, settings: Settings, section: Section, name: str) -> Skill:
    """A note, a `SKILL.md` folder or a Python script in `skills_dir`."""
    entries = reader.names(settings.skills_dir)
    wanted = [name.casefold() + suffix for suffix in ("", ".md", ".py")]
    paths = [posixpath.join(settings.skills_dir, e) for e in entries if e.casefold() in wanted]
    texts, scripts = [], []
    for path in paths:
        files = [path]
        if reader.is_folder(path):
            folders = (path, f"{path}/scripts")
            files = [f"{folder}/{file}" for folder in folders for file in reader.names(folder)]
        notes = [f for f in files if f.lower().endswith(".md" if f == path else "/skill.md")]
        texts += [reader.body(note) or "" for note in notes]
        scripts += [file for file in files if file.endswith(_SCRIPTS)]
    if not texts and not scripts:
        choices = [posixpath.splitext(entry)[0] for entry in entries]
        cause = f'there is no skill "{name}" in {settings.skills_dir}'
        raise ConfigError(section, "skills", cause, suggest(name, choices))
    return Skill(name, "\n\n".join(texts), tuple(scripts))


def load_servers(reader: Reader, section: Section, names: tuple[str, ...]) -> dict[str, Any]:
    """The entries of .mcp.json that a node names."""
    if not names:
        return {}
    try:
        content = json.loads(reader.text(MCP_FILE) or "{}")
    except (ValueError, RecursionError) as error:
        line = getattr(error, "lineno", None)
        raise FatalError(MCP_FILE, "this is not valid JSON", "Mend it.", line) from None
    servers = content.get("mcpServers") if isinstance(content, dict) else None
    servers = servers if isinstance(servers, dict) else {}
    for name in names:
        if not isinstance(servers.get(name), dict):
            remedy = suggest(name, servers) if servers else "Add it there, under mcpServers."
            raise ConfigError(section, "mcp_servers", f'{MCP_FILE} has no server "{name}"', remedy)
    return {name: servers[name] for name in names}
