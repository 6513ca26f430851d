"""The skills that a node names."""

import posixpath

from reconcile.config.errors import ConfigError
from reconcile.config.keys import Settings
from reconcile.config.reader import Reader
from reconcile.config.section import Section
from reconcile.config.types import Skill
from reconcile.model.errors import suggest

_SCRIPT_SUFFIXES = (".py", ".sh", ".js")


def load_skill(reader: Reader, settings: Settings, section: Section, name: str) -> Skill:
    """What `skills_dir` has under a name: a note, a Python script, a folder, or several of them."""
    entries = reader.names(settings.skills_dir)
    wanted = [name.casefold() + suffix for suffix in ("", ".md", ".py")]

    notes = []
    scripts = []
    for entry in entries:
        if entry.casefold() not in wanted:
            continue
        path = posixpath.join(settings.skills_dir, entry)
        if reader.is_folder(path):
            files = _files_in(reader, path) + _files_in(reader, f"{path}/scripts")
            notes += [file for file in files if file.lower().endswith("/skill.md")]
            scripts += [file for file in files if file.endswith(_SCRIPT_SUFFIXES)]
        elif path.lower().endswith(".md"):
            notes.append(path)
        elif path.endswith(_SCRIPT_SUFFIXES):
            scripts.append(path)

    if not notes and not scripts:
        choices = [posixpath.splitext(entry)[0] for entry in entries]
        cause = f'there is no skill "{name}" in {settings.skills_dir}'
        raise ConfigError(section, "skills", cause, suggest(name, choices))
    text = "\n\n".join(reader.body(note) for note in notes)
    return Skill(name=name, text=text, scripts=tuple(scripts))


def _files_in(reader: Reader, folder: str) -> list[str]:
    return [f"{folder}/{name}" for name in reader.names(folder)]
