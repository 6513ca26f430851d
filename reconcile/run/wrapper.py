"""The small process between a tick and an agent.

A tick can be killed at any moment, and a run that is paid for should not be lost with it. So the
agent is a child of this wrapper, which outlives the tick. It keeps the time limits, streams the
output to the log, and writes down how the agent ended. `process.py` is the tick's side.

All that a later tick needs is in the run's scratch folder:

    prompt           what the agent is told, mostly on its standard input
    stdout, stderr   what the agent printed
    status           `PID TIME` while it runs, and `PID TIME CODE HOW` afterwards
    family           the processes that were seen to be the run's, one a line

The status file is a stored format, since a run may be in flight during an upgrade. `Ending` in
`process.py` explains the words for HOW.

This file is run as a script, once for each run, with `python -I -S`. To start fast it imports
nothing of reconcile's, and of the standard library only what costs next to nothing: not `typing`,
`contextlib` or `subprocess`. `Census` loads more once the agent is under way, and a CLI's run also
needs `closing.py`, and a sandboxed one `sandbox/monitor.py`. The orders come on standard input,
where `ps` does not show the secrets among them.
"""

import marshal
import os
import select
import signal
import sys
import time

TYPE_CHECKING = False  # as that of `typing`
if TYPE_CHECKING:
    from reconcile.run.closing import Watch
    from reconcile.run.sandbox.monitor import Monitor

STATUS_SIZE = 256  # the tick fills the file with spaces, so that a full disk cannot lose a status

GRACE_SECONDS = 3.0  # between asking the agent to end and killing it
DRAIN_SECONDS = 1.0  # how long its children may keep its outputs open after it has ended
POLL_SECONDS = 0.1
FIRST_CENSUS_SECONDS = 1.0  # a quick script is spared the cost
CENSUS_SECONDS = 5.0

READ_SIZE = 2**16
STREAM_LIMIT = 32 * 2**20
KEPT_AT_LIMIT = STREAM_LIMIT // 8
LOG_LIMIT = 20 * 2**20
LOG_RESERVE = 4096  # room for the result, which the tick appends
LONGEST_LINE = 2**20

HIDDEN = b"[secret]"
LOG_CUT = b"\n[cut at the limit of 20 MB]\n"


class Log:
    """The run's log in the vault. Losing it must not cost the run, so no error gets out."""

    def __init__(self, path: str, secrets: list[bytes]) -> None:
        self._secrets = secrets
        self.longest_secret = max(map(len, secrets), default=0)
        try:
            self._descriptor = os.open(path, os.O_WRONLY | os.O_APPEND)
            self._room = LOG_LIMIT - LOG_RESERVE - os.fstat(self._descriptor).st_size
        except OSError:
            self._room = 0

    def without_secrets(self, data: bytes) -> bytes:
        for secret in self._secrets:
            data = data.replace(secret, HIDDEN)
        return data

    def write(self, data: bytes) -> None:
        if self._room <= 0:
            return
        if len(data) >= self._room:
            data = data[: self._room] + LOG_CUT
        try:
            os.write(self._descriptor, data)
            self._room -= len(data)
        except OSError:
            self._room = 0


class Stream:
    """One of the agent's outputs: saved as it is for the executor, and line by line in the log."""

    def __init__(self, path: str, log: Log) -> None:
        self._file = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        self._size = 0
        self._log = log
        self._unfinished_line = b""
        self.reading_end, self.writing_end = os.pipe()
        self.loss = ""  # `cut` or `unsaved`, once the file lacks some of the output
        self.is_sealed = False  # what still comes goes only to the log

    def take(self, data: bytes) -> list[bytes]:
        """Store a piece, or the empty one that ends the stream. Returns the lines it completes."""
        if not self.is_sealed:
            self._save(data)

        # A secret may come in two pieces, so the log gets only whole lines.
        pending = self._log.without_secrets(self._unfinished_line + data)
        end = pending.rfind(b"\n") + 1 if data else len(pending)
        if len(pending) - end > LONGEST_LINE:
            # This line may never end. Hold back only what could be the start of a secret.
            end = len(pending) - self._log.longest_secret
        finished = pending[:end]
        self._unfinished_line = pending[end:]
        self._log.write(finished)
        return finished.splitlines()

    def _save(self, data: bytes) -> None:
        try:
            if self._size + len(data) > STREAM_LIMIT:
                self._keep_only_the_end()
            written = os.pwrite(self._file, data, self._size)
        except OSError:
            self.loss = "unsaved"
            return
        if written < len(data):  # the disk filled up half way
            self.loss = "unsaved"
            return
        self._size += written

    def _keep_only_the_end(self) -> None:
        """The end matters most: that is where a CLI prints its result."""
        kept = os.pread(self._file, KEPT_AT_LIMIT, self._size - KEPT_AT_LIMIT)
        os.ftruncate(self._file, 0)
        self._size = os.pwrite(self._file, kept, 0)
        self.loss = "cut"


