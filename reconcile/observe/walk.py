"""Find the files of a scope, entering no folder that it does not need.

A *path* is vault-relative and NFC. A *location* is absolute, and spelled as the disk spells it.
"""

import os
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from msgspec import Struct

from reconcile.config.reader import Reader
from reconcile.idle import Listing, signature
from reconcile.model.errors import Problem
from reconcile.model.patterns import folder_regex
from reconcile.model.selector import Paths, matcher
from reconcile.system.cloud import behind_stub, is_stub, itself_or_stub
from reconcile.vault.files import entries_of
from reconcile.vault.letter_case import spellings_in
from reconcile.vault.names import nfc


class Found(Struct, gc=False):
    """A file that a walk came upon."""

    path: str
    location: str  # its stub's, if only that is there
    status: os.stat_result
    signature: int


class _Folder(Struct, gc=False):
    path: str
    location: str


class Listed(Struct, frozen=True, kw_only=True):
    """A folder as a walk found it. It has no links, whose files change without it."""

    status: os.stat_result  # its own
    listing: Listing
    files: list[str]  # the paths of the wanted ones
    subfolders: list[_Folder]


class Walk:
    """One walk. It tells the watch what it listed and statted, and collects what went wrong."""

    def __init__(
        self, reader: Reader, pruned: Paths, recent: Mapping[str, Listed] | None = None
    ) -> None:
        """The walk stays out of the subfolders that `pruned` leaves out.

        A folder that is still as `recent` has it is not listed, and its files go into `passed`.
        """
        self.listed: dict[str, Listed] = {}  # by path
        self.passed: list[str] = []
        self.unlistable: dict[str, str] = {}  # path: why
        self.missing: list[str] = []
        self.warnings: list[Problem] = []

        self._reader = reader
        self._vault = reader.vault
        self._watch = reader.watch
        self._is_pruned = matcher(pruned).leaves_out
        self._spellings = spellings_in(reader.vault)
        self._entered: set[str] = set()
        self._recent = recent or {}

    def one(self, path: str) -> Iterator[Found]:
        """A single file, if it is there."""
        if self._spellings.is_misspelled(path):
            return
        location = itself_or_stub(self._vault.locate(path))
        status = self._watch.stat(location)
        if status and not location.is_dir():
            yield Found(path, str(location), status, signature(status))

    def files(self, folders: Sequence[str], wanted: Callable[[str], bool]) -> Iterator[Found]:
        """The wanted files in and below the folders, which may hold a `*`."""
        pending = []
        for folder in folders:
            for root in self._expand(folder):
                location = self._vault.locate(root)
                if self._spellings.is_misspelled(root):
                    self.missing.append(root)
                elif not os.path.isfile(itself_or_stub(location)):
                    pending.append(_Folder(root, str(location)))
                elif wanted(root):  # an input path may name a single file
                    yield from self.one(root)

        while pending:
            current = pending.pop()
            if current.path in self._entered:
                continue  # two nodes watch it, or one watches a folder above it
            self._entered.add(current.path)
            try:
                yield from self._list(current, wanted, pending)
            except OSError as error:
                self._note_failure(current.path, error)

    def _expand(self, folder: str) -> list[str]:
        """The paths that a folder such as `Projects/*/Inbox` stands for."""
        paths = [""]
        for name in folder.split("/"):
            if "*" in name:
                paths = [path for parent in paths for path in self._entries_like(name, parent)]
            else:
                paths = [posixpath.join(parent, name) for parent in paths]
        return paths

    def _entries_like(self, pattern: str, parent: str) -> list[str]:
        # The reader takes a folder that it cannot list for an empty one. Here that would make its
        # files count as deleted.
        try:
            os.scandir(self._vault.locate(parent)).close()
        except OSError as error:
            self._note_failure(parent, error)
            return []

        fits = re.compile(folder_regex(pattern)).fullmatch
        return [posixpath.join(parent, name) for name in self._reader.names(parent) if fits(name)]

    def _list(
        self, folder: _Folder, wanted: Callable[[str], bool], pending: list[_Folder]
    ) -> list[Found]:
        """The folder's wanted files. Its subfolders are added to `pending`."""
        # This lets the idle tick see a new note before it has statted all the old ones.
        own_status = self._watch.stat(folder.location)
        recent = self._recent.get(folder.path)
        if recent and own_status and _is_unchanged(recent.status, own_status):
            self._watch.listings.append(recent.listing)
            self.passed += recent.files
            pending += recent.subfolders
            return []

        prefix = f"{folder.path}/" if folder.path else ""
        location_prefix = f"{folder.location}/"
        found = []
        statted = []
        signature_sum = 0
        first_subfolder = len(pending)
        troubles = self._count_troubles()
        has_links = False
        with entries_of(folder.location) as entries:
            # This runs for every file in every scan, so the common case calls few helpers.
            for entry in entries:
                name = entry.name
                location = location_prefix + name
                if not name.isascii():
                    if not _is_utf8(name):
                        self._warn_of_name(prefix, name)
                        continue
                    name = nfc(name)
                path = prefix + name

                if name[0] == ".":
                    # Of the hidden entries only a stub counts, unless its file is there too.
                    if not is_stub(name) or os.path.lexists(behind_stub(location)):
                        continue
                    path = behind_stub(path)
                if entry.is_dir(follow_symlinks=False):
                    if not self._is_pruned(path):
                        pending.append(_Folder(path, location))
                elif wanted(path):
                    has_links = has_links or entry.is_symlink()
                    try:
                        status = entry.stat()
                    except FileNotFoundError:
                        self._watch.stat(location)  # a broken link, whose target may yet come
                    except OSError as error:
                        self._note_failure(path, error)
                    else:
                        file_signature = signature(status)
                        found.append(Found(path, location, status, file_signature))
                        statted.append(entry.name)
                        signature_sum += file_signature

        names = [entry.name for entry in entries]
        self._watch.note_listing(
            folder.location, names=names, statted=statted, signature_sum=signature_sum
        )
        if own_status and not has_links and troubles == self._count_troubles():
            self.listed[folder.path] = Listed(
                status=own_status,
                listing=self._watch.listings[-1],
                files=[each.path for each in found],
                subfolders=pending[first_subfolder:],
            )
        return found

    def _count_troubles(self) -> int:
        return len(self.warnings) + len(self.unlistable) + len(self.missing)

    def _warn_of_name(self, prefix: str, name: str) -> None:
        shown = prefix + os.fsencode(name).decode(errors="replace")
        self.warnings.append(Problem(shown, "its name is not UTF-8", "Rename it."))

    def _note_failure(self, path: str, error: OSError) -> None:
        if isinstance(error, FileNotFoundError | NotADirectoryError):
            self.missing.append(path)
            self._watch.stat(self._vault.locate(path))  # so that its arrival is noticed
        else:
            self.unlistable[path] = error.strerror or "unknown error"
            self._watch.complete = False


def _is_unchanged(before: os.stat_result, now: os.stat_result) -> bool:
    return before.st_ino == now.st_ino and signature(before) == signature(now)


def _is_utf8(name: str) -> bool:
    try:
        name.encode()
    except UnicodeEncodeError:
        return False
    return True
