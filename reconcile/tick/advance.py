"""Takes a job through the steps that need no run and no person. Recovery is this same code."""

from reconcile.model.jobs import Job, JobKey
from reconcile.model.ledger import ignore_id
from reconcile.model.records import Decided
from reconcile.plan.job_state import JobState
from reconcile.plan.order import turns_of
from reconcile.run.process import Process
from reconcile.tick import ask, notes, settle
from reconcile.tick.collect import collect
from reconcile.tick.desk import ActiveRun, Desk
from reconcile.tick.land import Landing
from reconcile.vault.files import file_digest


def _has_ended(desk: Desk, key: JobKey, state: JobState) -> bool:
    """Collect the job's run if its process is gone. A dead tick's run is taken over."""
    flight, node, last = desk.flights.get(key), desk.node(key), state.last
    if flight is None:
        if node is None or last is None:
            return False
        process = Process(last.run, desk.scratch(last.run))
        turns = turns_of(node, last.job, state.overlaps > 0)
        flight = desk.flights[key] = ActiveRun(
            last, node, process, turns, desk.ledger.open_jobs[key]
        )
    if flight.process.is_alive():
        if state.step == "cancel":
            flight.process.stop()
        return False
    collect(desk, flight)
    return True


def _is_ignored(desk: Desk, key: JobKey, state: JobState) -> bool:
    """Take an IGNORE that a person has set since the last pass."""
    note = notes.current(desk, notes.path_of(desk, state))
    if note and note.status == "IGNORE" and note.run in state.runs:
        desk.manifest.append(Decided(desk.clock.now(), *key, ignore_id(note.run), "cancel"))
        return True
    return False


def _is_as_seen(desk: Desk, job: Job) -> bool:
    """Whether the input is as the last pass saw it: not renamed, and its marker not deleted."""
    path = desk.input_of(job)
    if not path or job.event == "deleted":
        return True
    location, file = desk.vault.locate(path), desk.view.snapshot.files.get(path)
    try:
        if job.kind != "marker":
            return location.is_file()
        return file is not None and file.digest == file_digest(
            location, desk.config.ignored_properties
        )
    except OSError:
        return False


def advance(desk: Desk, key: JobKey, looked: bool = True) -> bool:
    """Go on until the job is settled or waits. Returns whether anything was done.

    Unless a pass has just `looked`, it stops before applying to an input that has moved on.
    """
    moved = fresh = collected = False
    while key in desk.ledger.open_jobs:
        state, node = desk.state(key), desk.node(key)
        job, step = state.job, state.step
        if state.running:
            if not _has_ended(desk, key, state):
                break
            collected = True
        elif job is None or step in ("work", "review", "held"):
            break
        elif step == "recover" and state.applying:
            settle.carry_out(desk, job, state, state.applying, fresh)
        elif step in ("ignore", "cancel"):
            settle.dismiss(desk, job, state)
        elif node is None or not ((looked and not collected) or _is_as_seen(desk, job)):
            break
        elif not _is_ignored(desk, key, state):
            landing, fresh = Landing(desk, node, job, state), True
            if step == "apply":
                landing.land()
            elif step == "fail":
                landing.give_up(ask.held(desk, job, "failed", state.message))
            else:
                ask.hold(desk, landing.job, state.asks, state.message)
        moved = True
    if moved:
        desk.shelve()
    return moved