class Agent:
    """The agent, and whatever it starts. They share a process group, and get signals together.

    Signalling only the first process is not enough: some CLIs are a launcher and its child.
    """

    def __init__(
        self,
        argv: list[str],
        env: dict[str, str],
        *,
        stdin: str,
        stdout: Stream,
        stderr: Stream,
        monitor: "Monitor | None",
    ) -> None:
        self.exit_code: int | None = None
        self._monitor = monitor
        if monitor:
            argv = monitor.command(argv)
        self._pid = os.posix_spawn(
            argv[0],
            argv,
            env,
            file_actions=[
                (os.POSIX_SPAWN_DUP2, os.open(stdin, os.O_RDONLY), 0),
                (os.POSIX_SPAWN_DUP2, stdout.writing_end, 1),
                (os.POSIX_SPAWN_DUP2, stderr.writing_end, 2),
            ],
            setpgroup=0,
            # An ignored signal is inherited. Python ignores the first two, and a shell or nohup
            # may have left the others so.
            setsigdef=(signal.SIGPIPE, signal.SIGXFSZ, signal.SIGINT, signal.SIGHUP),
        )
        # A pipe ends only when all of its writing ends are closed.
        os.close(stdout.writing_end)
        os.close(stderr.writing_end)
        if monitor:
            monitor.note_start(self._pid)

    def ask_to_end(self) -> None:
        if self._monitor:
            self._monitor.ask_to_end()
        else:
            self.send(signal.SIGTERM)

    def send(self, signal_number: int) -> None:
        try:  # noqa: SIM105 (contextlib takes longer to import than this whole file)
            os.killpg(self._pid, signal_number)
        except OSError:  # all of the group have ended
            pass

    def poll(self) -> int | None:
        """Collect the exit code, if the first process has ended by now."""
        if self.exit_code is None:
            if self._monitor:
                self._monitor.go_on_if_empty()
            ended_pid, wait_status = os.waitpid(self._pid, os.WNOHANG)
            if ended_pid:
                self.exit_code = os.waitstatus_to_exitcode(wait_status)
        return self.exit_code


class Limits:
    """When an agent has to be ended. Times are in seconds, and a `stall` of 0 is no limit."""

    def __init__(
        self,
        watch: "Watch | None",
        *,
        timeout: float,
        stall: float,
        linger: float,
        give_up: str,
        give_up_after: int,
    ) -> None:
        self._watch = watch
        self._linger = linger
        self._timeout = timeout
        self._stall = stall
        self._matches_left = give_up_after
        self._give_up = None
        if give_up:
            import re  # only some executors need it

            self._give_up = re.compile(give_up)
        self._started_at = time.monotonic()
        self._last_output_at = self._started_at

    def note_output(self, lines: list[bytes], *, is_stdout: bool) -> None:
        """The agent has printed something, which completed these lines."""
        self._last_output_at = time.monotonic()
        if self._watch and is_stdout:
            self._watch.note(lines)
        if self._give_up is None:
            return
        for line in lines:
            if self._give_up.search(line.decode(errors="replace")):
                self._matches_left -= 1

    def exceeded(self) -> str:
        """The word for the limit that the agent has passed, or the empty one."""
        now = time.monotonic()
        if now - self._started_at > self._timeout:
            return "timeout"
        if self._stall > 0 and now - self._last_output_at > self._stall:
            return "stalled"
        if self._matches_left <= 0:
            return "gave_up"
        if self._watch and self._watch.has_lingered_for(self._linger):
            return "lingered"
        return ""

    @property
    def has_succeeded(self) -> bool:
        """Whether the agent has printed its successful result, and has not gone on since."""
        return self._watch is not None and self._watch.has_succeeded


class Census:
    """Writes down the run's processes, so that a tick can kill those that our signals miss.

    It is taken from time to time, since we may be killed ourselves. `system/family.py` explains it.
    """

    def __init__(self, path: str) -> None:
        self._path = path
        self._names: set[str] = set()
        self._due_at = time.monotonic() + FIRST_CENSUS_SECONDS

    def take_if_due(self) -> None:
        if time.monotonic() > self._due_at:
            self.take()

    def take(self) -> None:
        self._due_at = time.monotonic() + CENSUS_SECONDS
        try:
            from reconcile.system.family import own_family

            newcomers = own_family(self._names) - self._names
            with open(self._path, "a") as file:
                file.writelines(f"{name}\n" for name in newcomers)
        except Exception:
            # A full disk, or an upgrade that has taken our modules away, must not cost the run.
            return
        self._names |= newcomers


