"""What leaves the lineage: old entries, and all that is known of a note that has become private."""

import contextlib
from collections.abc import Callable, Iterator

from msgspec import structs

from reconcile.config.types import Config
from reconcile.lineage import strays
from reconcile.lineage.entries import Entry, FileEntry
from reconcile.lineage.history import FileKey, History
from reconcile.lineage.store import LineageStore
from reconcile.model.trusted_time import count_older
from reconcile.vault.catalogue import catalogue_of
from reconcile.vault.encoding import is_note
from reconcile.vault.eviction import Evicted
from reconcile.vault.files import Vault
from reconcile.vault.note import digest


def forget_old(store: LineageStore, entries: list[Entry], *, than: float, now: float) -> None:
    """`entries` are all that it has."""
    older = count_older((entry.at for entry in entries), than=than, now=now)
    if expired := {(entry.run, entry.at) for entry in entries[:older]}:
        store.rewrite(lambda entry: None if (entry.run, entry.at) in expired else entry)


def forget_files(store: LineageStore, is_meant: Callable[[Entry, FileEntry], bool]) -> None:
    """The entries themselves stay, or their change sets would be taken for new ones."""

    def without(entry: Entry) -> Entry:
        files = tuple(file for file in entry.files if not is_meant(entry, file))
        return structs.replace(entry, files=files)

    store.rewrite(without)


def forget_private(store: LineageStore, history: History, config: Config, vault: Vault) -> None:
    """A pattern may have been added, or a person may have moved a note into a private folder."""
    keys = {key for key in history.steps if config.is_private(history.last_path(key))}
    # No scan looks there, so to the ledger such a note is deleted.
    lost = [key for key in _files_with_text(history) if strays.is_lost(history, vault, key)]
    if lost:
        notes = list(_private_notes(config, vault))
        digests = {digest(path, data, config.ignored_properties) for path, data in notes}
        files = history.ledger.files
        keys.update(key for key in lost if key in files and files[key].latest_digest in digests)
        keys.update(strays.successors(history, lost, notes))

    meant = {(step.run, step.file.path) for key in keys for step in history.steps[key]}
    if meant:
        forget_files(store, lambda entry, file: (entry.run, file.path) in meant)


def _files_with_text(history: History) -> Iterator[FileKey]:
    for key, steps in history.steps.items():
        hunks = (hunk for step in steps for hunk in (*step.file.header, *step.file.body))
        if any(not isinstance(hunk.removed, str) for hunk in hunks):
            yield key


def _private_notes(config: Config, vault: Vault) -> Iterator[tuple[str, bytes]]:
    for path in catalogue_of(vault).paths:
        if is_note(path) and config.is_private(path):
            with contextlib.suppress(OSError, Evicted):
                yield path, vault.read(path) or b""
