"""Past runs and what became of each, for `log`, `show` and `undo`.

The ledger forgets a job's steps once it is closed, and compaction takes old runs out of it. So this
module reads the records themselves: the manifest's, and then those in `history/`.
"""

from collections.abc import Iterator

from msgspec import Struct, structs

from reconcile.manifest.excerpts import applied_since
from reconcile.manifest.file import Manifest
from reconcile.manifest.retractions import with_retractions_as_runs
from reconcile.manifest.work import Work, work_by_run
from reconcile.model.errors import Refused
from reconcile.model.jobs import JobKey
from reconcile.model.records import (
    Applying,
    Closed,
    Finished,
    Held,
    Overlapped,
    Record,
    Started,
    TrialApproved,
)
from reconcile.model.runs import SHORTEST_ID, status_after
from reconcile.model.statuses import TaskStatus
from reconcile.model.subjects import undone_run_in


class PastRun(Struct):
    """A run, and what became of it."""

    started: Started
    finished: Finished | None = None
    status: TaskStatus = TaskStatus.IN_PROGRESS
    applied: str = ""  # the run whose change set was applied for its job: itself or its review
    changed: tuple[str, ...] = ()  # the paths that were written then
    undone: bool = False
    retracted: bool = False  # its input was, or the source of that

    @property
    def is_quiet(self) -> bool:
        """Whether it is a `quiet` node's, and found nothing to do."""
        return self.finished is not None and self.finished.quiet

    @property
    def is_trial(self) -> bool:
        """Whether `reconcile try` made it. Its result may have been approved since."""
        return self.started.job.trial is not None

    @property
    def status_word(self) -> str:
        """Its status for people, who also want to know whether its changes are in the vault."""
        if self.undone:
            return "UNDONE"
        if self.retracted:
            return "RETRACTED"
        if self.is_trial and not self.applied and self.status is TaskStatus.COMPLETED:
            return "TRIED"
        return self.status

    @property
    def task(self) -> str:
        """The path of its task note, if it has one."""
        if self.finished and self.finished.task:
            return self.finished.task  # it was made only when the run had ended
        return self.started.task

    @property
    def log(self) -> str:
        """The path of its transcript, if it has one."""
        return "" if self.is_quiet else self.started.log


def past_runs(manifest: Manifest) -> Iterator[PastRun]:
    """Every run, the newest first. Older files are read only when the newer are used up."""
    files = map(with_retractions_as_runs, manifest.audit_trail())
    records = next(files)
    later: list[Record] = []
    seen: set[str] = set()
    while records:
        # Compaction keeps some records of a run and moves the others. Those that it moved are in
        # the next older file. The job's end, or an undo, can be in any newer one.
        older = next(files, [])
        runs = _fold([*older, *records, *later])

        # In the order of the records, since a wrong clock may have dated some of them.
        started_here = dict.fromkeys(each.run for each in records if isinstance(each, Started))
        yield from (runs[run] for run in reversed(started_here) if run not in seen)

        seen.update(started_here)
        later = _about_earlier_runs(records) + later
        records = older


def _about_earlier_runs(records: list[Record]) -> list[Record]:
    """Those that may tell of a run long before: closings, and the approval of a trial."""
    approved = {record.key for record in records if isinstance(record, TrialApproved)}
    return [
        record
        for record in records
        if isinstance(record, Closed)
        or (isinstance(record, TrialApproved | Applying) and record.key in approved)
    ]


def find_run(manifest: Manifest, prefix: str) -> PastRun:
    """The newest run whose id starts so, complete. Raises Refused."""
    newer: list[PastRun] = []
    for past in past_runs(manifest) if len(prefix) >= SHORTEST_ID else ():
        if past.started.run.startswith(prefix.lower()):
            of_its_job = [each for each in newer if each.started.key == past.started.key]
            complete(manifest, [*of_its_job, past])
            return past
        newer.append(past)
    raise Refused(f'There is no run "{prefix}". `reconcile log` lists them.')


def complete(manifest: Manifest, runs: list[PastRun]) -> dict[str, Work]:
    """Add to the runs, the newest first, what their own records do not tell. Returns their work.

    Compaction keeps a node's last runs for any length of time, but not the records of their writes.
    To look for those costs a search of the history, so `past_runs` leaves it to those who ask.
    """
    if not runs:
        return {}
    starts = [past.started for past in reversed(runs)]
    applied = applied_since(manifest.path.parent, min(started.at for started in starts))
    works = work_by_run(starts, applied)
    for past in runs:
        work = works[past.started.run]
        # An undo names only one run of a work and its review.
        past.undone |= work.is_undone(manifest.ledger)
        if work.records and not past.applied:
            past.applied = work.records[-1].run
            past.changed = tuple(work.records[-1].changed)
    return works


def _fold(records: list[Record]) -> dict[str, PastRun]:
    """By id, the runs that these records tell of."""
    runs: dict[str, PastRun] = {}
    runs_of_open_jobs: dict[JobKey, list[PastRun]] = {}
    closings = []
    for record in records:
        match record:
            case Started():
                # Compaction writes the runs of an open job twice.
                past = runs.setdefault(record.run, PastRun(record))
                runs_of_open_jobs.setdefault(record.key, []).append(past)
            case Finished() if record.run in runs:
                past = runs[record.run]
                past.finished = record
                past.status = status_after(record.outcome, is_trial=past.is_trial)
            case Held(kind="failed") if record.run in runs:
                runs[record.run].status = TaskStatus.FAILED
            case Held() if record.run in runs:
                runs[record.run].status = TaskStatus.NEEDS_INPUT
            case Overlapped() if record.run in runs:
                runs[record.run].status = TaskStatus.QUEUED
            case TrialApproved():
                runs_of_open_jobs[record.key] = _taken_over(runs, record)
            case Applying():
                _note_writes(runs_of_open_jobs.get(record.key, []), record)
            case Closed():
                runs_of_open_jobs.pop(record.key, None)
                closings.append(record)

    # A job's end has the last word, although compaction can put it ahead of the run's own records.
    for closed in closings:
        _note_closing(runs, closed)
    return runs


def _taken_over(runs: dict[str, PastRun], approved: TrialApproved) -> list[PastRun]:
    """The trial's runs, which only now get a task note."""
    tried = []
    for record in approved.runs:
        if isinstance(record, Started) and (past := runs.get(record.run)):
            past.started = structs.replace(past.started, task=record.task)
            tried.append(past)
    return tried


def _note_writes(runs_of_job: list[PastRun], applying: Applying) -> None:
    paths = tuple(applying.changed)
    for past in runs_of_job:
        # The set that is applied may be a review's, which holds the work of the runs before it.
        if past.started.run == applying.run or past.status is TaskStatus.PROCESSED:
            past.applied = applying.run
            past.changed = paths


def _note_closing(runs: dict[str, PastRun], closed: Closed) -> None:
    is_done = closed.outcome == "done" or bool(closed.retracted_by)
    if closed.run in runs:
        runs[closed.run].retracted = bool(closed.retracted_by)
        runs[closed.run].status = TaskStatus.COMPLETED if is_done else TaskStatus.IGNORE
        return
    undone_run = undone_run_in(closed.subject)
    if undone_run in runs:
        runs[undone_run].undone = is_done
