"""A node's own script, or any program declared under `executors`."""

import os

from reconcile.run.executors import failures
from reconcile.run.executors.base import Invocation, Launch, Output, Report

_INPUT = "{input}"
_PYTHON_TRACEBACK = "Traceback (most recent call last)"


def invoke(launch: Launch) -> Invocation:
    """The command as written, with `{input}` filled in."""
    input_path = _input_path(launch)
    words = list(launch.executor.command)
    if not input_path:
        # A scheduled run has no input. The script gets no argument then, not an empty one.
        words = [word for word in words if word != _INPUT]
    program, *arguments = [word.replace(_INPUT, input_path) for word in words]

    program = os.path.expanduser(program)
    if "/" in program:
        # A relative path is in the vault, even if the run starts in a git worktree.
        program = os.path.join(launch.workspace, program)
    return Invocation(argv=[program, *arguments, *launch.executor.args])


def _input_path(launch: Launch) -> str:
    """It starts with `./` or `/`, so that a note named `-rf.md` is not taken for an option."""
    if not launch.input:
        return ""
    if launch.cwd == launch.workspace:
        return os.path.join(".", launch.input)
    return os.path.join(launch.workspace, launch.input)


def read(output: Output) -> Report:
    """Exit code 0 is success. Any other is the job's failure: a script is never in trouble."""
    if output.code == 0:
        return Report(message=output.stdout.strip())

    printed = output.stderr.strip() or output.stdout
    # Of a traceback, only the last line says what went wrong.
    lines_quoted = 1 if _PYTHON_TRACEBACK in printed else 3
    return Report(error=failures.describe_exit(output.code, printed.splitlines()[-lines_quoted:]))
