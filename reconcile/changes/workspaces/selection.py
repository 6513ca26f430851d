"""Which of a vault's files go into a workspace."""

import contextlib
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from posixpath import basename

from reconcile.config.builtins import BUILTINS
from reconcile.config.types import Config, Node
from reconcile.model.debris import without_numbers
from reconcile.model.patterns import gitignore, gitignore_in_any_case, inside
from reconcile.vault.files import STATE_FOLDER, Vault, entries_of
from reconcile.vault.names import nfc
from reconcile.vault.writing import TEMPORARY

# The dot-folders in which the agent CLIs look for a project's settings, skills and instructions.
AGENT_FOLDERS = frozenset(folder for builtin in BUILTINS.values() for folder in builtin.folders)
# Names that no run reads or changes, at any depth.
NEVER = frozenset({".git", ".obsidian", ".trash", STATE_FOLDER, TEMPORARY})
_NEVER_ENDINGS = tuple(NEVER)
# Found in every path that `without_numbers` would change.
_MAY_BE_NUMBERED = re.compile(r"[ (]\d\d?[/.)]")

# A path, where it is on disk, and the status of the entry itself even if that is a link. It is a
# plain tuple because a walk makes one for every file.
Listed = tuple[str, str, os.stat_result]


def tree(root: Path, enters: Callable[[str], bool]) -> Iterator[Listed]:
    """Everything below a folder. Links are not followed, and what cannot be read is left out."""
    to_list = [("", f"{root}/")]
    while to_list:
        prefix, folder = to_list.pop()
        found = []
        with contextlib.suppress(OSError), entries_of(folder) as entries:
            for entry in entries:
                name = entry.name
                path = prefix + (name if name.isascii() else nfc(name))
                try:
                    if entry.is_dir(follow_symlinks=False):
                        if not enters(path):
                            continue
                        to_list.append((f"{path}/", f"{folder}{name}/"))
                    found.append((path, folder + name, entry.stat(follow_symlinks=False)))
                except OSError:
                    continue  # it has vanished since the listing
        yield from found


class Selection:
    """What one node's runs may read. Without a node: what the runs of any node may."""

    def __init__(self, config: Config, node: Node | None = None) -> None:
        settings = config.settings
        self.node = node
        self._logs = settings.logs_dir
        self._private = gitignore_in_any_case(config.never_read)
        self._reads = gitignore(node.reads) if node and node.reads else None
        # However narrow `reads` is, a run needs its prompts, scripts and the CLI's dot-files.
        self._always_read = gitignore_in_any_case((*config.protected, ".*"))

        named = [settings.skills_dir]
        for each in [node] if node else config.nodes.values():
            if node or each.isolation != "none":
                named += _paths_named_by(each)
        self._named_paths = [path.strip("/") for path in named if path]

    @property
    def is_narrowed(self) -> bool:
        """Whether `reads` leaves out files that other nodes get."""
        return self._reads is not None

    def is_in_logbook(self, path: str) -> bool:
        """Whether the file is in the node's logbook."""
        return self.node is not None and self.node.is_in_logbook(path)

    def enters(self, folder: str) -> bool:
        """Whether anything in the folder may come along."""
        name = basename(folder)
        if name in NEVER or folder == self._logs:
            return False
        if self._private.covers(folder):
            return False
        if not name.startswith(".") or name in AGENT_FOLDERS:
            return True
        # Sync tools and plugins keep copies of private notes in dot-folders. So such a folder stays
        # out unless the node names something in it.
        return any(inside(path, folder) for path in self._named_paths)

    def is_private(self, path: str) -> bool:
        """Whether no run may ever see the file."""
        return path in self._private

    def takes_as_input(self, vault: Vault, path: str) -> bool:
        """Whether a run may be given the file by name, which may be a link to a private one."""
        return not self.is_private(path) and not self.is_private(vault.resolve(path) or path)

    def may_be_private_copy(self, path: str) -> bool:
        """`Diary 2.md` may be iCloud's copy of a private note. A run gets it only as an input."""
        unnumbered = without_numbers(path)
        return unnumbered != path and self.is_private(unnumbered)

    def surely_takes_all(self, paths: list[str]) -> bool:
        """A quick test for the files of one folder, which holds for most folders."""
        text = "\0".join(paths)
        if self._reads or self._private.may_match_in(text) or _MAY_BE_NUMBERED.search(text):
            return False
        return not any(name in text for name in NEVER)

    def takes(self, path: str) -> bool:
        """Whether a file in an entered folder comes along."""
        if self.is_private(path) or self.may_be_private_copy(path):
            return False
        if self._reads and path not in self._reads and path not in self._always_read:
            return self.is_in_logbook(path)
        # The test of the ending is the quick one, and decides for nearly every file.
        return not path.endswith(_NEVER_ENDINGS) or basename(path) not in NEVER


def _paths_named_by(node: Node) -> list[str]:
    command_words = [os.path.normpath(word) for word in node.command if word]
    return [*node.input_path, node.output_path, node.logbook, *command_words, *node.reads]
