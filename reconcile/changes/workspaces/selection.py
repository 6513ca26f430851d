"""Which of a vault's files go into a workspace."""

import contextlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from reconcile.config.types import SECRETS_FILE, Config, Node
from reconcile.model.patterns import gitignore, inside
from reconcile.vault.files import STATE_FOLDER, TEMPORARY, entries_of
from reconcile.vault.names import nfc

AGENT_FOLDERS = frozenset(
    {".claude", ".gemini", ".codex", ".agents", ".continue", ".cursor", ".opencode", ".github"}
)
NEVER = frozenset({".git", ".obsidian", ".trash", STATE_FOLDER, TEMPORARY})

_NEVER_NAMES = tuple(NEVER)

Listed = tuple[str, str, os.stat_result]  # path, location on disk, status of the entry itself


def tree(root: Path, enter: Callable[[str], bool]) -> Iterator[Listed]:
    """Everything below a folder. Links are not followed, and what cannot be read is left out."""
    stack = [("", f"{root}/")]
    while stack:
        prefix, folder = stack.pop()
        found = []
        with contextlib.suppress(OSError), entries_of(folder) as entries:
            for entry in entries:
                name = entry.name
                path = prefix + (name if name.isascii() else nfc(name))
                try:
                    if entry.is_dir(follow_symlinks=False):
                        if not enter(path):
                            continue
                        stack.append((f"{path}/", f"{folder}{name}/"))
                    found.append((path, folder + name, entry.stat(follow_symlinks=False)))
                except OSError:
                    continue
        yield from found


class Selection:
    """What one node's runs may read."""

    def __init__(self, config: Config, node: Node) -> None:
        settings = config.settings
        self._private = gitignore(settings.private) if settings.private else None
        self._reads = gitignore((*node.reads, *config.protected, ".*")) if node.reads else None
        self._logs = settings.logs_dir
        words = (os.path.normpath(word) for word in node.command if word)
        self._named = [*node.input_path, node.output_path, *words, settings.skills_dir, *node.reads]

    def enters(self, folder: str) -> bool:
        """Other dot-folders stay out: sync tools and plugins keep copies of private notes there."""
        name = folder.rpartition("/")[2]
        if name in NEVER or folder == self._logs or (self._private and self._private.cover(folder)):
            return False
        if name[0] != "." or name in AGENT_FOLDERS:
            return True
        return any(inside(path.strip("/"), folder) for path in self._named if path)

    def is_private(self, path: str) -> bool:
        """Whether no run may ever see the file."""
        return path == SECRETS_FILE or (self._private is not None and path in self._private)

    def takes(self, path: str) -> bool:
        """Whether a file in an entered folder comes along."""
        if self.is_private(path) or (self._reads and path not in self._reads):
            return False
        return not path.endswith(_NEVER_NAMES) or path.rpartition("/")[2] not in NEVER
