"""Ends the open jobs whose input, or whose marker, has been deleted.

Work that is paid for is not thrown away lightly: the file may come back, and an output can be of
use without it. But once another note has the name, anything more that the job did, a review or a
revision included, would be done to the wrong note.
"""

from reconcile.model import tracking
from reconcile.model.jobs import Job, JobKey
from reconcile.model.ledger import Ledger
from reconcile.model.records import Decided
from reconcile.plan.job_state import JobState


def is_lost(ledger: Ledger, job: Job) -> bool:
    """Whether the job's input is deleted, or was moved and edited so that it cannot be found."""
    seen = ledger.files.get(job.file_id)
    return job.has_input and seen is not None and seen.gone == "deleted"


def cancellation(ledger: Ledger, state: JobState, now: float) -> Decided | None:
    """The decision that ends the job, if the time for it has come."""
    job = state.job
    if job is None or not is_lost(ledger, job):
        return None
    if state.is_running or state.step in ("commit", "cancel", "ignore"):
        return None
    seen = ledger.files[job.file_id]
    if ledger.file_at(seen.path):
        return ending(job, now, f"its input was deleted, and {seen.path} is another note now")
    if tracking.is_long_gone(seen, now) and not state.must_finish and not state.has_failed:
        return ending(job, now, f"its input, {seen.path}, was deleted")
    return None


def time_of_cancellation(ledger: Ledger, state: JobState) -> float | None:
    """When the job's input will have been gone for too long; None if it is not lost."""
    if state.job is None or not is_lost(ledger, state.job):
        return None
    return ledger.files[state.job.file_id].at + tracking.SHORT_ABSENCE


def ending(job: Job, now: float, reason: str) -> Decided:
    """A cancellation after which the job is owed again, should its input come back."""
    decision_id = f"lost-{job.node}-{job.subject}-{now}"
    return Decided(now, *job.key, decision_id, "cancel", comment=reason, input_gone=True)


def for_removed_marker(key: JobKey, now: float) -> Decided:
    """The cancellation of a job whose marker is no longer in its note."""
    _, subject = key
    reason = "its marker was edited or deleted"
    return Decided(now, *key, f"left-{subject}-{now}", "cancel", comment=reason, marker_left=True)
