"""What has happened to a job's input since its node last worked on it, for `RECONCILE_CONTEXT`."""

from reconcile.config.types import Config
from reconcile.model import subjects
from reconcile.model.jobs import QUIET, Job
from reconcile.model.ledger import Ledger
from reconcile.model.records import RunEdit
from reconcile.plan import refreshes
from reconcile.run.context import Editor

_A_PERSON = Editor()


def editors_of(config: Config, ledger: Ledger, job: Job) -> list[Editor]:
    """Who has changed it, the oldest first. Undos and rewritten links are left out.

    The ledger keeps only the latest row of runs' edits. Any before that count as a person's.
    """
    if not job.has_input:
        return []
    known_digest, looked_at = _last_look(config, ledger, job)
    provenance = ledger.provenance.get(job.path)
    if provenance is None or provenance.at <= looked_at:
        return [] if job.digest == known_digest else [_A_PERSON]

    digests = [provenance.base, *(edit.digest for edit in provenance.edits)]
    known_at = [position for position, digest in enumerate(digests) if digest == known_digest]
    editors = [] if known_at else [_A_PERSON]
    for edit in provenance.edits[max(known_at, default=0) :]:
        if edit.chain != QUIET and not edit.links_only:
            editors.append(_editor_of(config, ledger, edit))
    if digests[-1] != job.digest:
        editors.append(_A_PERSON)
    return editors


def _editor_of(config: Config, ledger: Ledger, edit: RunEdit) -> Editor:
    if edit.chain:
        node_id = edit.chain[-1]
    elif run := ledger.runs.get(edit.run):
        node_id = run.started.node  # a rename by a person has ended the chain
    else:
        return _A_PERSON
    logbook = config.nodes[node_id].logbook if node_id in config.nodes else ""
    return Editor(node=node_id, run=edit.run, failed=edit.failed, logbook=logbook or None)


def _last_look(config: Config, ledger: Ledger, job: Job) -> tuple[str, float]:
    """The digest at which the node has done with the file, and when that run got its copy."""
    closed = ledger.closed_by(job.node).get(subjects.of_file(job.file_id))
    if closed is None:
        return "", 0.0
    run = ledger.runs.get(closed.run)
    node = config.nodes.get(job.node)
    is_refresh = node is not None and refreshes.is_refresh(node, job)
    # A modified node's version also follows the changes that owe it no run.
    digest = closed.version if job.event == "modified" and not is_refresh else closed.digest
    return digest, run.started.at if run else closed.at
