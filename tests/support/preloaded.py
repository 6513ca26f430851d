"""Runs the installed command without paying for its imports each time.

Most of a short command's time goes into importing the command line, and the tests run hundreds of
them. So a helper process imports it once and forks for each command. The fork takes on the
command's folder, environment and outputs, and runs the real script to its real exit. It shares no
state with the tests, nor with earlier commands.

What this cannot show is the start of an interpreter, output into a pipe, or another hash seed,
since all forks share one. A command that hangs ends with exit code -14. `Lab.start` always uses a
new one, and so does `Lab.cli` whenever a test has changed the environment.
"""

import atexit
import functools
import gc
import json
import os
import runpy
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def run(command, cwd, environment, seconds):
    """As `subprocess.run`, with no input and with text as output."""
    helper = _helper()
    with tempfile.TemporaryDirectory() as outputs:
        order = {
            "argv": [str(word) for word in command],
            "cwd": str(cwd),
            "environment": environment,
            "seconds": seconds,
            "outputs": outputs,
        }
        print(json.dumps(order), file=helper.stdin, flush=True)
        code = int(helper.stdout.readline())
        stdout = Path(outputs, "stdout").read_text(encoding="utf-8")
        stderr = Path(outputs, "stderr").read_text(encoding="utf-8")
    return subprocess.CompletedProcess(command, code, stdout, stderr)


@functools.cache
def _helper():
    helper = subprocess.Popen(
        [sys.executable, "-P", __file__],
        env={"LANG": "C.UTF-8"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )
    atexit.register(helper.communicate)
    return helper


# The rest runs in the helper.


def _serve():
    _preload()
    # Else each fork's collector would touch, and so copy, all that is imported.
    gc.freeze()
    for line in sys.stdin:
        pid = os.fork()
        if pid == 0:
            _become(json.loads(line))
            return
        _, status = os.waitpid(pid, 0)
        os.write(sys.stdout.fileno(), b"%d\n" % os.waitstatus_to_exitcode(status))


def _preload():
    import rich.table  # noqa: F401
    import typer

    import reconcile.cli.app  # noqa: F401

    # Typer makes its slowest imports only when it first converts an option. The product's own app
    # is not called for that, so that each fork finds it untouched.
    def count(number: int = 0):
        pass

    app = typer.Typer()
    app.command()(count)
    app(["--number", "1"], standalone_mode=False)


def _become(order):
    _redirect(sys.stdin, os.devnull, "r")
    _redirect(sys.stdout, Path(order["outputs"], "stdout"), "w")
    _redirect(sys.stderr, Path(order["outputs"], "stderr"), "w")
    os.chdir(order["cwd"])
    os.environ.clear()
    os.environ.update(order["environment"])
    time.tzset()
    signal.alarm(order["seconds"])
    sys.argv = order["argv"]
    runpy.run_path(sys.argv[0], run_name="__main__")


def _redirect(stream, path, mode):
    with open(path, mode) as file:
        os.dup2(file.fileno(), stream.fileno())


if __name__ == "__main__":
    _serve()
