"""A run's process, as a tick sees it: one that it started, or one that a dead tick left.

The process is `wrapper.py`, with the agent as its child. All that is known of it is in its scratch
folder, so any tick can take it over.

A pid cannot tell whether it lives, because pids are reused. A lock can: the tick locks the status
file and hands it to the wrapper, and the system frees the lock when the wrapper ends, in whatever
way. Since the lock is taken before the start, a live run never looks dead.
"""

import contextlib
import marshal
import math
import os
import subprocess
import sys
from pathlib import Path
from typing import Literal, cast

from msgspec import Struct, to_builtins

from reconcile import system
from reconcile.run import wrapper
from reconcile.run.executors.base import PROMPT_FILE, Invocation

# Holds the run's id. All that the agent starts inherits it.
RUN_VARIABLE = "RECONCILE_RUN"
LINGER_SECONDS = 10.0  # how long a CLI may stay after it has printed its successful result

How = Literal[
    "exited",  # the agent ended by itself
    "strays",  # it did, but something that it started still held its output open
    "cut",  # it did, but printed so much that only the end was kept
    "unsaved",  # it did, but the disk had no room for what it printed
    "lingered",  # it had printed its successful result, and the wrapper ended it; the code is 0
    "stopped",  # the wrapper ended it, because a tick asked for that
    "timeout",  # the wrapper ended it for running too long
    "stalled",  # the wrapper ended it for printing nothing
    "gave_up",  # the wrapper ended it for retrying in vain
    "unstarted",  # its program could not be started
    "no_sandbox",  # its sandbox could not be set up, or could not start the program
    "lost",  # the wrapper left no word: it was killed, or the scratch folder is gone
]


class Ending(Struct, frozen=True):
    """How a run's process ended."""

    code: int  # the exit code, or minus the signal; for `unstarted`, the errno
    how: How


class Orders(Struct, frozen=True, kw_only=True):
    """What the wrapper needs besides the command line."""

    cwd: Path
    environment: dict[str, str]
    sandbox: tuple[str, ...] = ()  # the words that put the command line into one
    has_monitor: bool = False  # that sandbox is bubblewrap; see `sandbox/monitor.py`
    log: Path
    secrets: list[bytes]  # to keep out of the log
    timeout: float  # seconds in all
    stall: float  # seconds without output; 0 is no limit


class _Status(Struct, frozen=True):
    """What the wrapper has written down so far."""

    pid: int | None = None
    ending: Ending | None = None


class Process:
    """The wrapper of one run. Making this object starts nothing."""

    def __init__(self, run: str, scratch: Path) -> None:
        self.run = run
        self.scratch = scratch
        self._status_file = scratch / "status"
        self._child: subprocess.Popen[bytes] | None = None  # only in the tick that started it

    def start(self, invocation: Invocation, orders: Orders) -> None:
        """Start the agent. Its prompt is the file `prompt` of the scratch folder."""
        status = os.open(self._status_file, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            os.write(status, b" " * wrapper.STATUS_SIZE)
            system.hold_lock(status)
            self._child = subprocess.Popen(
                # -I and -S keep out the user's Python settings and packages, and save time.
                [sys.executable, "-I", "-S", wrapper.__file__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,  # never written: its end tells that the wrapper is gone
                stderr=subprocess.DEVNULL,
                cwd=orders.cwd,
                pass_fds=[status],
                start_new_session=True,  # so that what kills the tick's group spares the run
            )
            assert self._child.stdin
            # A wrapper that died at once has left no word, and its run will count as lost.
            with contextlib.suppress(BrokenPipeError), self._child.stdin as pipe:
                pipe.write(self._encode_orders(invocation, orders, status))
        finally:
            os.close(status)  # from here on, the wrapper alone holds the lock

    def _encode_orders(self, invocation: Invocation, orders: Orders, status: int) -> bytes:
        limits = {
            "timeout": orders.timeout,
            # Silence means nothing from a program that prints only at its end.
            "stall": orders.stall if invocation.streams else 0,
            "give_up": invocation.give_up,
            "give_up_after": max(invocation.give_up_after, 1),
            "linger": LINGER_SECONDS,
        }
        # A relative entry would lead into the workspace, which the agent writes.
        import_path = [folder for folder in sys.path if os.path.isabs(folder)]
        # An editable install may be found through a hook, which the wrapper's Python lacks.
        import_path.append(str(Path(wrapper.__file__).parents[2]))
        stdin = str(self.scratch / PROMPT_FILE) if invocation.prompt_on_stdin else os.devnull
        # marshal, because it is built into Python and so costs the wrapper no import.
        return marshal.dumps(
            {
                "argv": [*orders.sandbox, *invocation.argv],
                "has_monitor": orders.has_monitor,
                "env": orders.environment | invocation.env,
                "stdin": stdin,
                "scratch": str(self.scratch),
                "log": str(orders.log),
                "secrets": orders.secrets,
                "limits": limits,
                "status_descriptor": status,
                "closing": to_builtins(invocation.closing),
                "import_path": import_path,
            }
        )

    def fileno(self) -> int | None:
        """What to select on to learn of its end; None if it is not our child."""
        if self._child and self._child.stdout:
            return self._child.stdout.fileno()
        return None

    def check_alive(self) -> bool:
        """Whether the wrapper is still there.

        As `Popen.poll` does, this also tidies up after a child of ours: one that has ended is
        reaped, and one whose scratch folder is gone is asked to stop.
        """
        try:
            if system.is_locked(self._status_file):
                return True
        except FileNotFoundError:
            if self._child and self._child.poll() is None:
                # The cache was emptied under the run, so nothing that it does can be collected.
                system.ask_to_stop(self._child.pid)
                return True
        self._reap()
        return False

    def _reap(self) -> None:
        if self._child and self._child.stdout:
            self._child.wait()
            self._child.stdout.close()
            self._child = None

    def stop(self) -> None:
        """Ask the wrapper to end the agent."""
        if not self.check_alive():
            return  # its pid may be another process's by now
        pid = self._child.pid if self._child else self._read_status().pid
        if pid:
            system.ask_to_stop(pid)

    def ending(self) -> Ending:
        """How it ended. After any but a plain exit, this also kills what the agent left running."""
        ending = self._read_status().ending or Ending(code=0, how="lost")
        if ending.how not in ("exited", "unstarted"):
            self._kill_what_is_left()
        return ending

    def ended_at(self) -> float:
        """By the clock of file times. Infinity if the wrapper has left no word."""
        with contextlib.suppress(OSError):
            if self._read_status().ending:
                return self._status_file.stat().st_mtime
        return math.inf

    def _kill_what_is_left(self) -> None:
        """The wrapper reaches only the agent's process group, and a killed wrapper not even so."""
        from reconcile.system import family  # slow to import

        with contextlib.suppress(OSError):  # the wrapper may have taken no census
            census = (self.scratch / "family").read_text(errors="replace")
            family.kill(set(census.split()))
        # This finds a daemon that got away between two censuses, unless its environment is hidden.
        system.kill_all_with(RUN_VARIABLE, self.run)

    def _read_status(self) -> _Status:
        try:
            words = self._status_file.read_text().split()
        except (OSError, ValueError):
            return _Status()
        match words:
            case [pid, _time, code, how]:
                return _Status(int(pid), Ending(int(code), cast(How, how)))
            case [pid, _time]:
                return _Status(int(pid))
            case _:  # the wrapper has not got as far as its first line
                return _Status()

    def output(self, name: str) -> bytes:
        """What the agent printed on `stdout` or `stderr`."""
        try:
            return (self.scratch / name).read_bytes()
        except FileNotFoundError:
            return b""
