"""Deletes the texts of `changes/versions.py` that no refresh needs, or that must not be kept."""

import contextlib

from reconcile.changes.versions import VersionStore
from reconcile.config.privacy import leads_to_private
from reconcile.lifecycle import version_records
from reconcile.lifecycle.journal import Journal
from reconcile.lifecycle.refreshing import finished_work
from reconcile.lifecycle.strayed_outputs import follow_strayed
from reconcile.model import subjects
from reconcile.model.ledger import Ledger
from reconcile.model.records import Applying, Provenance, Started
from reconcile.survey import Survey
from reconcile.vault.eviction import Evicted


def delete_unused(survey: Survey, journal: Journal, *, also_of_missing: bool) -> None:
    """`also_of_missing` looks at every file, since one that is gone may be in a private folder."""
    store = VersionStore(survey.config, survey.vault)
    if not store.exists():
        return  # no node has `refresh`
    ledger = journal.ledger
    with contextlib.suppress(OSError, Evicted):
        if also_of_missing:
            follow_strayed(survey, journal, list(ledger.provenance.values()))
        written = _written_with_versions(survey, ledger, also_of_missing)
        version_records.save(survey, ledger, written)
        versions = _versions_in_use(ledger, written)
        inputs = _inputs_in_use(survey, ledger, also_of_missing)
        store.keep_only(inputs=inputs, versions=versions)
        if also_of_missing:
            store.move_out_secrets()


def _written_with_versions(survey: Survey, ledger: Ledger, must_be_there: bool) -> list[Provenance]:
    """Also if the node has lost `refresh`. Should it get that back, they tell what is whose."""
    return [
        provenance
        for path, provenance in ledger.provenance.items()
        if provenance.versions and _is_in_sight(survey, path, must_be_there)
    ]


def _versions_in_use(ledger: Ledger, written: list[Provenance]) -> set[str]:
    names = {name for provenance in written for name in (provenance.versions or {}).values()}
    for history in ledger.open_jobs.values():
        for record in history:
            for write in record.writes if isinstance(record, Applying) else ():
                names.update((write.versions or {}).values())
    return names


def _inputs_in_use(survey: Survey, ledger: Ledger, must_be_there: bool) -> set[str]:
    """The digests that `processed_digests` may give, now or once the open jobs are closed."""
    newest_work: dict[tuple[str, str], str] = {}
    for started in finished_work(ledger):
        newest_work.setdefault((started.node, started.job.file_id), started.job.digest)
    used = [(node, file_id, digest) for (node, file_id), digest in newest_work.items()]

    for node, closings in ledger.closed.items():
        if _may_refresh(survey, node):
            for subject, closed in closings.items():
                used.append((node, subjects.file_id_in(subject) or "", closed.digest))
    for history in ledger.open_jobs.values():
        for started in (record for record in history if isinstance(record, Started)):
            edited = [record.digest for record in history if isinstance(record, Applying)]
            for digest in (started.job.digest, *edited):
                used.append((started.node, started.job.file_id, digest))

    digests = set()
    for node, file_id, digest in used:
        path = ledger.place_of(file_id)
        if path and _may_refresh(survey, node) and _is_in_sight(survey, path, must_be_there):
            digests.add(digest)
    return digests


def _may_refresh(survey: Survey, node_id: str) -> bool:
    """A node that is disabled or faulty keeps its state."""
    node = survey.config.nodes.get(node_id)
    return node.refresh if node else node_id in survey.config.set_aside


def _is_in_sight(survey: Survey, path: str, must_be_there: bool) -> bool:
    if not must_be_there:
        return not survey.config.is_private(path)
    return survey.vault.exists(path) and not leads_to_private(survey.config, survey.vault, path)
