"""The interface of whatever carries out runs."""

from collections.abc import Collection
from pathlib import Path
from typing import Protocol

from reconcile.changes.workspaces.base import Workspace
from reconcile.config.types import Executor, Node
from reconcile.run.receipt import Assumptions
from reconcile.run.spec import Conclusion, RunResult, RunSpec


class ExecutorUnusable(Exception):
    """No run of the executor can start, whatever the job. The message has the remedy."""


class Runner(Protocol):
    """Carries out runs, each known by its id. The methods are in the order of their use.

    Starting takes two calls, so that the caller can record the run between them: after all that may
    fail, and before anything is spent. A run may outlive the tick that started it, so its result
    must be there for the runner of a later tick too.
    """

    def choose_workspace(
        self, node: Node, executor: Executor, *, can_overlay: bool = False
    ) -> Workspace:
        """A workspace that no uncollected run is using."""

    def outputs_in_use(self, runs: Collection[str]) -> set[str]:
        """The output names that these runs were given."""

    def prepare(self, spec: RunSpec) -> None:
        """Do all but start it. Raises ExecutorUnusable, FatalError or OSError."""

    def refuse(self, run: str, conclusion: Conclusion) -> None:
        """In place of `prepare`: the run ends at once, with this result."""

    def start(self, run: str, transcript: Path) -> None:
        """Start a prepared run. What it prints is appended to the file `transcript`."""

    def take_over(self, run: str, assumed: Assumptions) -> None:
        """Look after a run that a dead tick started. `assumed` is for what it did not store."""

    def check_alive(self, run: str) -> bool:
        """Returns whether it is still going, and tidies up after a process that is not."""

    def descriptors(self) -> list[int]:
        """Pipes of which one becomes readable when a run ends, as far as there are such."""

    def stop(self, run: str) -> None:
        """Ask it to end soon."""

    def result(self, run: str, ignored_properties: frozenset[str]) -> RunResult:
        """What an ended run has left. Asking again, also after a crash, gives the same."""

    def discard(self, run: str) -> None:
        """Forget a run, once its result is safe or if it was never recorded."""

    def discard_all_but(self, runs: Collection[str]) -> None:
        """Forget what a dead tick has left of other runs than these."""

    def tidy(self) -> None:
        """Remove what is kept of workspaces, as far as no run needs it or is likely to."""
