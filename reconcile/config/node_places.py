"""A node's keys that name a folder or a note for it to look in, checked and tidied."""

from msgspec import structs

from reconcile.config.errors import ConfigError
from reconcile.config.reader import Reader, is_outside
from reconcile.config.section import Section
from reconcile.config.types import Config, Node
from reconcile.model.selector import Paths


def resolve(node: Node, section: Section, reader: Reader, config: Config) -> None:
    """Raises ConfigError."""
    node.module_dirs = tuple(
        _folder(section, reader, "module_dirs", written) for written in node.module_dirs
    )
    if node.logbook:
        node.logbook = _folder(section, reader, "logbook", node.logbook)
        if not node.command:
            # What is written there passes no review, and cannot be undone.
            raise ConfigError(section, "logbook", "a logbook is for scripts", "Add a command.")
        _make_no_input(node.logbook, config, node)
    if node.batch_new:
        if not node.command or node.file_trigger not in ("created", "modified"):
            cause = "batch_new is for a script that runs on new or changed files"
            raise ConfigError(section, "batch_new", cause, "Add command and input_path.")
        if node.wait_for_links:
            cause = "batch_new would take along the files that are to wait for their links"
            raise ConfigError(section, "batch_new", cause, "Drop it, or wait_for_links.")
        node.max_parallel = 1  # or two runs would take the same files
    if node.input_var and not node.input_path:
        raise ConfigError(section, "input_var", "input_var has nowhere to look", "Add input_path.")
    if node.include_linked and not node.include_linked.property:
        raise ConfigError(section, "include_linked", "include_linked has no property", "Add one.")


def _make_no_input(logbook: str, config: Config, own_node: Node) -> None:
    """What a failed run writes there has no chain, so nothing would end a loop through it."""

    def without_it(paths: Paths) -> Paths:
        return structs.replace(paths, skip=tuple(dict.fromkeys((*paths.skip, f"{logbook}/"))))

    config.everywhere = without_it(config.everywhere)  # for the nodes that are yet to be read
    for node in (*config.nodes.values(), own_node):
        if node.selector:
            node.selector = structs.replace(node.selector, paths=without_it(node.selector.paths))


def _folder(section: Section, reader: Reader, key: str, written: str) -> str:
    folder = reader.path(written)
    if not folder or is_outside(folder):
        cause = f'{key}: "{written}" is no folder within the vault'
        raise ConfigError(section, key, cause, "Give one below the vault's root.")
    reader.check_folder(section, key, folder)
    return folder
