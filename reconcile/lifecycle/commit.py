"""Writes merged files into the vault, so that a crash at any point loses and doubles nothing.

Several files cannot be replaced in one step. So the resulting bytes are stored first, and an
`Applying` record lists each file with the hash that it must have and the hash that it will have.
From then on every write can be repeated: a file with the first hash is written, and one with the
second is done. A file with neither has been changed by someone else, and the commit is "torn".
"""

import logging

from msgspec import structs

from reconcile.changes.apply import apply
from reconcile.changes.merge import Overlap, merge
from reconcile.changes.pending import PendingWrites, as_change_set
from reconcile.changes.store import APPLIED, ChangesLost
from reconcile.lifecycle import close, hold, provenance
from reconcile.lifecycle.journal import Journal
from reconcile.model.jobs import Job
from reconcile.model.records import Applying, Closed
from reconcile.model.subjects import SubjectKind
from reconcile.plan.job_state import JobState
from reconcile.survey import Survey
from reconcile.vault.files import hash_bytes, is_disk_failure
from reconcile.vault.note import digest

logger = logging.getLogger(__name__)


def record_writes(journal: Journal, pending: PendingWrites, applying: Applying) -> None:
    """Store the resulting bytes, and record `applying` with the pending writes added to it."""
    writes = pending.writes()
    if writes:
        journal.store.save(applying.run, APPLIED, as_change_set(writes), pending.blobs())
    journal.record(
        structs.replace(
            applying,
            writes=(*applying.writes, *writes),
            remarks=tuple(pending.remarks),
            removes_marker=pending.removes_marker,
        )
    )


def commit_writes(
    survey: Survey, journal: Journal, job: Job, state: JobState, *, may_merge_again: bool
) -> None:
    """Make the recorded writes, and then close the job or hold it.

    After a crash, a changed file may already hold our write, with a person's edit on top. Merging
    again would insert our lines twice. So `may_merge_again` is only for a first attempt.
    """
    assert state.applying is not None
    writer = _Writer(survey, journal, state.applying, may_merge_again)
    writer.write_all()
    applying = writer.applying

    made = [write for write in applying.writes if write.path not in writer.unwritten]
    is_failure = applying.hold is not None
    records = provenance.records_for(survey, journal, job, applying.run, made, failed=is_failure)
    torn = ""
    if writer.unwritten:
        causes = ", ".join(f"{path} ({cause})" for path, cause in writer.unwritten.items())
        torn = f"these could not be written: {causes}"

    if job.kind is SubjectKind.UNDO:
        # The person who typed `undo` is there to be told, so a torn one is not held.
        undone = Closed(journal.now(), *job.key, "done", reason=torn, run=applying.run)
        journal.record(*records, undone)
    elif applying.hold:
        journal.record(*records)
        hold.record_hold(survey, journal, applying.hold)
    elif torn:
        journal.record(*records)
        hold.hold_job(survey, journal, job, "torn", torn)
    else:
        close.complete(survey, journal, job, state, applying, records)


class _Writer:
    def __init__(
        self, survey: Survey, journal: Journal, applying: Applying, may_merge_again: bool
    ) -> None:
        self.applying = applying  # replaced whenever a file is merged again
        self.unwritten: dict[str, str] = {}  # path: cause
        self._survey = survey
        self._journal = journal
        self._may_merge_again = may_merge_again

    def write_all(self) -> None:
        for position, write in enumerate(self.applying.writes):
            try:
                self._write(position)
            except (Overlap, ChangesLost):
                self.unwritten[write.path] = "changed meanwhile"
            except OSError as error:
                if is_disk_failure(error):
                    raise
                self.unwritten[write.path] = str(error.strerror)

    def _write(self, position: int) -> None:
        """Raises Overlap if the file cannot be brought to its result."""
        while True:
            write = self.applying.writes[position]
            if write.expected == write.result:
                return  # a run without a workspace has made it already
            is_deletion = not write.result
            if is_deletion and self.unwritten:
                raise Overlap  # its text may have been bound for a file that was not written
            data = self._journal.store.blob(self.applying.run, write.result)
            if apply(self._survey.vault, write, data):
                logger.debug("%s %s", "removed" if is_deletion else "wrote", write.path)
                return
            logger.debug("%s has changed since it was merged", write.path)
            if not self._may_merge_again:
                raise Overlap
            self._merge_again(position)

    def _merge_again(self, position: int) -> None:
        """Someone has saved the file in the instant between our merge and our write."""
        store = self._journal.store
        ignored = self._survey.config.ignored_properties
        run = self.applying.run
        write = self.applying.writes[position]

        current = self._survey.vault.read(write.path)
        ours = store.blob(run, write.result)
        if current is None or ours is None:
            raise Overlap
        base = store.blob(run, write.expected)
        merged = merge(write.path, base, current, ours, ignored) or b""

        writes = list(self.applying.writes)
        writes[position] = structs.replace(
            write,
            expected=hash_bytes(current),
            result=hash_bytes(merged),
            digest_before=digest(write.path, current, ignored),
            digest_after=digest(write.path, merged, ignored),
        )
        applying = structs.replace(self.applying, writes=tuple(writes))
        blobs = {hash_bytes(current): current, hash_bytes(merged): merged}
        store.save(run, APPLIED, as_change_set(applying.writes), blobs)
        self._journal.record(applying)
        self.applying = applying
