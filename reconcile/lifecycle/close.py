"""Closes a job: the last word in its task note, and the record after which it is no longer owed."""

from msgspec import structs

from reconcile.lifecycle import idle_refresh, retracted, task_notes, undone
from reconcile.lifecycle.journal import Journal
from reconcile.model.jobs import Job
from reconcile.model.records import Applying, Closed, Record, Reopened
from reconcile.model.statuses import TaskStatus
from reconcile.model.text import one_line
from reconcile.plan import refreshes, triggers
from reconcile.plan.job_state import JobState
from reconcile.plan.triggers.base import Closing
from reconcile.survey import Survey
from reconcile.tasks.sections import RUN_COMPLETED
from reconcile.tasks.write import Update
from reconcile.vault.escaping import link

MOST_OUTPUTS_IN_NOTE = 100


def complete(
    survey: Survey,
    journal: Journal,
    job: Job,
    state: JobState,
    applying: Applying,
    provenance: list[Record],
) -> None:
    """Close a job whose writes are all made. `provenance` has the records of those writes."""
    closing = Closing(
        config=survey.config, ledger=journal.ledger, job=job, state=state, applying=applying
    )
    closed = structs.replace(
        _closed_record(survey, journal, closing, applying.digest),
        outputs=applying.outputs,
        chain=(*job.chain, job.node),
        serial=journal.ledger.serial + 1,
    )
    if idle_refresh.is_idle_refresh(survey.config, journal.ledger, job, applying):
        closed = idle_refresh.as_earlier_work(journal.ledger, job, closed)
    change = _completion_update(journal, job, state, applying)
    change.panel = undone.first_offer(survey.config, journal, applying)
    note = task_notes.updated(survey, journal, state, TaskStatus.COMPLETED, change)
    # The job's own record comes last. If a crash cuts the append short, it is all done again.
    journal.record(*provenance, *_closed_along(closing, closed), closed, note=note)

    journal.report(state, TaskStatus.COMPLETED, " ".join(applying.remarks), applying.changed)


def dismiss(survey: Survey, journal: Journal, job: Job, state: JobState) -> None:
    """Close a job that its agent ignored or a person cancelled. Nothing is applied."""
    closing = Closing(
        config=survey.config, ledger=journal.ledger, job=job, state=state, applying=None
    )
    closed = _closed_record(survey, journal, closing, job.digest)
    if state.step == "cancel":
        reason = one_line(state.message) or "a person cancelled it"
        line = f"Cancelled: {reason}"
        # The files of a cancelled batch stay owed, for its next slot.
        closed = structs.replace(closed, outcome="cancelled", reason=reason)
        along = []
    else:
        reason = one_line(state.message) or "nothing to do"
        line = f"Ignored: {reason}"
        closed = structs.replace(closed, outcome="skipped", reason=reason)
        along = _closed_along(closing, closed)
    closed = triggers.dismissal(survey.config, journal.ledger, job, closed)
    closed = retracted.if_cancelled_by_retraction(journal.ledger, job, closed)
    records: list[Record] = [*along, closed]

    # Unless it was turned down, the work is owed should its input or marker come back. So the task
    # note must not vouch for it, as it would once the manifest was lost.
    properties = {"digest": job.digest or None}
    if state.marker_left:
        properties = {"digest": None, "marker": None}
    elif state.input_gone:
        properties = dict.fromkeys(["digest", "marker", "trigger_file", "source"])
        records.append(_as_if_never_begun(survey, journal, job))
    change = Update(properties=properties, log=line)
    note = task_notes.updated(survey, journal, state, TaskStatus.IGNORE, change)
    journal.record(*records, note=note)
    journal.report(state, TaskStatus.IGNORE, reason)


def _as_if_never_begun(survey: Survey, journal: Journal, job: Job) -> Record:
    """The record after which the job is owed, should its input come back."""
    node = survey.config.nodes.get(job.node)
    earlier = refreshes.processing_of(journal.ledger, job)
    if node and earlier and refreshes.is_refresh(node, job):
        return earlier
    return Reopened(journal.now(), job.node, (job.subject,))


def _closed_record(survey: Survey, journal: Journal, closing: Closing, digest: str) -> Closed:
    job = closing.job
    state = closing.state
    work = state.last_work
    closed = Closed(
        journal.now(),
        *job.key,
        outcome="done",
        version=job.version,
        digest=digest,
        run=state.last_id,
        task=task_notes.path_of(survey, state),
        prompt=work.prompt if work else "",
        upstream_serial=work.upstream_serial if work else 0,
    )
    return triggers.of_subject(job.subject).complete_record(closing, closed)


def _closed_along(closing: Closing, closed: Closed) -> list[Closed]:
    """The node's other jobs that this one has done on its way, such as the files of a batch."""
    node = closing.config.nodes.get(closing.job.node)
    if node is None:
        return []
    records = []
    for trigger in triggers.of_node(node):
        records += trigger.closes_with(closing, node, closed)
    return records


def _completion_update(journal: Journal, job: Job, state: JobState, applying: Applying) -> Update:
    outputs = list(applying.outputs[:MOST_OUTPUTS_IN_NOTE])

    # The ledger learns of a move only with the records that follow this note.
    input_path = journal.ledger.path_of(job)
    moves = {write.path: write.moved_to for write in applying.writes}
    input_path = moves.get(input_path) or input_path

    sentences = [RUN_COMPLETED.format(run=state.last_id), *applying.remarks]
    # What a reviewer said is in the Evaluation Log already.
    if state.last_run and state.last_run.role == "work":
        sentences.append(one_line(state.message, 500))

    return Update(
        properties={
            "output": link(outputs[0]) if outputs else "",
            "output_files": outputs or None,
            "digest": applying.digest or None,
            "trigger_file": input_path or None,
        },
        log=" ".join(filter(None, sentences)),
        outputs=outputs,
    )
