"""The lowest layer of every overlay: one copy of the vault, without private paths.

The kernel allows no change to a layer that is mounted, and the layer is also the base of the merge
for each run on it. So it is changed only while no uncollected run has it, and until then each run's
delta makes up the difference. Its folder in the cache holds:

    vault/    the files
    index     for each of them, the signature that it had in the vault
    version   a new id after each change. Without it the base is void, as after a crash in between
"""

import contextlib
import os
from collections.abc import Collection
from weakref import WeakKeyDictionary

import msgspec
from msgspec import Struct

from reconcile import system
from reconcile.changes.workspaces import homes, leftovers
from reconcile.changes.workspaces.copying import Copier, is_current, take_out
from reconcile.changes.workspaces.inventory import LINK, Inventory, Signatures
from reconcile.changes.workspaces.wanted import Tree, Wanted, folders_above
from reconcile.model.runs import new_id
from reconcile.vault.files import Vault

# A change to the base rewrites its whole index, so this many files are rather left to the deltas.
MOST_BEHIND = 64


class Index(Struct):
    """What the base holds."""

    version: str = ""
    tree: Tree = {}
    folder_times: int = 0  # their sum. It tells if a cache cleaner has removed some of the files.


class Difference(Struct):
    """What the base lacks, and what it has too much."""

    to_copy: dict[str, int] = {}  # with their signatures
    unwanted: list[str] = []


# So that a pass loads and checks the index once.
_loaded: WeakKeyDictionary[Inventory, Index] = WeakKeyDictionary()


class SharedBase:
    """Making this object touches nothing."""

    def __init__(self, vault: Vault) -> None:
        self._home = homes.of_base(vault)
        self.root = self._home / "vault"

    def version(self) -> str:
        """Empty if it is void."""
        try:
            return (self._home / "version").read_text() if self.root.is_dir() else ""
        except (OSError, ValueError):
            return ""

    def refresh(self, wanted: Wanted, versions_in_use: Collection[str]) -> Index:
        """Let it catch up with the vault, if that is allowed and worth it."""
        index = _loaded.get(wanted.inventory)
        is_first_of_pass = index is None
        if index is None or not index.version or index.version != self.version():
            index = self._load()
        _share_equal_folders(index, wanted.tree)
        if not index.version or index.version not in versions_in_use:
            behind = _without_links(compare(index, wanted.tree_of_all_nodes()), index)
            # What is unwanted may have become private, and is not to wait for other changes.
            must_remove = is_first_of_pass and bool(behind.unwanted)
            is_far_behind = len(behind.to_copy) + len(behind.unwanted) > MOST_BEHIND
            if not index.version or must_remove or is_far_behind:
                self._catch_up(index, wanted, behind)
        _loaded[wanted.inventory] = index
        os.utime(self._home)  # it is in use
        return index

    def _load(self) -> Index:
        """An empty index, without a version, unless the base is whole."""
        with contextlib.suppress(OSError, msgspec.MsgspecError):
            index = msgspec.msgpack.decode((self._home / "index").read_bytes(), type=Index)
            if index.version == self.version() and index.folder_times == self._folder_times(index):
                return index
        return Index()

    def _folder_times(self, index: Index) -> int:
        root = str(self.root)
        total = sum(os.lstat(f"{root}/{folder}").st_mtime_ns for folder in index.tree)
        return total % 2**63

    def _catch_up(self, index: Index, wanted: Wanted, behind: Difference) -> None:
        (self._home / "version").unlink(missing_ok=True)
        if not index.version:
            leftovers.remove(self._home)
            self.root.mkdir(parents=True)
        index.version = ""

        changed = [*behind.unwanted, *behind.to_copy]
        # These dicts may be the inventory's own.
        touched = {os.path.dirname(path) for path in changed}
        folders = {folder: dict(index.tree.pop(folder, {})) for folder in touched}
        held = [path for path in changed if path in folders[os.path.dirname(path)]]
        take_out(self.root, held)
        for path in held:
            del folders[os.path.dirname(path)][path]
        for path, original in Copier(wanted, self.root).copy(behind.to_copy).items():
            folders[os.path.dirname(path)][path] = original
        index.tree.update((folder, files) for folder, files in folders.items() if files)
        self._store(index)

    def _store(self, index: Index) -> None:
        index.version = new_id()
        index.folder_times = self._folder_times(index)
        (self._home / "index").write_bytes(msgspec.msgpack.encode(index))
        # Nothing looks at these files again, so a power cut must not leave some of them empty.
        system.flush_file_system(self._home)
        (self._home / "version").write_text(index.version)


def compare(index: Index, tree: Tree) -> Difference:
    """How the base differs from the files that are wanted."""
    difference = Difference()
    for folder, files in tree.items():
        held = index.tree.get(folder, {})
        if held is files or _is_same(held, files):
            continue
        for path, mark in files.items():
            if path not in held or not is_current(held[path], mark):
                difference.to_copy[path] = mark
        difference.unwanted += [path for path in held if path not in files]
    for folder in index.tree.keys() - tree.keys():
        difference.unwanted += index.tree[folder]
    return difference


def _share_equal_folders(index: Index, tree: Tree) -> None:
    """Let the index use the tree's own dicts, so that to compare them again costs nothing."""
    for folder, files in tree.items():
        held = index.tree.get(folder)  # it must list no folder that the base lacks
        if held is not None and held is not files and _is_same(held, files):
            index.tree[folder] = files


def _is_same(held: Signatures, files: Signatures) -> bool:
    return held == files and LINK not in files.values()


def _without_links(difference: Difference, index: Index) -> Difference:
    """A link may lead elsewhere at any time, so each run's delta makes it anew."""
    links = {path for path, mark in difference.to_copy.items() if mark == LINK}
    replaced = [path for path in links if path in index.tree.get(os.path.dirname(path), ())]
    return Difference(
        to_copy={path: mark for path, mark in difference.to_copy.items() if path not in links},
        unwanted=difference.unwanted + replaced,
    )


def to_hide(unwanted: list[str], tree: Tree) -> set[str]:
    """Where whiteouts must go. One for a whole folder also hides the folder's name."""
    if not unwanted:
        return set()
    needed = {""}
    for folder, files in tree.items():
        if files and folder not in needed:
            needed.update((folder, *folders_above(folder)))

    hidden = set()
    for path in unwanted:
        while os.path.dirname(path) not in needed:
            path = os.path.dirname(path)
        # A file that has become a folder, or the reverse, is covered by what it has become.
        if path not in needed and path not in tree.get(os.path.dirname(path), ()):
            hidden.add(path)
    return hidden
