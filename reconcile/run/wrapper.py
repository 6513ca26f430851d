"""The small process between a tick and an agent. It outlives a tick that is killed.

It keeps the time limits, streams output to the log, and writes down how the agent ended. It is run
as a script with `python -I -S`, gets its orders on standard input, and imports little.
"""

import marshal
import os
import select
import signal
import sys
import time

GRACE = 3.0
KEPT = 32 * 2**20  # of each stream
LOG_LIMIT = 20 * 2**20
LONGEST_LINE = 2**20
STATUS_SIZE = 256
HIDDEN = b"[secret]"


class Log:
    """The run's log in the vault. Losing it must not cost the run."""

    def __init__(self, path: str, secrets: list[bytes]) -> None:
        self.secrets = secrets
        try:
            self.descriptor = os.open(path, os.O_WRONLY | os.O_APPEND)
            self.room = LOG_LIMIT - 4096 - os.fstat(self.descriptor).st_size
        except OSError:
            self.room = 0

    def hide(self, data: bytes) -> bytes:
        for secret in self.secrets:
            data = data.replace(secret, HIDDEN)
        return data

    def write(self, data: bytes) -> None:
        if self.room > 0:
            cut = b"\n[cut at the limit of 20 MB]\n" * (len(data) >= self.room)
            try:
                os.write(self.descriptor, data[: self.room] + cut)
                self.room -= len(data)
            except OSError:
                self.room = 0


class Stream:
    """One of the agent's outputs: kept whole for the executor, and by line for the log."""

    def __init__(self, path: str, log: Log) -> None:
        self.file, self.log, self.rest = os.open(path, os.O_RDWR | os.O_CREAT, 0o600), log, b""
        self.source, self.sink = os.pipe()
        self.size = 0
        self.flaw = ""

    def take(self, data: bytes) -> list[bytes]:
        """Store a piece, the empty one at the end. Returns the lines that it completes."""
        try:
            if self.size + len(data) > KEPT:
                data_before = os.pread(self.file, KEPT // 8, self.size - KEPT // 8)
                os.ftruncate(self.file, 0)
                self.size, self.flaw = os.pwrite(self.file, data_before, 0), "cut"
            if os.pwrite(self.file, data, self.size) < len(data):
                raise OSError
            self.size += len(data)
        except OSError:
            self.flaw = "unsaved"
        pending = self.log.hide(self.rest + data)
        end = pending.rfind(b"\n") + 1 if data else len(pending)
        if len(pending) - end > LONGEST_LINE:  # a secret may straddle the cut
            end = len(pending) - max(map(len, self.log.secrets), default=0)
        self.rest = pending[end:]
        self.log.write(pending[:end])
        return pending[:end].splitlines()


class Agent:
    """The agent's process group."""

    def __init__(self, argv: list[str], env: dict[str, str], prompt: str, streams: list[Stream]):
        actions = [(os.POSIX_SPAWN_DUP2, os.open(prompt, os.O_RDONLY), 0)]
        actions += [(os.POSIX_SPAWN_DUP2, s.sink, number) for number, s in enumerate(streams, 1)]
        default = (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGINT, signal.SIGHUP)
        self.pid = os.posix_spawn(
            argv[0], argv, env, file_actions=actions, setpgroup=0, setsigdef=default
        )
        self.code: int | None = None
        for stream in streams:
            os.close(stream.sink)

    def send(self, number: int) -> None:
        try:  # noqa: SIM105 (contextlib takes longer to import than this whole file)
            os.killpg(self.pid, number)
        except OSError:
            pass

    def poll(self) -> int | None:
        if self.code is None and (ended := os.waitpid(self.pid, os.WNOHANG))[0]:
            self.code = os.waitstatus_to_exitcode(ended[1])
        return self.code


def watch(
    agent: Agent, streams: list[Stream], limits: tuple[float, float, str, int], wakeup: int
) -> str:
    """Pump until the agent has ended. Returns why we ended it, if we did."""
    timeout, stall, give_up, patience = limits
    hopeless = __import__("re").compile(give_up).search if give_up else None
    open_streams = {stream.source: stream for stream in streams}
    began = heard = time.monotonic()
    ended, kill_at, leave_at = "", 0.0, 0.0
    while agent.poll() is None or (open_streams and time.monotonic() < (leave_at or 1e18)):
        asked = False
        for source in select.select([wakeup, *open_streams], [], [], 0.1)[0]:
            data = os.read(source, 2**16)
            if source == wakeup:
                asked = signal.SIGTERM in data
                continue
            lines, heard = open_streams[source].take(data), time.monotonic()
            if hopeless:
                patience -= sum(bool(hopeless(line.decode(errors="replace"))) for line in lines)
            if not data:
                del open_streams[source]
        now = time.monotonic()
        if agent.poll() is not None:
            if not leave_at:
                agent.send(signal.SIGTERM)
                leave_at = now + 1.0
        elif not ended:
            causes = {
                "stopped": asked,
                "timeout": now - began > timeout,
                "stalled": 0 < stall < now - heard,
                "gave_up": patience <= 0,
            }
            if ended := next((cause for cause, holds in causes.items() if holds), ""):
                agent.send(signal.SIGTERM)
                kill_at = now + GRACE
        elif now > kill_at:
            agent.send(signal.SIGKILL)
    agent.send(signal.SIGKILL)
    for stream in open_streams.values():
        stream.take(b"")
    return ended or "strays" * bool(open_streams)


def main() -> None:
    """Run the agent. The status file has its space already, so a full disk cannot lose it."""
    wakeup, signalled = os.pipe()
    os.set_blocking(signalled, False)
    signal.set_wakeup_fd(signalled)
    for number in (signal.SIGTERM, signal.SIGCHLD):
        signal.signal(number, lambda *_: None)
    argv, env, scratch, log_path, secrets, limits, status = marshal.loads(sys.stdin.buffer.read())
    os.set_inheritable(status, False)

    def report(*fields: object) -> None:
        line = " ".join(map(str, (os.getpid(), int(time.time()), *fields)))
        os.pwrite(status, line.encode()[:STATUS_SIZE].ljust(STATUS_SIZE), 0)

    report()
    log = Log(log_path, secrets)
    streams = [Stream(os.path.join(scratch, name), log) for name in ("stdout", "stderr")]
    try:
        agent = Agent(argv, env, os.path.join(scratch, "prompt"), streams)
    except OSError as error:
        report(error.errno, "unstarted")
        return
    ended = watch(agent, streams, limits, wakeup)
    report(agent.code, ended or streams[0].flaw or "exited")


if __name__ == "__main__":
    main()
