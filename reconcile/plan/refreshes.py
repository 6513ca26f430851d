"""When a created node runs again on a file that it has processed.

Such a job is a refresh. It has the file's own subject, and the event and version of a modified
file, so the gates and the backlog treat it as they do that one. What differs is the record that
closes the file's job, which goes on saying that the work is done:

    version           which match with the node's conditions it was done for, as without `refresh`
    digest            the file as it was last processed
    handled_digests   a later version that owes no run: it was turned down, or came from an undo,
                      a rewritten link or the node's own chain

So to add or remove `refresh` changes the meaning of no record.
"""

from msgspec import structs

from reconcile.config.ended_matches import edits_that_may_end_match, is_as_left_by
from reconcile.config.types import Node
from reconcile.model.jobs import Job
from reconcile.model.ledger import Ledger
from reconcile.model.records import Closed, FileSeen
from reconcile.model.snapshot import File
from reconcile.model.subjects import SubjectKind


def is_refresh(node: Node, job: Job) -> bool:
    """`backfill --stale` makes one also for a node without `refresh`."""
    is_for_change = job.kind is SubjectKind.FILE and job.event == "modified"
    return is_for_change and node.file_trigger == "created"


def job_for(node: Node, closed: Closed, seen: FileSeen) -> Job:
    """A job for the file as it is now."""
    digest = seen.latest_digest
    return Job(node.id, closed.subject, "modified", digest, seen.path, seen.id, digest)


def processing_of(ledger: Ledger, job: Job) -> Closed | None:
    """The record of the job's subject, if that says that the work was done."""
    closed = ledger.closed_by(job.node).get(job.subject)
    return closed if closed and closed.outcome == "done" else None


def last_version(closed: Closed) -> str:
    """The digest with which the node has dealt last, by a run or without. Empty if unknown."""
    return closed.handled_digests[-1] if closed.handled_digests else closed.digest


def passing_over(closed: Closed, digest: str) -> Closed:
    """The record, by which this version of the file owes nothing."""
    return structs.replace(closed, handled_digests=() if digest == closed.digest else (digest,))


def has_news(node: Node, closed: Closed, seen: FileSeen) -> bool:
    """Whether a node with `refresh` has processed the file, and not dealt with what it says now."""
    if not node.refreshes_new_files or closed.outcome != "done" or not last_version(closed):
        return False
    return seen.latest_digest not in (closed.digest, *closed.handled_digests)


def is_still_wanted(node: Node, seen: FileSeen, file: File) -> bool:
    """Whether a processed file meets the node's conditions, or would but for its own edits."""
    if not node.conditions:
        return True
    if file.flaw:
        return False
    if seen.matches_for(node.id):
        return True
    if not edits_that_may_end_match(node, node):
        return False
    # A status that a person or a later node has set since must not be set back by a refresh.
    return is_as_left_by(node, file.properties or {}, file.tags)
