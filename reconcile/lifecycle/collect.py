"""The end of a run: store its changes, judge it, and record that.

The change set is stored before the `Finished` record, and the runner forgets the run only after
it. So at every instant a crash leaves the paid work in at least one place.
"""

import contextlib

from msgspec import structs

from reconcile.changes import guards
from reconcile.changes.merge import Overlap
from reconcile.changes.respelling import in_listed_folders
from reconcile.changes.store import PROPOSED, ChangesLost
from reconcile.config.answers import uses_answer
from reconcile.lifecycle import (
    agent_additions,
    daily_notes,
    file_ids,
    node_state,
    provenance,
    quiet,
    task_notes,
)
from reconcile.lifecycle.active_runs import ActiveRun, ActiveRuns
from reconcile.lifecycle.journal import Journal
from reconcile.model.changes import ChangeSet
from reconcile.model.jobs import Job
from reconcile.model.records import Finished, Outcome, Record
from reconcile.model.secrets import hide
from reconcile.model.statuses import TaskStatus
from reconcile.model.text import as_text, lookup, one_line
from reconcile.plan.job_state import JobState, state_of
from reconcile.run import outcome, transcript
from reconcile.run.executors.base import Session
from reconcile.run.spec import Conclusion, RunResult
from reconcile.survey import Survey
from reconcile.tasks.read import status_of
from reconcile.tasks.write import Update
from reconcile.vault.encoding import printable
from reconcile.vault.files import is_disk_failure
from reconcile.vault.letter_case import Spellings, spellings_in
from reconcile.vault.note import read_note

# In characters. A message that is not "ok" may go into the next prompt, so more of it is kept.
LONGEST_OK_MESSAGE = 500
LONGEST_MESSAGE = 6000
MOST_DROPPED_IN_NOTE = 20
MOST_DROPPED_IN_RECORD = 3

# The statuses that an agent may set in its copy of the task note.
_REPORTED_OUTCOMES: dict[TaskStatus, Outcome] = {
    TaskStatus.FAILED: "failed",
    TaskStatus.NEEDS_INPUT: "question",
    TaskStatus.IGNORE: "ignored",
}


def collect_run(survey: Survey, journal: Journal, runs: ActiveRuns, run: ActiveRun) -> None:
    """Record a run whose process has ended."""
    config = survey.config
    started = run.started
    state = state_of(config, journal.ledger, started.key)

    result = runs.runner.result(started.run, config.ignored_properties)
    addition = agent_additions.of_run(started.run, result, config.secrets)
    namer = file_ids.Namer(survey, journal.ledger, since=started.at, now=journal.now())
    result = _store_changes(survey, journal, run, state, result, namer)
    conclusion = _conclude(run, state, result)
    result, conclusion = _see_to_node_state(survey, journal, run, state, result, conclusion)
    dropped = [f"Dropped {hide(line, config.secrets)}." for line in result.changes.dropped]
    session = result.report.session or Session(id="", folder="")
    finished = Finished(
        journal.now(),
        *started.key,
        run=started.run,
        outcome=conclusion.outcome,
        message=_storable(conclusion, config.secrets),
        cost=result.report.cost,
        tokens=result.report.tokens,
        has_changes=not result.changes.is_empty,
        file_ids=tuple(change.file_id for change in result.changes.changes if change.file_id),
        changes_node_state=result.changes.state is not None,
        dropped=one_line(" ".join(dropped[:MOST_DROPPED_IN_RECORD]), LONGEST_OK_MESSAGE),
        session=session.id,
        session_folder=session.folder,
    )

    if started.log:
        lines = [one_line(finished.message, 1000), *dropped]
        location = transcript.location_while_running(survey.vault, started)
        transcript.end(location, finished.outcome, lines)
    finished = quiet.publish_if_news(survey, run, conclusion, finished)
    if addition and finished.outcome == "question" and not (state.task or finished.task):
        # A question gets a note in spite of `task_create: false`. The next step would be too late.
        task = task_notes.new_path(survey, started.job, started.at, started.run)
        finished = structs.replace(finished, task=task)

    records: list[Record] = [*namer.records]
    if result.changes.in_place and finished.outcome != "ok":
        # Its changes are in the vault though it has failed. They must not pass for a person's.
        writes = provenance.writes_made_in_place(survey, started, result.changes)
        records += provenance.records_for(
            survey, journal, started.job, started.run, writes, failed=True
        )

    state = state_of(config, journal.ledger, started.key, finished)
    status, change = _note_update(state, finished, " ".join(dropped[:MOST_DROPPED_IN_NOTE]))
    change.addition = addition
    note = None
    if _awaits_next_run(state) or change.log or change.evaluation or addition or finished.task:
        note = task_notes.updated(survey, journal, state, status, change)
    journal.record(*records, finished, note=note)
    runs.remove(run)

    # In any other case the job's next step follows at once, and reports the run.
    if _awaits_next_run(state):
        if started.role == "review":
            # The note tells of the job, but this line tells of the review's own run.
            status = TaskStatus.FAILED if finished.outcome == "failed" else TaskStatus.PROCESSED
        journal.report(state, status, finished.message)


