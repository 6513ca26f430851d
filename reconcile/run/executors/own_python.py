"""For the executors whose program is a module of ours."""

import os
import sys
from pathlib import Path

import reconcile
from reconcile.run.executors.base import Needs


def command(module: str) -> list[str]:
    """It runs on our own Python, which has its libraries."""
    # Without -P, a file in the workspace could stand in for one of our modules.
    return [sys.executable, "-P", "-m", module]


def needs() -> Needs:
    """Python and our libraries, wherever they are installed."""
    # The first entry is the folder of whatever started the tick, which may be the home folder.
    libraries = [folder for folder in sys.path[1:] if os.path.isabs(folder)]
    folders = (sys.prefix, sys.base_prefix, *libraries, *reconcile.__path__)
    return Needs(readable=tuple(map(Path, folders)), variables=("PYTHON*",))
