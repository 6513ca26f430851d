"""Has something happen at a chosen moment inside a tick of this process."""

import contextlib
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock


@contextlib.contextmanager
def during_a_run(lab, act):
    """Calls `act` while the first agent to start waits for it. See `setups.AGENT`."""
    sign = lab.home / "meanwhile"
    sign.touch()
    with (
        _pipe(lab.home / "arrived") as arrived,
        _pipe(lab.home / "carry-on") as carry_on,
        ThreadPoolExecutor(1) as thread,
    ):

        def act_on_arrival():
            try:
                if arrived.readline().strip():
                    act()
            finally:
                carry_on.write(b"\n")

        acting = thread.submit(act_on_arrival)
        try:
            yield
        finally:
            arrived.write(b"\n")  # in case no agent has come
            sign.unlink(missing_ok=True)
        acting.result()


@contextlib.contextmanager
def _pipe(path):
    """A named pipe, open at both ends so that nobody blocks in opening it."""
    os.mkfifo(path)
    try:
        with path.open("r+b", buffering=0) as pipe:
            yield pipe
    finally:
        path.unlink()


@contextlib.contextmanager
def before_a_file_enters(folder, act):
    """Calls `act` once, just before the first note gets a name in this folder."""
    waiting = [act]

    def interrupted(call):
        def act_and_call(source, target, **options):
            if waiting and Path(target).parent == folder and Path(target).suffix == ".md":
                waiting.pop()()
            return call(source, target, **options)

        return act_and_call

    calls = {name: interrupted(getattr(os, name)) for name in ("rename", "replace", "link")}
    with mock.patch.multiple(os, **calls):
        yield
