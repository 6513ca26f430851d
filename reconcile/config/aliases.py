"""The other ways to write a node: with the keys of agent notes, or with its id in its name."""

import posixpath
import re

from reconcile.config.errors import ConfigError
from reconcile.config.section import Section
from reconcile.model.errors import suggest
from reconcile.model.text import as_text

# Capitals in brackets at the end of a name, as in `Enrich (EIC)`. The group is the id.
_ID_IN_NAME = re.compile(r"\(([A-Z][A-Z0-9_-]{1,23})\)\s*\Z")
# `/**` and all that follows it. Our folders are watched at any depth without it.
_ANY_DEPTH = re.compile(r"/?\*\*.*")

_OUR_KEY = {
    "title": "name",
    "abbreviation": "id",
    "trigger_schedule": "cron",
    "orchestrator_enabled": "enabled",
}
_INPUT_TYPE_OF_EVENT = {
    "created": "new_file",
    "modified": "updated_file",
    "deleted": "deleted_file",
    "scheduled": "manual",  # no file triggers it, and its schedule has a key of its own
    "manual": "manual",
}


def node_id(written: Section) -> str:
    """The id that a node gives itself, or the empty text. It works on a faulty node too."""
    given = as_text(written.get("id") or written.get("abbreviation")).strip()
    if given:
        return given

    name = as_text(written.get("name") or written.get("title")).strip()
    in_name = _ID_IN_NAME.search(name)
    if in_name:
        return in_name[1]

    prompt = as_text(written.get("prompt")).strip()
    prompt_is_an_id = _ID_IN_NAME.match(f"({prompt})") is not None
    if not prompt_is_an_id:
        return name
    if " - " in name:
        # Nodes that share a prompt differ in the end of their names: `Enrich - Books`.
        variant = name.rpartition(" - ")[2].strip()
        return f"{prompt}-{variant}"
    return prompt


def standard(written: Section) -> Section:
    """The section with only the keys of `NodeKeys`. Raises ConfigError."""
    section = Section(written.place)
    for key, value in written.items():
        if key in ("trigger_event", "trigger_pattern"):
            continue
        our_key = _OUR_KEY.get(key, key)
        if our_key != key and our_key in written:
            # It is written both ways, and ours counts.
            continue
        section.put(our_key, value, written.where(key))

    _translate_event(written, into=section)
    _translate_pattern(written, into=section)
    return section


def _translate_event(written: Section, *, into: Section) -> None:
    event = as_text(written.get("trigger_event")).strip().lower()
    if not event:
        return
    if event not in _INPUT_TYPE_OF_EVENT:
        cause = f'trigger_event: "{event}" is not a known value'
        raise ConfigError(written, "trigger_event", cause, suggest(event, _INPUT_TYPE_OF_EVENT))
    if "input_type" not in into:
        into.put("input_type", _INPUT_TYPE_OF_EVENT[event], written.where("trigger_event"))


def _translate_pattern(written: Section, *, into: Section) -> None:
    """Take `Inbox/*.md|Clips/**/*.pdf` apart into folders and file names."""
    pattern = as_text(written.get("trigger_pattern")).replace("\\", "/")
    if not pattern:
        return

    folders = []
    names = []
    for choice in pattern.split("|"):
        folder, name = posixpath.split(choice.strip())
        if folder:
            folders.append(_ANY_DEPTH.sub("", folder) or ".")
        names.append(name or "*.md")

    place = written.where("trigger_pattern")
    into.put("input_path", folders or ["."], place)
    into.put("input_pattern", names, place)
