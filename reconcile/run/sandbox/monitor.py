"""How the wrapper signals an agent that runs in bubblewrap.

The wrapper's child is then only bwrap's monitor. The agent and all that it starts are below a
first process inside the sandbox, whose end is the end of them all. The monitor exits when the agent
does, and takes that first process along.

So a SIGTERM to the monitor would kill the agent with no grace. And where the agent is a launcher
that dies of the signal at once, its child would have none either. For the time of the grace the
monitor is therefore stopped, and the signal goes to the groups inside.

The wrapper loads this module, so it imports only what is quick.
"""

import os
import select
import signal

_READ_SIZE = 4096
_START_SECONDS = 1.0  # for bwrap to name its child
_END_SECONDS = 2.0  # for the kernel to kill all inside


class Monitor:
    """Made before bwrap starts, which tells of its child and the agent's exit in lines of JSON."""

    def __init__(self) -> None:
        self._reading_end, self._writing_end = os.pipe()
        os.set_inheritable(self._writing_end, True)
        self._pid = 0
        self._inner_pid = 0
        self._told = b""
        self._is_stopped = False

    def command(self, argv: list[str]) -> list[str]:
        """bwrap's command line, with the option that makes it tell."""
        program, *arguments = argv
        return [program, "--json-status-fd", str(self._writing_end), *arguments]

    def note_start(self, pid: int) -> None:
        """bwrap has been started."""
        self._pid = pid
        os.close(self._writing_end)
        self._listen(_START_SECONDS)

    def ask_to_end(self) -> None:
        """Send SIGTERM to the agent and its children."""
        self._listen(0)
        groups = self._groups()
        if not groups:
            os.kill(self._pid, signal.SIGKILL)  # the agent has yet to start, or has just ended
            return
        os.kill(self._pid, signal.SIGSTOP)
        self._is_stopped = True
        for group in groups:
            try:
                os.killpg(group, signal.SIGTERM)
            except OSError:
                continue  # all of it have ended meanwhile

    def _groups(self) -> set[int]:
        """Those of the first process's children. An agent may make its own, as `timeout` does."""
        groups: set[int] = set()
        if not self._inner_pid:
            return groups  # or the machine's own first processes would pass for its children
        for name in filter(str.isdecimal, os.listdir("/proc")):
            match _status_of(int(name)):
                case [_state, parent, group, *_] if int(parent) == self._inner_pid:
                    groups.add(int(group))
        return groups

    def go_on_if_empty(self) -> None:
        """Let the monitor report the agent's end, once all inside have used their grace."""
        if self._is_stopped and self._is_empty():
            self._is_stopped = False
            os.kill(self._pid, signal.SIGCONT)

    def wait_until_empty(self) -> None:
        """For when the monitor has ended. Nothing must write while the changes are read."""
        pause = 0.001
        waited = 0.0
        while not self._is_empty() and waited < _END_SECONDS:
            select.select([], [], [], pause)
            waited += pause
            pause *= 2

    def has_started_agent(self) -> bool:
        """For when the monitor has ended. Its own failure is exit code 1, as an agent's may be."""
        while self._listen(0):
            pass
        return b'"exit-code"' in self._told

    def _is_empty(self) -> bool:
        """The first process becomes a zombie only when all the others are gone."""
        status = _status_of(self._inner_pid)
        return not status or status[0] in (b"Z", b"X")

    def _listen(self, seconds: float) -> bool:
        """Returns whether bwrap has told anything more."""
        readable, _, _ = select.select([self._reading_end], [], [], seconds)
        data = os.read(self._reading_end, _READ_SIZE) if readable else b""
        self._told += data
        # As in `{ "child-pid": 1234, ...`. To import json would take longer than the start.
        words = self._told.replace(b",", b" ").split()
        if b'"child-pid":' in words[:-1]:
            self._inner_pid = int(words[words.index(b'"child-pid":') + 1])
        return bool(data)


def _status_of(pid: int) -> list[bytes]:
    """A process's state, parent, group and more. Nothing if it is gone."""
    try:
        with open(f"/proc/{pid}/stat", "rb") as file:
            _, _, after_name = file.read().rpartition(b") ")
    except OSError:
        return []
    return after_name.split()
