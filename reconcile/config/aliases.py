"""The other ways to write a node: as a note, and with the keys of such notes."""

import posixpath
import re

from reconcile.config import yaml_source
from reconcile.config.convert import ConfigError, tidy_keys
from reconcile.config.yaml_source import Section
from reconcile.model.errors import suggest
from reconcile.model.text import as_text

_ID_IN_NAME = re.compile(r"\(([A-Z][A-Z0-9_-]{1,23})\)\s*\Z")
_HEADER = re.compile(r"---[ \t]*\n(.*?\n)---[ \t]*(?:\n|\Z)", re.DOTALL)
_RENAMED = {
    "title": "name",
    "abbreviation": "id",
    "trigger_schedule": "cron",
    "orchestrator_enabled": "enabled",
}
_EVENTS = {
    "created": "new_file",
    "modified": "updated_file",
    "deleted": "deleted_file",
    "scheduled": "manual",
    "manual": "manual",
}


def from_note(path: str, text: str) -> tuple[Section, str] | None:
    """A note's keys and its prompt, or None if it has no frontmatter."""
    if not (header := _HEADER.match(text)):
        return None
    section = tidy_keys(yaml_source.parse(path, header[1], first_line=2))
    if not {"title", "name"} & section.keys():
        section.put("name", posixpath.basename(path)[:-3], section.place)
    return section, text[header.end() :].strip()


def node_id(section: Section) -> str:
    """The id that a node gives itself, or the empty text."""
    name = as_text(section.get("name") or section.get("title")).strip()
    prompt = as_text(section.get("prompt")).strip()
    if given := as_text(section.get("id") or section.get("abbreviation")).strip():
        return given
    bracketed = _ID_IN_NAME.search(name)
    if _ID_IN_NAME.match(f"({prompt})"):
        if " - " in name and not bracketed:
            return f"{prompt}-{name.rpartition(' - ')[2].strip()}"
        return bracketed[1] if bracketed else prompt
    return bracketed[1] if bracketed else name


def standard(written: Section) -> Section:
    """The section with only the spellings of `NodeKeys`. Raises ConfigError."""
    section = Section(written.place)
    for key, value in written.items():
        name = _RENAMED.get(key, key)
        if key not in ("trigger_event", "trigger_pattern") and (name == key or name not in written):
            section.put(name, value, written.where(key))
    if event := as_text(written.get("trigger_event")).strip().lower():
        if event not in _EVENTS:
            cause = f'trigger_event: "{event}" is not a known value'
            raise ConfigError(written, "trigger_event", cause, suggest(event, _EVENTS))
        if "input_type" not in section:
            section.put("input_type", _EVENTS[event], written.where("trigger_event"))
    if pattern := as_text(written.get("trigger_pattern")).replace("\\", "/"):
        place = written.where("trigger_pattern")
        parts = [posixpath.split(choice.strip()) for choice in pattern.split("|")]
        folders = [re.sub(r"/?\*\*.*", "", folder) for folder, _ in parts if folder]
        section.put("input_path", [folder or "." for folder in folders] or ["."], place)
        section.put("input_pattern", [name or "*.md" for _, name in parts], place)
    return section
