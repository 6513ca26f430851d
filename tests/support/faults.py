"""A tick in a forked process that dies, or finds the disk full, at its n-th write."""

import contextlib
import errno
import os
import sys
import time
import traceback

from reconcile.run.process import Process
from reconcile.tick.loop import Options, tick

_WRITES = {"os.rename", "os.remove", "os.mkdir", "os.truncate", "os.rmdir", "subprocess.Popen"}
SURVIVED, STRUCK, CRASHED = 0, 9, 1


def _arm(lab, number, full_disk):
    count, write, pid = [0], os.write, os.getpid()

    def is_due():
        count[0] += 1
        return os.getpid() == pid and (count[0] >= number if full_disk else count[0] == number)

    def strike():
        if full_disk:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        os._exit(STRUCK)

    def audit(event, arguments):
        opens = event == "open" and isinstance(arguments[0], str | os.PathLike)
        creates = opens and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        ours = creates and str(arguments[0]).startswith(str(lab.home))
        needs_room = ours or event in ("os.mkdir", "os.rename")
        if (needs_room or (event in _WRITES and not full_disk)) and is_due():
            strike()

    def half_write(descriptor, data):
        if is_due():
            write(descriptor, bytes(data)[: len(data) // 2])
            strike()
        return write(descriptor, data)

    os.write = half_write
    sys.addaudithook(audit)
    return count


def faulty_tick(lab, number, full_disk=False):
    """Returns whether the fault struck. Waits for the agents that the tick left behind."""
    if not (pid := os.fork()):
        code, count = CRASHED, _arm(lab, number, full_disk)
        try:
            with contextlib.suppress(*[OSError] * full_disk):
                tick(lab.vault, Options(), lab.clock)
            code = STRUCK if count[0] >= number else SURVIVED
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(code)
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    assert code != CRASHED
    while any(Process("", run).is_alive() for run in lab.vault.cache.glob("runs/*")):
        time.sleep(0.01)
    return code == STRUCK