def _store_changes(
    survey: Survey,
    journal: Journal,
    run: ActiveRun,
    state: JobState,
    result: RunResult,
    namer: file_ids.Namer,
) -> RunResult:
    """Store the change set, also of a failed run. Returns the result as it is stored."""
    try:
        blobs = _inherited_texts(journal, state, result) | result.blobs
        if result.changes.in_place:
            changes = provenance.with_renamed_input(survey, run.started, result.changes)
            result = structs.replace(result, changes=changes)
        else:
            changes = in_listed_folders(result.changes, _spellings_for(survey, run))
            kept = guards.without_forbidden(
                survey.config, run.node, survey.vault, changes, result.status_path
            )
            kept = daily_notes.as_addition(
                survey, journal, run, kept, blobs, was_printed=result.printed_output
            )
            kept = _with_known_ids(journal, run.started.job, state, kept)
            result = structs.replace(result, changes=namer.name_files(kept, blobs.get))
        if uses_answer(run.node):
            answer = _answer(journal, run, state, result, survey.config.secrets)
            result = structs.replace(result, changes=structs.replace(result.changes, answer=answer))
        if not result.changes.is_empty:
            journal.store.save(run.started.run, PROPOSED, result.changes, blobs)
    except ChangesLost:
        # When the review is started again, the loss is noticed and the job goes back to work.
        return RunResult(failure=outcome.LOST, report=result.report)
    except OSError as error:
        if is_disk_failure(error):
            raise
        return RunResult(failure=outcome.unreadable(error), report=result.report)
    return result


def _answer(
    journal: Journal, run: ActiveRun, state: JobState, result: RunResult, secrets: tuple[str, ...]
) -> str:
    """The work's last message. Raises ChangesLost."""
    if run.started.role == "review":
        # Its set replaces that of the work, so it must carry the answer on.
        return journal.store.load(state.staged_run).answer if state.has_changes else ""
    if len(result.report.message) > outcome.LONGEST_ANSWER:
        return ""  # the run fails for it
    return hide(printable(result.report.message), secrets).strip()


def _spellings_for(survey: Survey, run: ActiveRun) -> Spellings:
    """The vault's. The folders that the config names count, even before they are made."""
    spellings = spellings_in(survey.vault)
    for folder in (run.node.output_path, survey.config.settings.tasks_dir):
        if folder not in ("", "."):
            spellings.add(spellings.of(folder))
    return spellings


def _with_known_ids(journal: Journal, job: Job, state: JobState, changes: ChangeSet) -> ChangeSet:
    """The set with the ids of the input, and of the files that the job's earlier run changed."""
    known = {job.path: job.file_id} if job.has_input else {}
    if state.staged_run:
        with contextlib.suppress(ChangesLost):
            for change in journal.store.load(state.staged_run).changes:
                # It was put into the workspace under its present name, or its last.
                known.setdefault(file_ids.last_path(journal.ledger, change), change.file_id)
    named = [
        change
        if change.is_creation
        else structs.replace(change, file_id=known.get(change.path, ""))
        for change in changes.changes
    ]
    return structs.replace(changes, changes=tuple(named))


