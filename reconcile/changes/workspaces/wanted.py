"""Which files one run is to get: its node's share of the inventory, and what its inputs add.

All is kept folder by folder, and a folder's dict is reused for as long as the folder is unchanged.
So the work for a run grows with the number of folders, and not with that of files.
"""

import contextlib
import os
import stat
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import chain
from posixpath import dirname
from weakref import WeakKeyDictionary

from reconcile.changes.workspaces import attachments
from reconcile.changes.workspaces.base import Contents
from reconcile.changes.workspaces.inventory import Attachments, Folder, Inventory, Signatures
from reconcile.changes.workspaces.selection import Selection
from reconcile.idle import signature
from reconcile.model.links import Resolver
from reconcile.model.patterns import is_hidden

Tree = dict[str, Signatures]  # by folder


def folders_above(path: str) -> Iterator[str]:
    """The nearest first, and without the vault itself."""
    while path := path.rpartition("/")[0]:
        yield path


class Wanted:
    """The files of one workspace."""

    def __init__(self, contents: Contents, *, is_sparse: bool = False) -> None:
        self.inventory = contents.inventory
        self.tree: Tree = {}
        self.stubs: list[str] = []  # the files that would be wanted if more than a stub were there
        self.attachments_left_out = 0
        self._input_locations: dict[str, str] = {}
        self._folders: list[Folder] = []

        inputs = self._look_at_inputs(contents, is_sparse)
        if not is_sparse:
            self._take_share(contents.selection)
        self._add(inputs)

    def location_of(self, path: str) -> str:
        """Where a file is to be copied from."""
        return self._input_locations.get(path) or self.inventory.location_of(path)

    def files(self) -> Signatures:
        """Those of all folders."""
        files: Signatures = {}
        for of_folder in self.tree.values():
            files.update(of_folder)
        return files

    def drop(self, paths: Collection[str]) -> None:
        """Do without these files."""
        for folder in {dirname(path) for path in paths} & self.tree.keys():
            files = self.tree[folder]
            self.tree[folder] = {path: mark for path, mark in files.items() if path not in paths}

    def tree_of_all_nodes(self) -> Tree:
        """What is worth having in a layer that the runs of all nodes share."""
        return _share_of(self.inventory, self.inventory.selection, self._folders).tree

    def _look_at_inputs(self, contents: Contents, is_sparse: bool) -> Signatures:
        """An input comes along whatever `reads` says, and also through a link out of the vault."""
        vault = self.inventory.vault
        inputs = {}
        for path in contents.inputs:
            if not contents.selection.takes_as_input(vault, path):
                continue
            real_path = vault.resolve(path) or path
            if is_sparse:
                real_path = path  # it has no links that would lead there
            location = os.path.realpath(vault.locate(path))
            with contextlib.suppress(OSError):
                status = os.stat(location)
                if stat.S_ISREG(status.st_mode):
                    inputs[real_path] = signature(status)
                    self._input_locations[real_path] = location
        return inputs

    def _take_share(self, selection: Selection) -> None:
        self._folders = self.inventory.folders()
        share = _share_of(self.inventory, selection, self._folders)
        self.tree = dict(share.tree)
        self.stubs = share.stubs
        if not share.left_out:
            return

        needed = set(self._input_locations)
        for path, location in self._input_locations.items():
            for written in attachments.embedded_by(path, location):
                needed.update(share.resolver().best_matches(written, source=path))
        needed &= share.left_out.keys()
        self._add({path: share.left_out[path] for path in needed})
        self.attachments_left_out = len(share.left_out) - len(needed)

    def _add(self, files: Signatures) -> None:
        by_folder: Tree = defaultdict(dict)
        for path, file_signature in files.items():
            by_folder[dirname(path)][path] = file_signature
        for folder, added in by_folder.items():
            present = self.tree.get(folder, {})
            if not added.items() <= present.items():
                self.tree[folder] = present | added
            # Where the vault has a link that leads out of it, the workspace gets a real folder.
            for above in (folder, *folders_above(folder)):
                if above in self.tree.get(dirname(above), ()):
                    self.drop({above})


class _Share:
    """The part of an inventory that every run of one node gets."""

    def __init__(self, selection: Selection) -> None:
        self.tree: Tree = {}
        self.stubs: list[str] = []
        self.left_out: Signatures = {}  # the attachments for which there is no room
        self._selection = selection
        self._narrowed: dict[Folder, Folder | None] = {}  # None if the node does not enter it
        self._attachments: list[Attachments] = []  # from which `left_out` was worked out
        self._kept: dict[Folder, Signatures] = {}  # of the folders that have attachments
        self._resolver: Resolver | None = None

    def update(self, inventory: Inventory, listed: list[Folder]) -> None:
        """Take in what has changed since the node's last run."""
        known = self._narrowed
        self._narrowed = {
            folder: known[folder] if folder in known else self._narrow(folder) for folder in listed
        }
        folders = [folder for folder in self._narrowed.values() if folder]
        self._choose_attachments(inventory, folders)

        self.tree = {}
        self.stubs = []
        for folder in folders:
            files = self._kept.get(folder, folder.files)
            if folder.path in self.tree:
                files = self.tree[folder.path] | files  # the disk spells it in two ways
            if files:
                self.tree[folder.path] = files
            self.stubs += folder.stubs

    def resolver(self) -> Resolver:
        """For embeds. Only attachments matter there, so it lasts for as long as they do."""
        if self._resolver is None:
            self._resolver = Resolver(list(chain.from_iterable(self._attachments)))
        return self._resolver

    def _narrow(self, folder: Folder) -> Folder | None:
        selection = self._selection
        # Nodes differ only in the dot-folders that they enter, and in `reads`.
        if is_hidden(folder.path):
            way_down = (folder.path, *folders_above(folder.path))
            if not all(map(selection.enters, way_down)):
                return None
        if not selection.is_narrowed:
            return folder
        files = {path: mark for path, mark in folder.files.items() if selection.takes(path)}
        return Folder(
            folder.path,
            files=files,
            attachments={path: each for path, each in folder.attachments.items() if path in files},
            stubs=list(filter(selection.takes, folder.stubs)),
        )

    def _choose_attachments(self, inventory: Inventory, folders: list[Folder]) -> None:
        folders = [folder for folder in folders if folder.attachments]
        present = [folder.attachments for folder in folders]
        if present != self._attachments:
            self._attachments = present
            self._resolver = None
            self._kept = {}
            together = dict(chain.from_iterable(each.items() for each in present))
            without_room = attachments.to_leave_out(together, inventory)
            self.left_out = {
                path: folder.files[path]
                for folder in folders
                for path in folder.attachments
                if path in without_room and not self._selection.is_in_logbook(path)
            }
        if self.left_out:
            self._kept = {folder: self._kept_of(folder) for folder in folders}

    def _kept_of(self, folder: Folder) -> Signatures:
        if folder in self._kept:
            return self._kept[folder]
        return {path: mark for path, mark in folder.files.items() if path not in self.left_out}


# By node. They go when their pass's inventory does.
_shares: WeakKeyDictionary[Inventory, dict[str | None, _Share]] = WeakKeyDictionary()


def _share_of(inventory: Inventory, selection: Selection, listed: list[Folder]) -> _Share:
    node = selection.node.id if selection.node else None
    share = _shares.setdefault(inventory, {}).setdefault(node, _Share(selection))
    share.update(inventory, listed)
    return share
