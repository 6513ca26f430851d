"""The files whose outputs are out of date: the node's prompt has changed, or the file has."""

from msgspec import Struct

from reconcile.config.types import Node
from reconcile.model import subjects
from reconcile.model.jobs import Job
from reconcile.model.ledger import Ledger
from reconcile.model.plan import Plan
from reconcile.model.records import Closed, FileSeen
from reconcile.model.snapshot import File, Snapshot
from reconcile.plan import backfill, refreshes
from reconcile.plan.triggers.base import watches
from reconcile.plan.triggers.files import has_changed_since


class Stale(Struct, frozen=True, kw_only=True):
    """The jobs that would bring one node's work up to date. A file may be in both lists."""

    older_prompt: list[Job]
    changed_input: list[Job]

    @property
    def jobs(self) -> list[Job]:
        """One for each file."""
        return list(
            {job.subject: job for job in (*self.older_prompt, *self.changed_input)}.values()
        )


def of_node(snapshot: Snapshot, plan: Plan, node: Node) -> Stale:
    """Only files that the node still wants count."""
    older_prompt = backfill.stale(plan, node)
    if node.refreshes_new_files:
        older_prompt = [_as_refresh(plan.ledger, node, job) for job in older_prompt]
    return Stale(older_prompt=older_prompt, changed_input=_changed_inputs(snapshot, plan, node))


def _as_refresh(ledger: Ledger, node: Node, job: Job) -> Job:
    """Should a person reject the rerun, later changes of the file must still be followed."""
    closed = refreshes.processing_of(ledger, job)
    return refreshes.job_for(node, closed, ledger.files[job.file_id]) if closed else job


def _changed_inputs(snapshot: Snapshot, plan: Plan, node: Node) -> list[Job]:
    if node.file_trigger not in ("created", "modified") or not _derives_notes(node):
        return []
    ledger = plan.ledger
    jobs = []
    for subject, closed in ledger.closed_by(node.id).items():
        seen = ledger.files.get(subjects.file_id_in(subject) or "")
        # Nearly all files end here, and a vault may have 100,000.
        if seen is None or seen.digest == closed.digest:
            continue
        file = snapshot.files.get(seen.path)
        if file and not seen.gone and _is_stale(ledger, node, closed, seen, file):
            jobs.append(refreshes.job_for(node, closed, seen))
    return jobs


def _derives_notes(node: Node) -> bool:
    """Work on the input itself cannot fall behind it, and added text is not replaced by a rerun."""
    return node.refresh or (node.names_its_output and node.output_type != "daily_file")


def _is_stale(ledger: Ledger, node: Node, closed: Closed, seen: FileSeen, file: File) -> bool:
    if not watches(node, seen.path) or not has_changed_since(ledger, node, closed, seen):
        return False
    if subjects.of_undo(closed.run) in ledger.closed_by(node.id):
        return False  # a person did not want the output
    if node.file_trigger == "modified":
        return not node.conditions or seen.matches_for(node.id)
    return refreshes.is_still_wanted(node, seen, file)
