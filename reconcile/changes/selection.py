"""Which of a vault's files go into a workspace."""

import os
import stat
from collections.abc import Callable, Iterator
from pathlib import Path

from reconcile.config.types import SECRETS_FILE, Config, Node
from reconcile.model.patterns import gitignore, inside
from reconcile.vault.files import STATE_FOLDER, TEMPORARY
from reconcile.vault.names import nfc

AGENT_FOLDERS = frozenset(
    {".claude", ".gemini", ".codex", ".agents", ".continue", ".cursor", ".opencode", ".github"}
)
NEVER = frozenset({".git", ".obsidian", ".trash", STATE_FOLDER, TEMPORARY})

Listed = tuple[str, str, os.stat_result]  # path, location on disk, status of the entry itself


def tree(root: Path, enter: Callable[[str], bool]) -> Iterator[Listed]:
    """Everything below a folder. Links are not followed, and what cannot be read is left out."""
    stack = [("", str(root))]
    while stack:
        prefix, location = stack.pop()
        try:
            with os.scandir(location) as scan:
                entries = list(scan)
        except OSError:
            continue
        for entry in entries:
            path = prefix + (entry.name if entry.name.isascii() else nfc(entry.name))
            try:
                status = entry.stat(follow_symlinks=False)
            except OSError:
                continue
            if not stat.S_ISDIR(status.st_mode):
                yield path, entry.path, status
            elif enter(path):
                yield path, entry.path, status
                stack.append((path + "/", entry.path))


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
        return "/." not in f"/{path}" or path.rpartition("/")[2] not in NEVER
