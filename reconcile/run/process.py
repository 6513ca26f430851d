"""A run's process, as a tick sees it: one that it started, or one that a dead tick left."""

import contextlib
import fcntl
import marshal
import os
import signal
import subprocess
import sys
from pathlib import Path

from msgspec import Struct

from reconcile.run import wrapper
from reconcile.run.executors.base import Invocation

RUN_VARIABLE = "RECONCILE_RUN"


class Ending(Struct, frozen=True):
    """`how` is a word of the wrapper's, or `lost` if it left none."""

    code: int
    how: str


class Orders(Struct, frozen=True, kw_only=True):
    """What the wrapper needs besides the command line."""

    cwd: Path
    environment: dict[str, str]
    log: Path
    secrets: list[bytes]
    timeout: float
    stall: float


class Process:
    """The wrapper holds a lock on the status file for as long as it lives: pids can be reused."""

    def __init__(self, run: str, scratch: Path) -> None:
        self.run, self.scratch = run, scratch
        self._child: subprocess.Popen[bytes] | None = None

    def start(self, invocation: Invocation, orders: Orders) -> None:
        """Start the agent, with the file `prompt` of the scratch folder on its standard input."""
        status = os.open(self.scratch / "status", os.O_RDWR | os.O_CREAT, 0o600)
        try:
            os.write(status, b" " * wrapper.STATUS_SIZE)
            fcntl.flock(status, fcntl.LOCK_EX)
            self._child = child = subprocess.Popen(
                [sys.executable, "-I", "-S", wrapper.__file__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,  # never written: its end tells that the wrapper is gone
                stderr=subprocess.DEVNULL,
                cwd=orders.cwd,
                pass_fds=[status],
                start_new_session=True,
            )
            stall = orders.stall * invocation.streams
            limits = orders.timeout, stall, invocation.give_up, max(invocation.give_up_after, 1)
            places = str(self.scratch), str(orders.log)
            environment = orders.environment | invocation.env
            message = (invocation.argv, environment, *places, orders.secrets, limits, status)
            assert child.stdin
            with contextlib.suppress(BrokenPipeError), child.stdin:
                child.stdin.write(marshal.dumps(message))
        finally:
            os.close(status)

    def fileno(self) -> int | None:
        """What to select on to learn of its end; None if it is not our child."""
        return self._child.stdout.fileno() if self._child and self._child.stdout else None

    def is_alive(self) -> bool:
        """Whether the wrapper is still there."""
        try:
            with open(self.scratch / "status", "rb") as status:
                fcntl.flock(status, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except FileNotFoundError:  # the cache was emptied under it
            if self._child and self._child.poll() is None:
                self._child.terminate()
                return True
        if self._child and self._child.stdout:
            self._child.wait()
            self._child.stdout.close()
            self._child = None
        return False

    def _status(self) -> list[str]:
        try:
            return (self.scratch / "status").read_text().split()
        except (OSError, ValueError):
            return []

    def stop(self) -> None:
        """Ask the wrapper to end the agent."""
        if self.is_alive():
            pid = self._child.pid if self._child else int(next(iter(self._status()), 0))
            with contextlib.suppress(ProcessLookupError):
                if pid:
                    os.kill(pid, signal.SIGTERM)

    def ending(self) -> Ending:
        """How it ended. After any but a plain exit, what left its process group is ended too."""
        fields = self._status()
        ending = Ending(int(fields[2]), fields[3]) if len(fields) == 4 else Ending(0, "lost")
        if ending.how not in ("exited", "unstarted"):
            self._sweep()
        return ending

    def _sweep(self) -> None:
        import psutil

        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error, OSError):
                if process.environ().get(RUN_VARIABLE) == self.run and process.pid != os.getpid():
                    for member in (*process.children(recursive=True), process):
                        with contextlib.suppress(psutil.Error):
                            member.kill()

    def output(self, name: str) -> bytes:
        """What the agent printed on `stdout` or `stderr`."""
        try:
            return (self.scratch / name).read_bytes()
        except FileNotFoundError:
            return b""
