"""Ticks that die, or find the disk full, at a chosen write."""

import contextlib
import errno
import os
import sys
import time
import traceback
from unittest import mock

import pytest

from reconcile.lifecycle import commit
from reconcile.run.process import Process
from reconcile.tick.loop import tick
from reconcile.tick.options import Options

# Audit events that leave a trace which outlives the tick, and those of them that need room.
_LASTING = {"os.rename", "os.remove", "os.mkdir", "os.truncate", "os.rmdir", "subprocess.Popen"}
_NEED_ROOM = {"os.rename", "os.mkdir"}

# The exit codes of the forked tick.
_SURVIVED = 0
_CRASHED = 1
_STRUCK = 9


class _Fault:
    """Counts this process's writes. A death comes at one of them; a full disk stays full."""

    def __init__(self, folder, number, full_disk):
        self._folder = str(folder)
        self._number = number
        self._full_disk = full_disk
        self._pid = os.getpid()
        self._writes = 0
        self._real_write = os.write

    @property
    def has_struck(self):
        return self._writes >= self._number

    def arm(self):
        """This cannot be undone, which is one reason for the fork."""
        os.write = self._write
        sys.addaudithook(self._audit)

    def _audit(self, event, arguments):
        if event == "open":
            path, _, flags = arguments
            is_ours = isinstance(path, str | os.PathLike) and str(path).startswith(self._folder)
            is_write = is_ours and flags & (os.O_WRONLY | os.O_RDWR)
        else:
            is_write = event in (_NEED_ROOM if self._full_disk else _LASTING)
        if is_write and self._count_and_check():
            self._strike()

    def _write(self, descriptor, data):
        if self._count_and_check():
            self._real_write(descriptor, bytes(data)[: len(data) // 2])
            self._strike()
        return self._real_write(descriptor, data)

    def _count_and_check(self):
        self._writes += 1
        return self.has_struck and os.getpid() == self._pid

    def _strike(self):
        if self._full_disk:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        os._exit(_STRUCK)


def faulty_tick(lab, number, full_disk=False):
    """A tick in a forked process, with a fault at its n-th write.

    Returns whether it made that many. Waits for the agents that it left behind.
    """
    pid = os.fork()
    if pid == 0:
        _tick_and_exit(lab, number, full_disk)
    _, status = os.waitpid(pid, 0)
    code = os.waitstatus_to_exitcode(status)
    assert code != _CRASHED
    while any(Process("", run).check_alive() for run in lab.vault.cache.glob("runs/*")):
        time.sleep(0.01)
    return code == _STRUCK


def _tick_and_exit(lab, number, full_disk):
    code = _CRASHED
    expected_errors = [OSError] if full_disk else []
    try:
        fault = _Fault(lab.home, number, full_disk)
        fault.arm()
        with contextlib.suppress(*expected_errors):
            tick(lab.vault, Options(), lab.clock)
        code = _STRUCK if fault.has_struck else _SURVIVED
    except BaseException:
        traceback.print_exc()
    finally:
        # The fork must never return into pytest.
        os._exit(code)


def tick_that_dies_while_applying(lab, files_written):
    """A tick that ends when it has written this many files of a change set."""
    apply = commit.apply
    results = []

    def apply_or_die(*arguments):
        if len(results) == files_written:
            raise SystemExit
        results.append(apply(*arguments))
        return results[-1]

    with mock.patch.object(commit, "apply", apply_or_die), pytest.raises(SystemExit):
        lab.tick()
