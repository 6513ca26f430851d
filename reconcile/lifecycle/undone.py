"""What a task note says of an undo: the box that offers it, and that it was made or refused."""

from collections.abc import Container, Sequence

from msgspec import Struct, structs

from reconcile.config.types import Config
from reconcile.lifecycle import task_notes
from reconcile.lifecycle.journal import Journal, NoteEdit
from reconcile.manifest.history import PastRun
from reconcile.model import boxes
from reconcile.model.boxes import NO_BOXES, Box
from reconcile.model.errors import Refused
from reconcile.model.jobs import Job
from reconcile.model.patterns import inside
from reconcile.model.records import Applying, Write
from reconcile.model.snapshot import TaskNote
from reconcile.model.statuses import UNDONE, TaskStatus
from reconcile.model.subjects import undone_run_in
from reconcile.model.text import as_list, lookup
from reconcile.survey import Survey
from reconcile.tasks.panels import Panel
from reconcile.tasks.write import Update, quoted, update
from reconcile.vault.escaping import link
from reconcile.vault.note import read_note

_TOKEN_WORD = "undo"
_OFFER = "This takes the run's changes back, and keeps your later edits."
_TAKEN_BACK = "Undone: the run's changes were taken back. Set status to QUEUED to run it again."


# The box.


def first_offer(config: Config, journal: Journal, applying: Applying) -> Panel | None:
    """For a job that has just completed; None if an undo would find nothing to take back."""
    node = config.nodes.get(applying.node)
    for write in applying.writes:
        # A run without a workspace has made its writes itself, and their texts are not kept.
        is_ours = write.expected != write.result
        is_request = inside(write.path, config.settings.tasks_dir)
        is_logged = node is not None and node.is_in_logbook(write.path)
        if is_ours and not is_request and not is_logged:
            return offer(journal.ledger.counted_ids, applying.run, _OFFER)
    return None


def offer(counted_ids: Container[str], run: str, remark: str) -> Panel:
    """A box that no tick has used yet."""
    token = boxes.unused(counted_ids, _TOKEN_WORD, run).token
    return Panel(token, quoted(remark), (Box.UNDO,))


def run_on_offer(note: TaskNote) -> str:
    """The run that the note's box would take back; empty if it has no such box."""
    if not note.run or note.panel is None:
        return ""
    # Who ticks the box and sets QUEUED at once wants the run taken back, and then made again.
    wants_both = note.status is TaskStatus.QUEUED and bool(note.panel.ticked)
    if note.status is TaskStatus.COMPLETED or wants_both:
        match note.panel.words:
            case [word, run] if word == _TOKEN_WORD:
                return run
    return ""


# Afterwards.


class _Input(Struct, frozen=True):
    """The job's input, as an undo has left it."""

    path: str
    digest: str  # the text that needs no run


def note_of_undo(
    survey: Survey, journal: Journal, undo: Job, made: Sequence[Write]
) -> NoteEdit | None:
    """The edit that tells of these writes, in the note of the run that they take back."""
    undone_run = undone_run_in(undo.subject)
    if undone_run is None:
        return None  # a retraction is of many runs, and their notes stay as they are
    try:
        past = find_run(journal, undone_run)
    except Refused:
        return None  # its records were deleted since the undo began
    path = task_note_of(survey, past)
    note = task_notes.read_now(survey.vault, path)
    if note is None or not (note.status is TaskStatus.COMPLETED or note.is_undone):
        return None

    run = past.started.run
    given_back = _input_after(journal, past.started.job, note, made)
    is_last_run = run in (note.run, run_on_offer(note))
    if is_last_run or given_back:
        written = {write.path for write in made}
        return _as_undone(survey, journal, path, run, given_back, written)
    if run not in note.completed_runs:
        return None  # its own note was deleted, and another job's has taken the name

    # The note has served a later run since, whose outputs and box stay.
    change = Update(log=f"Run {run} was undone.", keeps_panel=True)
    when = survey.config.local(journal.now())
    return NoteEdit(path, lambda data: update(data or b"", change, when))


def tell_again(survey: Survey, journal: Journal, path: str, past: PastRun) -> NoteEdit:
    """For a note that sync has brought back as it was before the undo."""
    job = past.started.job
    seen = journal.ledger.files.get(job.file_id)
    given_back = None
    if seen and seen.latest_digest == job.digest:
        given_back = _Input(seen.path, job.digest)
    return _as_undone(survey, journal, path, past.started.run, given_back, written=())


def find_run(journal: Journal, run: str) -> PastRun:
    """How it started and ended, without reading the history if it is recent. Raises Refused."""
    if known := journal.ledger.runs.get(run):
        return PastRun(known.started, known.finished)
    return journal.find_run(run)


def task_note_of(survey: Survey, past: PastRun) -> str:
    """The run's note, also if a person has renamed it; empty if it has none."""
    if past.task and survey.vault.exists(past.task):
        return past.task
    # A run has no note of its own if one was made only for a question about it.
    run = past.started.run
    for path, file in survey.snapshot.tasks.items():
        if file.task and run in (file.task.run, run_on_offer(file.task)):
            return path
    return ""


def _input_after(
    journal: Journal, job: Job, note: TaskNote, made: Sequence[Write]
) -> _Input | None:
    """None if the writes have left the input alone."""
    closed = journal.ledger.closed_by(job.node).get(job.subject)
    handled = {note.digest, closed.digest if closed else ""} - {""}
    for write in made:
        if job.digest and write.digest_after == job.digest:
            return _Input(write.path, job.digest)
    for write in made:
        if job.file_id and write.file_id == job.file_id and write.digest_after:
            # If a person's edit is yet to have its run, the note must not vouch for that.
            digest = write.digest_after if write.digest_before in handled else note.digest
            return _Input(write.path, digest)
    return None


def _as_undone(
    survey: Survey,
    journal: Journal,
    path: str,
    run: str,
    given_back: _Input | None,
    written: Container[str],
) -> NoteEdit:
    when = survey.config.local(journal.now())
    time = when.isoformat(timespec="seconds")
    properties: dict[str, object] = {"status": UNDONE, "undone": time}
    if given_back:
        # The note now vouches for that text, and is the last word on it. Else a manifest that is
        # lost or set back would take the text for new, and do the work again.
        properties["completed"] = time
        properties["digest"] = given_back.digest or None
        properties["trigger_file"] = given_back.path
    change = Update(log=f"Run {run} was undone.", panel=Panel(NO_BOXES, quoted(_TAKEN_BACK)))

    def rewrite(data: bytes | None) -> bytes:
        listed = as_list(lookup(read_note(path, data or b"").properties, "output_files"))
        left = [each for each in listed if each not in written and survey.vault.exists(each)]
        outputs = {"output": link(left[0]) if left else "", "output_files": left or None}
        whole = structs.replace(change, properties=properties | outputs, outputs=left)
        return update(data or b"", whole, when)

    return NoteEdit(path, rewrite)
