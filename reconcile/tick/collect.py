"""The end of a run: store its changes, judge it, and record that."""

import contextlib
import shutil

from reconcile.changes import guards
from reconcile.changes.store import PROPOSED, ChangesLost
from reconcile.changes.workspaces import in_place
from reconcile.changes.workspaces.copy import Workspace
from reconcile.model.changes import ChangeSet
from reconcile.model.records import Finished
from reconcile.model.secrets import hide
from reconcile.model.text import as_text, lookup, one_line
from reconcile.plan.job_state import JobState
from reconcile.run import outcome, transcript
from reconcile.run.executors import driver
from reconcile.run.executors.base import Output, Report
from reconcile.tasks.read import status_of
from reconcile.tasks.write import Update
from reconcile.tick import notes
from reconcile.tick.desk import ActiveRun, Desk
from reconcile.tick.start import Prepared, prepared_in
from reconcile.tick.traces import made_in_place, traces
from reconcile.vault.encoding import plain, printable
from reconcile.vault.files import is_disk_failure, read_if_there, replace
from reconcile.vault.note import read_note

LONGEST_MESSAGE = 6000
_LOST: outcome.Result = ("interrupted", "it was cut short: its process is gone")


class _Collector:
    def __init__(self, desk: Desk, flight: ActiveRun, state: JobState, prepared: Prepared) -> None:
        self.desk, self.flight, self.state, self.prepared = desk, flight, state, prepared
        self.started, self.node = flight.started, flight.node
        number = prepared.workspace
        self.workspace = None if number is None else Workspace(desk.vault, number)
        self.report, self.changes = Report(), ChangeSet()

    def judge(self) -> outcome.Result:
        process, prepared = self.flight.process, self.prepared
        if prepared.refusal:
            return prepared.refusal
        ending, stdout = process.ending(), process.output("stdout")
        output = Output(
            code=ending.code,
            stdout=plain(stdout),
            stderr=plain(process.output("stderr")),
            scratch=process.scratch,
            gave_up=ending.how == "gave_up",
        )
        self.report = driver(prepared.kind).read(output)
        failure = outcome.of_process(self.node, prepared.kind, ending, self.report, prepared.prints)
        if not failure and self.started.role == "work" and self.prepared.prints:
            self._save_output(
                stdout if prepared.kind == "command" else self.report.message.encode()
            )
        if not self._store():
            return _LOST
        if failure or self.started.role == "review":
            return failure or outcome.of_review(self.report)
        return self._own_word() or self._success()

    def _save_output(self, data: bytes) -> None:
        path = self.prepared.output
        if data.strip() and path and self.workspace:
            self.workspace.put(path, data)
        elif data.strip() and path:
            replace(self.desk.vault.locate(path), data)

    def _store(self) -> bool:
        """Keep the change set, also of a failed run, for `show`. False if it cannot be had."""
        desk, prepared, job = self.desk, self.prepared, self.started.job
        blobs: dict[str, bytes] = {}
        if self.workspace is None:
            looks = prepared.look, in_place.look(desk.vault, prepared.folder, prepared.files)
            self.changes = in_place.compare(
                desk.vault, looks, {job.path: job.digest}, desk.config.ignored_properties
            )
        elif found := self.workspace.diff(prepared.inherited):
            self.changes = guards.sift(desk.config, self.node, desk.vault, found[0], prepared.task)
            blobs = found[1]
        else:
            return False
        for before in prepared.inherited.values():
            with contextlib.suppress(ChangesLost):  # that of an attachment is not kept
                blobs[before] = desk.store.blob(self.state.staged, before) or b""
        blobs.pop("", None)
        if self.changes.changes:
            desk.store.save(self.started.run, PROPOSED, self.changes, blobs)
        return True

    def _own_word(self) -> outcome.Result | None:
        """Only the status and the message are taken from the agent's copy of its task note."""
        path = self.prepared.task
        location = self.workspace.root / path if self.workspace else self.desk.vault.locate(path)
        try:
            note = read_note(path, read_if_there(location) or b"")
        except OSError:
            return None
        message = as_text(lookup(note.properties, "message") or lookup(note.properties, "error"))
        return outcome.of_status(status_of(note), message, self.report)

    def _success(self) -> outcome.Result:
        job, changes, said = self.started.job, self.changes, self.report.message
        lacks = guards.shortfall(self.node, changes, job.path if job.event != "deleted" else "")
        if self.report.refused and not changes.changes and (lacks or not self.node.workdir):
            return outcome.of_refusal(self.report)
        if not lacks:
            return "ok", "" if self.prepared.prints else said
        if job.path or job.inputs:
            dropped = f" ({changes.dropped[0]})" if changes.dropped else ""
            return "failed", f"it exited 0, but {lacks}{dropped}" + f". It said: {said}" * bool(
                said
            )
        return ("ok", said) if changes.changes else ("ignored", said or lacks)


