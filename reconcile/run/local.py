"""The runner that starts each run as a process on this machine.

Each run has a folder in the cache. It holds the prompt, the receipt and all that the wrapper
writes, and is kept until the run's end is recorded. That is how a later tick can collect the run.
"""

import contextlib
import logging
from collections.abc import Collection
from pathlib import Path

from msgspec import structs

from reconcile.changes import workspaces
from reconcile.changes.workspaces import homes, leftovers
from reconcile.changes.workspaces.base import Baseline, Workspace
from reconcile.config.types import SCRIPT, Executor, Node
from reconcile.model.secrets import spellings
from reconcile.run import launching, logins, outcome, printed, receipt, replies, state_file
from reconcile.run.executors import driver, sessions
from reconcile.run.executors.base import Output, Report
from reconcile.run.folders import run_folders
from reconcile.run.process import Ending, Orders, Process
from reconcile.run.receipt import Assumptions, Receipt, Refusal
from reconcile.run.sandbox import planted, vault_parts
from reconcile.run.spec import Conclusion, RunResult, RunSpec
from reconcile.vault.encoding import plain
from reconcile.vault.files import Vault, is_disk_failure

logger = logging.getLogger(__name__)


class LocalRunner:
    """See `Runner` for what each public method is for."""

    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._folders = run_folders(vault)
        self._prepared: dict[str, launching.Prepared] = {}
        self._processes: dict[str, Process] = {}
        self._assumed: dict[str, Assumptions] = {}  # of the runs that were taken over

    def choose_workspace(
        self, node: Node, executor: Executor, *, can_overlay: bool = False
    ) -> Workspace:
        in_use = self._workspaces_in_use()
        return workspaces.choose(self._vault, node, executor, in_use, can_overlay=can_overlay)

    def _workspaces_in_use(self) -> list[Baseline]:
        uncollected = self._receipts([folder.name for folder in self._folders.glob("*")])
        return [stored.workspace for stored in uncollected]

    def outputs_in_use(self, runs: Collection[str]) -> set[str]:
        return {stored.output for stored in self._receipts(runs)}

    def _receipts(self, runs: Collection[str]) -> list[Receipt]:
        found = [receipt.load(self._folders / run) for run in runs]
        return [stored for stored in found if isinstance(stored, Receipt)]

    def _make_folder(self, run: str) -> Path:
        folder = self._folders / run
        folder.mkdir(parents=True, exist_ok=True)
        self._processes[run] = Process(run, folder)
        return folder

    # Starting.

    def prepare(self, spec: RunSpec) -> None:
        folder = self._make_folder(spec.run)
        prepared = launching.prepare(self._vault, spec, folder)
        stored = Receipt(
            executor_kind=spec.executor.kind,
            terms=spec.terms,
            workspace=spec.workspace,
            output=spec.output,
            status_path=spec.status_path,
            reply=spec.reply,
            watched=prepared.enclosure.watched,
            mount_points=prepared.enclosure.mount_points,
        )
        receipt.save(folder, stored)
        self._prepared[spec.run] = prepared

    def refuse(self, run: str, conclusion: Conclusion) -> None:
        receipt.save(self._make_folder(run), Refusal(conclusion))

    def start(self, run: str, transcript: Path) -> None:
        prepared = self._prepared.pop(run)
        spec = prepared.spec
        orders = Orders(
            cwd=Path(spec.working_folder),
            environment=prepared.environment,
            sandbox=prepared.enclosure.prefix,
            has_monitor=spec.confinement.tool == "bubblewrap",
            log=transcript,
            secrets=spellings(spec.secrets),
            timeout=spec.terms.timeout_minutes * 60,
            stall=spec.terms.stall_minutes * 60,
        )
        # Only the program is logged: its arguments may hold keys from a CLI's own settings.
        logger.debug("starting run %s: %s in %s", run, prepared.invocation.argv[0], orders.cwd)
        self._processes[run].start(prepared.invocation, orders)

    def take_over(self, run: str, assumed: Assumptions) -> None:
        self._processes[run] = Process(run, self._folders / run)
        self._assumed[run] = assumed

    # While it runs.

    def check_alive(self, run: str) -> bool:
        return self._processes[run].check_alive()

    def descriptors(self) -> list[int]:
        descriptors = [process.fileno() for process in self._processes.values()]
        return [descriptor for descriptor in descriptors if descriptor is not None]

    def stop(self, run: str) -> None:
        self._processes[run].stop()

    # Collecting.

    def result(self, run: str, ignored_properties: frozenset[str]) -> RunResult:
        process = self._processes[run]
        stored = receipt.load(self._folders / run, self._assumed.get(run))
        if isinstance(stored, Refusal):
            return RunResult(failure=stored.conclusion)
        # This also kills what the run has left behind, so it comes before the test for the receipt.
        ending = process.ending()
        logger.debug("run %s has ended: %s, code %d", run, ending.how, ending.code)
        if stored is None:
            return RunResult(failure=outcome.LOST)

        added_settings = planted.set_aside(stored.watched, run, process.ended_at())
        result = self._read_result(process, stored, ending, ignored_properties)
        changes = structs.replace(result.changes, planted=added_settings)
        return structs.replace(result, changes=changes)

    def _read_result(
        self, process: Process, stored: Receipt, ending: Ending, ignored_properties: frozenset[str]
    ) -> RunResult:
        report = Report()
        try:
            report = _read_report(process, stored, ending)
            return self._with_changes(process, stored, ending, report, ignored_properties)
        except OSError as error:
            if is_disk_failure(error):
                raise
            # The report is kept, so that what the run has cost still counts.
            return RunResult(failure=outcome.unreadable(error), report=report)

    def _with_changes(
        self,
        process: Process,
        stored: Receipt,
        ending: Ending,
        report: Report,
        ignored_properties: frozenset[str],
    ) -> RunResult:
        terms = stored.terms
        failure = outcome.of_process(terms, stored.executor_kind, ending, report)
        workspace = workspaces.reopen(self._vault, stored.workspace)
        vault_parts.clear_mount_points(workspace, stored.mount_points)

        state = None
        try:
            state = state_file.take_back(process.scratch)
        except state_file.TooLarge:
            failure = failure or outcome.STATE_TOO_LARGE

        printed_output = False
        if failure is None:
            printed_output = printed.save(workspace, stored, process, report.message)

        # The changes of a failed run are collected too, so that `show` has them.
        collected = workspace.changes(ignored_properties)
        if collected is None:
            return RunResult(failure=outcome.LOST, report=report)
        changes, blobs = collected
        failure = failure or printed.fault_of_reply(stored, report.message, changes)
        return RunResult(
            failure=failure,
            report=report,
            changes=changes,
            blobs=blobs,
            status_path=stored.status_path,
            status_data=_read_or_nothing(workspace, stored.status_path),
            printed_output=printed_output,
            state=state,
        )

    def discard(self, run: str) -> None:
        self._prepared.pop(run, None)
        self._processes.pop(run, None)
        self._assumed.pop(run, None)
        logins.take_back(self._folders / run)
        sessions.remove_empty_folders(self._folders / run)
        with contextlib.suppress(OSError):  # the next tick tries again
            leftovers.remove(self._folders / run)

    def discard_all_but(self, runs: Collection[str]) -> None:
        for folder in self._folders.glob("*"):
            if folder.name not in runs:
                self.discard(folder.name)

    def tidy(self) -> None:
        homes.tidy(self._vault, self._workspaces_in_use())


def _read_report(process: Process, stored: Receipt, ending: Ending) -> Report:
    if ending.how == "no_sandbox":
        return Report(error=plain(process.output("stderr")))  # that is the sandbox's own
    output = Output(
        code=ending.code,
        stdout=plain(process.output("stdout")),
        stderr=plain(process.output("stderr")),
        scratch=process.scratch,
        gave_up=ending.how == "gave_up",
        trouble_exit_codes=stored.terms.trouble_exit_codes,
    )
    report = driver(stored.executor_kind).read(output)
    if not stored.terms.only_replies or not report.message:
        return report
    # A command's driver trims the indent of the first line.
    reply = output.stdout if stored.executor_kind == SCRIPT else report.message
    return structs.replace(report, message=replies.cleaned(reply, stored.reply.slot))


def _read_or_nothing(workspace: Workspace, path: str) -> bytes:
    """An agent that has spoiled its status file has simply reported nothing."""
    try:
        return workspace.read(path) or b""
    except OSError:
        return b""