def _inherited_texts(journal: Journal, state: JobState, result: RunResult) -> dict[str, bytes]:
    """What the files said before the job's earlier run changed them. Only that run's set has it."""
    texts: dict[str, bytes] = {}
    if not state.staged_run:
        return texts
    for change in result.changes.changes:
        if change.before and change.before not in result.blobs:
            with contextlib.suppress(ChangesLost):  # an attachment's earlier content is not kept
                texts[change.before] = journal.store.blob(state.staged_run, change.before) or b""
    return texts


def _conclude(run: ActiveRun, state: JobState, result: RunResult) -> Conclusion:
    if state.step == "cancel":
        return Conclusion("ignored", "it was cancelled")
    if result.failure:
        return result.failure
    if run.started.role == "review":
        return outcome.of_review(result.report)
    if reported := _reported_by_agent(result):
        return reported
    if quiet.has_found_nothing(run, state, result):
        return quiet.NOTHING_FOUND
    return outcome.of_work(run.node, run.started.job, result)


def _see_to_node_state(
    survey: Survey,
    journal: Journal,
    run: ActiveRun,
    state: JobState,
    result: RunResult,
    conclusion: Conclusion,
) -> tuple[RunResult, Conclusion]:
    """Let the RECONCILE_STATE that the run has left go the way of its changes."""
    try:
        if conclusion.outcome in ("ok", "revise", "rejected"):
            changes = node_state.stage(journal.store, run.started, state, result)
            return structs.replace(result, changes=changes), conclusion
        if conclusion.outcome == "ignored" and state.step != "cancel":
            node_state.keep_if_sole_change(survey.vault, run.started, result)
    except ChangesLost:
        return result, outcome.LOST
    except Overlap as overlap:
        return result, Conclusion("interrupted", str(overlap))
    return result, conclusion


def _reported_by_agent(result: RunResult) -> Conclusion | None:
    """Of the properties in the agent's copy of its task note, only these two count."""
    note = read_note(result.status_path, result.status_data)
    status = TaskStatus.parse(status_of(note))
    if status not in _REPORTED_OUTCOMES:
        return None
    message = as_text(lookup(note.properties, "message") or lookup(note.properties, "error"))
    message = message or result.report.message or f"the agent set {status}"
    return Conclusion(_REPORTED_OUTCOMES[status], message)


def _storable(conclusion: Conclusion, secrets: tuple[str, ...]) -> str:
    """The message without secrets, and without its middle if it is long."""
    message = hide(printable(conclusion.message), secrets).strip()
    limit = LONGEST_OK_MESSAGE if conclusion.outcome == "ok" else LONGEST_MESSAGE
    if len(message) <= limit:
        return message
    half = limit // 2
    return f"{message[:half]} ... {message[-half:]}"


def _awaits_next_run(state: JobState) -> bool:
    return state.step in ("work", "review")


def _note_update(state: JobState, finished: Finished, dropped: str) -> tuple[TaskStatus, Update]:
    """What the task note is to say. `state` includes the `finished` record."""
    was_review = state.last_run is not None and state.last_run.role == "review"
    unchanged_status = TaskStatus.UNDER_REVIEW if was_review else TaskStatus.IN_PROGRESS

    if finished.outcome in ("interrupted", "trouble", "failed"):
        if not _awaits_next_run(state):
            return unchanged_status, Update(log=dropped)  # the next step says that it has failed
        if finished.outcome == "failed":
            status = TaskStatus.FAILED
            outlook = "It will be tried again."
        else:
            # For these two outcomes the ledger knows that QUEUED is ours, and no person's retry.
            status = TaskStatus.QUEUED
            outlook = "The job stays owed."
        if was_review:
            status = TaskStatus.PROCESSED  # the work stands, and still awaits its review
        line = f"Run {finished.run}: {finished.message.rstrip('.')}. {outlook} {dropped}"
        return status, Update(log=line, properties={"error": finished.message})

    if was_review:
        evaluation = f"Run {finished.run}: {finished.message}"
        return unchanged_status, Update(log=dropped, evaluation=evaluation)
    if _awaits_next_run(state):
        return TaskStatus.PROCESSED, Update(log=f"Run {finished.run} awaits review. {dropped}")
    return unchanged_status, Update(log=dropped)
