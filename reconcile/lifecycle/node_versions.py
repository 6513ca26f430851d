"""Finds a node's version of a file, and keeps it in step with our own writes.

Whatever differs from that version counts as a correction (`changes/corrections/`). An undo or a
rewritten link is none, so the same change is made to the version.
"""

import contextlib
from collections.abc import Iterator, Sequence

from msgspec import structs

from reconcile.changes.corrections import Terms, merge_corrected
from reconcile.changes.pending import PendingWrites
from reconcile.changes.source_properties import OURS
from reconcile.changes.store import APPLIED, ChangesLost, ChangeStore
from reconcile.changes.versions import VersionStore, as_bytes, as_text, may_be_kept
from reconcile.config.types import Config, Node
from reconcile.model import subjects
from reconcile.model.ledger import Ledger
from reconcile.model.records import Applying, Provenance, RunEdit, Write
from reconcile.model.subjects import SubjectKind
from reconcile.vault.files import Vault
from reconcile.vault.link_edits import with_paths_changed_alike
from reconcile.vault.note import digest


def properties_kept_up(config: Config, node: Node) -> frozenset[str]:
    """As in `Terms`."""
    if node.provenance:
        return config.ignored_properties | OURS
    return config.ignored_properties


class NodeVersions:
    """The versions of one node."""

    def __init__(self, config: Config, vault: Vault, ledger: Ledger, node_id: str) -> None:
        self._config = config
        self._ledger = ledger
        self._node_id = node_id
        self._versions = VersionStore(config, vault)
        self._change_sets = ChangeStore(vault.state)

    def of(self, path: str, present: bytes) -> str | None:
        """None if the node has never written the file. Raises Evicted.

        If nothing tells any more what it wrote, the version is empty, and all the text a person's.
        """
        provenance = self._ledger.provenance.get(path)
        if provenance is None or not self._has_written(provenance):
            return None
        stored = self._versions.version((provenance.versions or {}).get(self._node_id, ""))
        if stored is not None:
            return stored

        # The text is lost, or the node has got `refresh` only since.
        if (applied := self._as_last_applied(provenance)) is not None:
            return as_text(applied)
        present_digest = digest(path, present, self._config.ignored_properties)
        return as_text(present) if provenance.is_all_by_runs(present_digest) else ""

    def _has_written(self, provenance: Provenance) -> bool:
        if self._node_id in (provenance.versions or {}):
            return True
        is_own_output = provenance.owner.startswith(f"{self._node_id}/")
        return is_own_output or any(map(self._is_own, provenance.edits))

    def _is_own(self, edit: RunEdit) -> bool:
        run = self._ledger.runs.get(edit.run)
        by_node = run.started.node == self._node_id if run else edit.chain[-1:] == (self._node_id,)
        return by_node and not edit.links_only

    def _as_last_applied(self, provenance: Provenance) -> bytes | None:
        own_edits = list(filter(self._is_own, provenance.edits))
        if provenance.base or not own_edits:
            return None  # what was applied may hold earlier corrections
        run = own_edits[-1].run
        file_id = self._ledger.file_ids.get(provenance.path)
        with contextlib.suppress(ChangesLost):
            for change in self._change_sets.load(run, APPLIED).changes:
                if change.after and (change.path == provenance.path or change.file_id == file_id):
                    return self._change_sets.blob(run, change.after)
        return None


def with_versions(
    pending: PendingWrites, writes: Sequence[Write], applying: Applying
) -> tuple[Write, ...]:
    """Store the versions that the writes lead to, and name each in its write."""
    store = VersionStore(pending.config, pending.vault)
    named = []
    for write in writes:
        texts = dict(_versions_after(pending, write.path, applying))
        names = {node: store.save_version(text) for node, text in texts.items()}
        is_named = write.path == pending.named_output
        named.append(structs.replace(write, versions=names or None, named=is_named))
    return tuple(named)


def records_without_writes(pending: PendingWrites, applying: Applying) -> list[Provenance]:
    """For the files that stay as they are, since all that the run changed was contested."""
    store = VersionStore(pending.config, pending.vault)
    records = []
    for path, text in pending.versions.items():
        provenance = pending.ledger.provenance.get(path)
        if provenance is None or pending.planned[path] != pending.current[path]:
            continue
        versions = {**(provenance.versions or {}), applying.node: store.save_version(text)}
        if versions != provenance.versions:
            records.append(structs.replace(provenance, versions=versions))
    return records


def _versions_after(
    pending: PendingWrites, path: str, applying: Applying
) -> Iterator[tuple[str, str]]:
    """Each node whose version of the planned file is another now, with that version."""
    planned = pending.planned[path]
    origin = pending.origins.get(path, "")
    unlinked = pending.before_relinking(path)
    provenance = pending.ledger.provenance.get(origin)
    names = (provenance and provenance.versions) or {}
    changed_alike = [node for node in names if _is_no_correction_to(node, pending, applying)]

    texts = _stored_versions(pending, names) if changed_alike or unlinked != planned else {}
    if path in pending.versions:
        texts[applying.node] = pending.versions[path]
    if not texts or planned is None or unlinked is None:
        return
    if not may_be_kept(pending.config, pending.vault, path, planned):
        return

    for node, text in texts.items():
        if node in changed_alike:
            present = as_text(pending.current[origin] or b"")
            terms = Terms(may_reword_deleted=False, is_undo=True)
            outcome = merge_corrected(
                path, node=text, vault=present, run=as_text(unlinked), terms=terms
            )
            text = outcome.version
        if unlinked != planned:
            relinked = with_paths_changed_alike(
                path, as_bytes(text), before=unlinked, after=planned
            )
            text = as_text(relinked)
        yield node, text


def _stored_versions(pending: PendingWrites, names: dict[str, str]) -> dict[str, str]:
    store = VersionStore(pending.config, pending.vault)
    texts = {node: store.version(name) for node, name in names.items()}
    return {node: text for node, text in texts.items() if text is not None}


def _is_no_correction_to(node_id: str, pending: PendingWrites, applying: Applying) -> bool:
    """Whether the node's version is to follow these writes, which `Correcting` has not seen."""
    if subjects.kind_of(applying.subject) is SubjectKind.UNDO:
        return not _undoes_another_node(pending.ledger, applying, node_id)
    # It has lost `refresh`, and may get that back.
    node = pending.config.nodes.get(node_id)
    return applying.node == node_id and node is not None and not node.refresh


def _undoes_another_node(ledger: Ledger, applying: Applying, node: str) -> bool:
    """What that brings back may well be a person's. A retraction is of no one run, or node."""
    _, _, run_id = applying.subject.partition(":")
    run = ledger.runs.get(run_id)
    return run is not None and run.started.node != node
