"""A node's own script, or any program declared under `executors`."""

import os

from reconcile.model.text import one_line
from reconcile.run.executors.base import Invocation, Launch, Output, Report


def invoke(launch: Launch) -> Invocation:
    """The command as written. `{input}` starts with `./` or `/`, so it is never an option."""
    folder = "." if launch.cwd == launch.workspace else str(launch.workspace)
    path = os.path.join(folder, launch.input) if launch.input else ""
    words = [word for word in launch.executor.command if path or word != "{input}"]
    program, *arguments = (word.replace("{input}", path) for word in words)
    program = os.path.expanduser(program)
    if "/" in program:
        program = os.path.join(launch.workspace, program)
    return Invocation(argv=[program, *arguments, *launch.executor.args])


def read(output: Output) -> Report:
    """Exit code 0 is success. The last lines printed say what else it was."""
    if not output.code:
        return Report(message=output.stdout.strip())
    how = f"exit code {output.code}" if output.code > 0 else f"killed by signal {-output.code}"
    printed = output.stderr.strip() or output.stdout
    lines = 1 if "Traceback (most recent call last)" in printed else 3
    said = one_line(" ".join(printed.splitlines()[-lines:]))
    return Report(error=f"{how}: {said}" if said else how)
