"""A node's keys that name a folder or a note for it to look in, checked and tidied."""

from reconcile.config.errors import ConfigError
from reconcile.config.reader import Reader, is_outside
from reconcile.config.section import Section
from reconcile.config.types import Node


def resolve(node: Node, section: Section, reader: Reader) -> None:
    """Raises ConfigError."""
    node.module_dirs = tuple(
        _folder(section, reader, "module_dirs", written) for written in node.module_dirs
    )
    if node.logbook:
        node.logbook = _folder(section, reader, "logbook", node.logbook)
        if not node.command:
            # What is written there passes no review, and cannot be undone.
            raise ConfigError(section, "logbook", "a logbook is for scripts", "Add a command.")
    if node.input_var and not node.input_path:
        raise ConfigError(section, "input_var", "input_var has nowhere to look", "Add input_path.")
    if node.include_linked and not node.include_linked.property:
        raise ConfigError(section, "include_linked", "include_linked has no property", "Add one.")


def _folder(section: Section, reader: Reader, key: str, written: str) -> str:
    folder = reader.path(written)
    if not folder or is_outside(folder):
        cause = f'{key}: "{written}" is no folder within the vault'
        raise ConfigError(section, key, cause, "Give one below the vault's root.")
    reader.check_folder(section, key, folder)
    return folder
