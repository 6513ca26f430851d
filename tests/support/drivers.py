"""Asks an executor's driver for its command line, for a user whose home is a test's folder."""

import pytest

from reconcile.config.types import Executor
from reconcile.model.errors import FatalError
from reconcile.run.executors import driver
from reconcile.run.executors.base import Launch


def invoke(kind, home, environment=None, **more):
    launch = Launch(
        executor=Executor(name=kind, kind=kind, binary="agent"),
        cwd=home,
        workspace=home,
        scratch=home,
        environment={"HOME": str(home), **(environment or {})},
        **more,
    )
    return driver(kind).invoke(launch)


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())


def problem_of(kind, home, **more):
    with pytest.raises(FatalError) as raised:
        invoke(kind, home, **more)
    return raised.value.problem
