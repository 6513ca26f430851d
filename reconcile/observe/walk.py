"""Find the files of a scope, entering no folder that it does not need."""

import os
import posixpath
import re
from collections.abc import Callable, Iterator, Sequence

from reconcile.config.reader import Reader
from reconcile.idle import signature
from reconcile.model.errors import Problem
from reconcile.model.patterns import folder_regex, gitignore
from reconcile.model.selector import Paths
from reconcile.vault.files import entries_of
from reconcile.vault.names import nfc

# A path, where it is on disk, and its status; None for an iCloud placeholder.
Found = tuple[str, str, os.stat_result | None]


class Walk:
    """One walk. It tells the watch what it listed and statted."""

    def __init__(self, reader: Reader, pruned: Paths) -> None:
        self.reader, self.vault, self.watch = reader, reader.vault, reader.watch
        self.skip, self.ignored = pruned.skip, gitignore(pruned.ignore)
        self.unlistable: dict[str, str] = {}
        self.missing: list[str] = []
        self.warnings: list[Problem] = []
        self._entered: set[str] = set()

    def _expand(self, folder: str) -> list[str]:
        found = [""]
        for name in folder.split("/"):
            if "*" not in name:
                found = [posixpath.join(parent, name) for parent in found]
                continue
            fits = re.compile(folder_regex(name)).fullmatch
            for parent in found:
                self._check(parent)
            found = [posixpath.join(p, n) for p in found for n in self.reader.names(p) if fits(n)]
        return found

    def _check(self, folder: str) -> None:
        try:
            os.scandir(self.vault.locate(folder)).close()
        except OSError as error:
            self._fail(folder, error)

    def _fail(self, folder: str, error: OSError) -> None:
        if isinstance(error, FileNotFoundError | NotADirectoryError):
            self.watch.stat(self.vault.locate(folder))
            self.missing.append(folder)
        else:
            self.unlistable[folder] = error.strerror or "unknown error"
            self.watch.complete = False

    def one(self, path: str) -> Iterator[Found]:
        """A single file, if it is there."""
        location = self.vault.locate(path)
        if (status := self.watch.stat(location)) and not location.is_dir():
            yield path, str(location), status

    def files(self, folders: Sequence[str], wanted: Callable[[str], bool]) -> Iterator[Found]:
        """The wanted files in and below the folders, which may hold a `*`."""
        stack = []
        for root in (root for folder in folders for root in self._expand(folder)):
            if not os.path.isfile(self.vault.locate(root)):
                stack.append((root, str(self.vault.locate(root))))
            elif wanted(root):
                yield from self.one(root)
        while stack:
            folder, location = stack.pop()
            if folder not in self._entered:
                self._entered.add(folder)
                try:
                    yield from self._list(folder, location, wanted, stack)
                except OSError as error:
                    self._fail(folder, error)

    def _list(
        self,
        folder: str,
        location: str,
        wanted: Callable[[str], bool],
        stack: list[tuple[str, str]],
    ) -> list[Found]:
        prefix = f"{folder}/" if folder else ""
        found: list[Found] = []
        names, statted, total = [], [], 0
        self.watch.stat(location)  # lets the idle tick see a new note before it stats the old ones
        with entries_of(location) as entries:
            for entry in entries:
                names.append(name := entry.name)
                if not name.isascii() and not (name := self._spelled(prefix, name)):
                    continue
                path = prefix + name
                if name[0] == ".":
                    if name.endswith(".icloud") and wanted(prefix + name[1:-7]):
                        found.append((prefix + name[1:-7], f"{location}/{entry.name}", None))
                elif entry.is_dir(follow_symlinks=False):
                    if not f"{path}/".startswith(self.skip) and not self.ignored.cover(path):
                        stack.append((path, f"{location}/{entry.name}"))
                elif wanted(path):
                    try:
                        s = entry.stat()
                    except FileNotFoundError:
                        self.watch.stat(f"{location}/{entry.name}")
                        continue
                    except OSError as error:
                        self._fail(path, error)
                        continue
                    total += signature(s)
                    statted.append(entry.name)
                    found.append((path, f"{location}/{entry.name}", s))
        files = None if len(statted) == len(names) else "/".join(statted)
        self.watch.listings.append((location, "/".join(names), files, total))
        return found

    def _spelled(self, prefix: str, name: str) -> str:
        try:
            name.encode()
        except UnicodeEncodeError:
            shown = prefix + os.fsencode(name).decode(errors="replace")
            self.warnings.append(Problem(shown, "its name is not UTF-8", "Rename it."))
            return ""
        return nfc(name)
