"""The files of the run's copy of the vault, and which of them a link leads to."""

from __future__ import annotations

import os
import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from .layout import TOPICS
from .notes import Note, decoded


def folded(text: str) -> str:
    """As Obsidian compares names."""
    return unicodedata.normalize("NFC", text).lower()


def is_within(path: str, place: str) -> bool:
    """Whether the path is that file, or lies in that folder."""
    return f"{folded(path)}/".startswith(f"{folded(place)}/")


def is_note(path: str) -> bool:
    return path.lower().endswith(".md")


def title_of(path: str) -> str:
    name = posixpath.basename(path)
    return name[: -len(".md")] if is_note(name) else name


class Vault:
    """A file that iCloud has not downloaded is among the `paths`, but cannot be read."""

    def __init__(self, root: Path, not_downloaded: Iterable[str] = ()) -> None:
        self._root = root
        self._notes: dict[str, Note | None] = {}
        self.not_downloaded = set(not_downloaded)
        self.paths = sorted({*_visible_files(root), *self.not_downloaded}, key=folded)
        self.pages = [path for path in self.paths if is_note(path) and is_within(path, TOPICS)]
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in self.paths:
            self._by_name[posixpath.basename(folded(path))].append(path)

    def spelled(self, path: str) -> str:
        """The path as this vault spells it, which may have had a folder `wiki` before."""
        found = self._root
        for name in path.split("/"):
            listed = sorted(os.listdir(found)) if found.is_dir() else []
            alike = [each for each in listed if folded(each) == folded(name)]
            found /= alike[0] if alike and name not in alike else name
        return found.relative_to(self._root).as_posix()

    def read(self, path: str) -> bytes | None:
        try:
            return (self._root / path).read_bytes()
        except OSError:
            return None

    def write(self, path: str, data: bytes) -> None:
        file = self._root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)

    def note(self, path: str) -> Note | None:
        """None for an attachment, and for a note that cannot be read."""
        if path not in self._notes:
            data = self.read(path) if is_note(path) else None
            self._notes[path] = None if data is None else Note(decoded(data))
        return self._notes[path]

    def named(self, name: str) -> list[str]:
        """The files of this name, in any folder."""
        return self._by_name.get(folded(name), [])

    def target(self, written: str, origin: str) -> str | None:
        """The file to which a link with this path leads from the note `origin`.

        An alias is no target, although Obsidian's editor makes it seem one.
        """
        if not written:
            return origin
        name = posixpath.basename(written)
        if "." not in name or not self.named(name):
            written += ".md"
        candidates = self.named(posixpath.basename(written))

        wanted = folded(written)
        folder = folded(posixpath.dirname(origin))
        if wanted.startswith(("./", "../")):
            wanted = posixpath.normpath(f"/{folder}/{wanted}").lstrip("/")
        for path in candidates:
            if folded(path) == wanted or f"/{folded(path)}" == wanted:
                return path
        if wanted.startswith("/"):
            return None

        fitting = [path for path in candidates if folded(path).endswith(wanted)]
        nearby = [path for path in fitting if folded(path).startswith(folder)]
        return min(nearby or fitting, key=len, default=None)


def _visible_files(root: Path) -> Iterator[str]:
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        for name in names:
            if not name.startswith("."):
                yield Path(folder, name).relative_to(root).as_posix()
