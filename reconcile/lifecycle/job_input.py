"""A job's input at the merge: whether it is still there, and what the run did to it."""

from collections.abc import Sequence

from reconcile.changes.file_changes import FileChange
from reconcile.changes.landing import Replaced
from reconcile.changes.pending import PendingWrites
from reconcile.changes.store import BlobReader
from reconcile.config.types import Node
from reconcile.model.jobs import Job
from reconcile.model.records import TextSample
from reconcile.model.subjects import MarkerSubject
from reconcile.model.twins import count_twins
from reconcile.plan import lost_inputs
from reconcile.plan.job_state import JobState
from reconcile.plan.triggers.base import watches
from reconcile.vault.encoding import is_text
from reconcile.vault.likeness import Words
from reconcile.vault.markers import known_in


class JobInput:
    """`job` has the input's present path."""

    def __init__(
        self,
        pending: PendingWrites,
        node: Node,
        job: Job,
        state: JobState,
        changes: Sequence[FileChange],
    ) -> None:
        self._pending = pending
        self._ledger = pending.ledger
        self.node = node
        self.job = job
        self.state = state
        self.is_lost = lost_inputs.is_lost(self._ledger, job)
        self.changes = changes  # all of the run's
        self.change = next(filter(self._is_its_change, changes), None)  # what the run did to it

    def _is_its_change(self, change: FileChange) -> bool:
        if not self.job.has_input or not change.origin:
            return False
        if change.file_id and self.job.file_id:
            return change.file_id == self.job.file_id
        return change.origin in self.state.input_paths

    @property
    def is_there(self) -> bool:
        """Whether the job has an input, and no person has deleted it."""
        return self.job.has_input and not self.is_lost

    @property
    def path_after_run(self) -> str:
        """Where it is once the run's changes are merged."""
        path = self.job.path
        if self.is_there and self.change and self.change.is_move:
            return self._pending.planned_path_of(path) or path
        return path

    @property
    def is_needed(self) -> bool:
        """Whether the run has edited or moved it. An output is of use without its input."""
        change = self.change
        if change is None or not change.destination:
            return False
        return change.is_move or change.before != change.after

    @property
    def has_lost_marker_unseen(self) -> bool:
        """The planner notices such a loss, unless the note has left the node's folders."""
        job = self.job
        if job.marker_key is None or self.is_lost or watches(self.node, job.path):
            return False
        return job.marker_key not in self._pending.markers_in(job.path).by_key

    def check_is_same_note(self) -> None:
        """A note that is deleted and made anew between two looks passes for an edit.

        Raises Replaced then, so that the new note gets a run and not the old one's result.
        """
        job = self.job
        work = self.state.last_work
        if work is None or not job.has_input or self.is_lost:
            return
        present = self._pending.vault.digest(job.path, self._pending.config.ignored_properties)
        if present in ("", work.job.digest):
            return
        by_runs = self._ledger.provenance.get(job.path)
        # Another node may well have rewritten it all, as a translator does.
        if by_runs and by_runs.explains(earlier=work.job.digest, present=present):
            return

        if is_text(job.path):
            words = Words(job.path, self._pending.read(job.path))
            if not words.are_another_note(work.input_sample or TextSample()):
                return
        # Of an attachment nothing tells an edit from a successor, and neither has been worked on.
        raise Replaced(job.path, work.job.digest)

    def digest_left_by_run(self, blob: BlobReader | None) -> str:
        """Its digest when the run ended. `blob` is None for a set that holds digests already."""
        if self.change is None:
            work = self.state.last_work
            return work.job.digest if work else self.job.digest
        if blob is None:
            return self.change.after
        return self._pending.digest(self.job.path, blob(self.change.after))

    def note_if_run_removed_marker(self, blob: BlobReader) -> None:
        """Whichever twin the run has taken out, it stands for the job's own."""
        key = self.job.marker_key
        if key is None or self.change is None:
            return
        patterns = [self.node.trigger_content_pattern]
        before = known_in(self.job.path, blob(self.change.before), patterns, known=None)
        after = known_in(self.job.path, blob(self.change.after), patterns, known=None)
        self._pending.removes_marker = count_twins(key, after) < count_twins(key, before)

    def holds_other_requests(self, path: str) -> bool:
        """Whether the node owes the note a run for another marker."""
        job = self.job
        if job.marker_key is None:
            return False
        pattern = self.node.trigger_content_pattern
        of_this_node = known_in(path, self._pending.read(path), [pattern], known=None)
        planned = self._pending.markers_in(path)
        others = planned.by_key.keys() - planned.new
        if not self._pending.removes_marker:
            others.discard(job.marker_key)

        closed_jobs = self._ledger.closed_by(job.node)
        for key in others:
            closed = closed_jobs.get(MarkerSubject(job.file_id, key).subject)
            if count_twins(key, of_this_node) and (closed is None or closed.marker_removed):
                return True
        return False