class Supervisor:
    """Stays with an agent to its end, and reads its output all the while."""

    def __init__(
        self, agent: Agent, streams: list[Stream], limits: Limits, census: Census, signals: int
    ) -> None:
        self._agent = agent
        self._stdout = streams[0]
        self._open_streams = {stream.reading_end: stream for stream in streams}
        self._limits = limits
        self._census = census
        self._signals = signals
        self._asked_to_stop = False

    def run(self) -> str:
        """Returns the word for why we stepped in, or the empty one if we did not have to."""
        # The exit code would not tell: some CLIs exit with 0 when they are told to end.
        reason = self._wait_for_exit_or_limit()
        if reason and self._limits.has_succeeded:
            reason = "lingered"  # whichever limit it was, the work is done
            self._stdout.is_sealed = True  # it may answer our signal with an error
        if reason:
            self._census.take()  # while the agent's children still have their parent
            self._end_agent()
        self._end_its_children()

        if not reason and self._open_streams:
            self._census.take()
            return "strays"
        return reason

    def _wait_for_exit_or_limit(self) -> str:
        while True:
            self._read_for_a_moment()
            if self._agent.poll() is not None:
                return ""
            if self._asked_to_stop:
                return "stopped"
            if limit := self._limits.exceeded():
                return limit
            self._census.take_if_due()

    def _end_agent(self) -> None:
        self._agent.ask_to_end()
        kill_at = time.monotonic() + GRACE_SECONDS
        while self._agent.poll() is None:
            if time.monotonic() > kill_at:
                self._agent.send(signal.SIGKILL)
            self._read_for_a_moment()

    def _end_its_children(self) -> None:
        self._agent.send(signal.SIGTERM)
        # A child that has left the group gets no signal, and could hold a pipe open for ever.
        leave_at = time.monotonic() + DRAIN_SECONDS
        while self._open_streams and time.monotonic() < leave_at:
            self._read_for_a_moment()
        self._agent.send(signal.SIGKILL)
        for stream in self._open_streams.values():
            stream.take(b"")

    def _read_for_a_moment(self) -> None:
        """Wait briefly for output or a signal, and take in what has come."""
        readable, _, _ = select.select([self._signals, *self._open_streams], [], [], POLL_SECONDS)
        for descriptor in readable:
            data = os.read(descriptor, READ_SIZE)
            if descriptor == self._signals:
                if signal.SIGTERM in data:
                    self._asked_to_stop = True
                continue
            stream = self._open_streams[descriptor]
            lines = stream.take(data)
            self._limits.note_output(lines, is_stdout=stream is self._stdout)
            if not data:
                del self._open_streams[descriptor]


def pipe_signals() -> int:
    """Return a pipe that gets a signal's number when we are asked to stop or the agent ends."""
    reading_end, writing_end = os.pipe()
    os.set_blocking(writing_end, False)
    signal.set_wakeup_fd(writing_end)
    for signal_number in (signal.SIGTERM, signal.SIGCHLD):
        # Python writes to the pipe only for a signal that has a handler.
        signal.signal(signal_number, lambda *_: None)
    return reading_end


def write_status(descriptor: int, ending: str = "") -> None:
    """Overwrite the status file in place. `ending` is `CODE HOW`."""
    line = f"{os.getpid()} {int(time.time())} {ending}"
    os.pwrite(descriptor, line.encode().ljust(STATUS_SIZE), 0)


def main() -> None:
    """Carry out the orders that `Process.start` sends."""
    signals = pipe_signals()
    orders = marshal.loads(sys.stdin.buffer.read())
    sys.path += orders["import_path"]

    # The lock on this file says that we live. An agent's child must not keep it after us.
    status = orders["status_descriptor"]
    os.set_inheritable(status, False)
    write_status(status)

    scratch = orders["scratch"]
    log = Log(orders["log"], orders["secrets"])
    stdout = Stream(os.path.join(scratch, "stdout"), log)
    stderr = Stream(os.path.join(scratch, "stderr"), log)
    stdin = orders["stdin"]

    watch = None
    if orders["closing"]:
        from reconcile.run.closing import Watch

        watch = Watch(**orders["closing"])
    monitor = None
    if orders["has_monitor"]:
        from reconcile.run.sandbox.monitor import Monitor

        monitor = Monitor()

    try:
        agent = Agent(
            orders["argv"],
            orders["env"],
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            monitor=monitor,
        )
    except OSError as error:
        write_status(status, f"{error.errno} unstarted")
        return

    limits = Limits(watch, **orders["limits"])
    census = Census(os.path.join(scratch, "family"))
    reason = Supervisor(agent, [stdout, stderr], limits, census, signals).run()
    if monitor:
        monitor.wait_until_empty()
        # A monitor that was killed has told nothing, whatever its agent has done.
        if not reason and agent.exit_code == 1 and not monitor.has_started_agent():
            reason = "no_sandbox"
    if reason == "lingered":
        # Its exit code tells only of our signal.
        write_status(status, f"0 {stdout.loss or reason}")
    else:
        how = reason or stdout.loss or "exited"
        write_status(status, f"{agent.exit_code} {how}")


if __name__ == "__main__":
    main()
