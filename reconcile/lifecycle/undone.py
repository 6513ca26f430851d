"""What an undo says in the task note of the run that it takes back."""

from collections.abc import Sequence

from reconcile.lifecycle import task_notes
from reconcile.lifecycle.journal import Journal, NoteEdit
from reconcile.model.errors import Refused
from reconcile.model.jobs import Job
from reconcile.model.records import Write
from reconcile.model.statuses import TaskStatus
from reconcile.model.subjects import undone_run_in
from reconcile.survey import Survey
from reconcile.tasks.write import Update, update


def note_of_undo(
    survey: Survey, journal: Journal, undo: Job, made: Sequence[Write]
) -> NoteEdit | None:
    """If these writes gave back the input as the run got it, the note now vouches for that text.

    Else a manifest that is lost or set back would take it for new, and do the work again.
    """
    try:
        past = journal.find_run(undone_run_in(undo.subject) or "")
    except Refused:
        return None  # its records were deleted since the undo began
    started = past.started
    digest = started.job.digest
    restored = [write.path for write in made if digest and write.digest_after == digest]
    note = task_notes.read_now(survey.vault, past.task)
    if not restored or note is None or note.status is not TaskStatus.COMPLETED:
        return None
    when = survey.config.local(journal.now())
    properties = {
        "undone": when.isoformat(timespec="seconds"),
        "digest": digest,
        "trigger_file": restored[0],
    }
    change = Update(properties=properties, log=f"Run {started.run} was undone.")
    return NoteEdit(past.task, lambda data: update(data or b"", change, when))
