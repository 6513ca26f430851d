"""One module for each way to start an agent, named as the executor is."""

import importlib
from typing import cast

from reconcile.run.executors.base import Driver


def driver(kind: str) -> Driver:
    """The module for `command` or for a built-in executor."""
    return cast(Driver, importlib.import_module(f"{__name__}.{kind}"))
