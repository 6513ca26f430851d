"""The program of a `source` node. `config/source_orders.py` has the terms."""

from reconcile.config.source_orders import HOPELESS, NEEDS_PERSON, UNAVAILABLE, WARNING
from reconcile.run.executors import command, own_python
from reconcile.run.executors.base import Invocation, Launch, Output, Report


def invoke(launch: Launch) -> Invocation:
    """All that it is told is in its environment."""
    return Invocation(argv=own_python.command("reconcile.sources"), needs=own_python.needs())


def read(output: Output) -> Report:
    """As for a script, but a source can tell its own trouble from the job's failure."""
    lines = output.stderr.strip().splitlines()
    if output.code == 0:
        warnings = [line.removeprefix(WARNING) for line in lines if line.startswith(WARNING)]
        return Report(message=output.stdout.strip(), warnings=tuple(warnings))
    if output.code < 0 or not lines:
        return command.read(output)
    if output.code in (UNAVAILABLE, NEEDS_PERSON):
        return Report(trouble=lines[-1], needs_login=output.code == NEEDS_PERSON)
    return Report(error=lines[-1], is_hopeless=output.code == HOPELESS)