def collect(desk: Desk, flight: ActiveRun) -> None:
    """Record a run whose process has ended. Doing so again after a crash gives the same."""
    started, secrets = flight.started, desk.config.secrets
    state, prepared = desk.state(started.key), prepared_in(flight.process.scratch)
    (result, message), report, changes = _LOST, Report(), ChangeSet()
    if prepared is None:
        flight.process.ending()
    else:
        collector = _Collector(desk, flight, state, prepared)
        try:
            result, message = collector.judge()
        except OSError as error:
            if is_disk_failure(error):
                raise
            result, message = "failed", f"its result cannot be read: {error}"
        report, changes = collector.report, collector.changes
    if state.step == "cancel":
        result, message = "ignored", "it was cancelled"
    message = hide(printable(message), secrets).strip()
    if len(message) > (limit := 500 if result == "ok" else LONGEST_MESSAGE):
        message = f"{message[: limit // 2]} ... {message[-limit // 2 :]}"
    finished = Finished(
        desk.clock.now(),
        *started.key,
        started.run,
        result,
        message,
        report.cost,
        report.tokens,
        bool(changes.changes),
    )
    dropped = [f"Dropped {hide(line, secrets)}." for line in changes.dropped]
    if started.log:
        transcript.end(desk.vault.locate(started.log), result, [one_line(message, 1000), *dropped])
    after = desk.state(started.key, finished)
    status = _note(desk, after, finished, dropped)
    left = made_in_place(desk, started, changes) if changes.in_place and result != "ok" else ()
    desk.manifest.append(*traces(desk, started.job, started.run, left, failed=True), finished)
    del desk.flights[started.key]
    shutil.rmtree(flight.process.scratch, ignore_errors=True)
    if status:
        desk.report(after, status, message)


def _note(desk: Desk, state: JobState, finished: Finished, dropped: list[str]) -> str:
    """Update the task note. Returns the status, unless the job's next step will give it one."""
    reviewed = state.last is not None and state.last.role == "review"
    waits = state.step in ("work", "review")
    status = "UNDER_REVIEW" if reviewed else "IN_PROGRESS"
    change = Update(log=" ".join(dropped[:20]))
    if finished.outcome in ("interrupted", "trouble", "failed"):
        failed = finished.outcome == "failed"
        if waits:
            status = "PROCESSED" if reviewed else "FAILED" if failed else "QUEUED"
            then = "It will be tried again." if failed else "The job stays owed."
            change.log = f"Run {finished.run}: {finished.message.rstrip('.')}. {then} {change.log}"
            change.properties["error"] = finished.message
    elif reviewed:
        change.evaluation = f"Run {finished.run}: {finished.message}"
    elif waits:
        status, change.log = "PROCESSED", f"Run {finished.run} awaits review. {change.log}"
    if waits or change.log or change.evaluation:
        notes.update(desk, notes.path_of(desk, state), state, status, change)
    if waits and reviewed:
        return "FAILED" if finished.outcome == "failed" else "PROCESSED"
    return status if waits else ""
