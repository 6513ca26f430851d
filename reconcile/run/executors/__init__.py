"""One module, a driver, for each way to start an agent. It is named as the executor is.

A driver has the two functions of `base.Driver`: `invoke` makes a command line, and `read` makes
sense of what was printed. It starts no process, so it can be tested without its CLI. A new executor
is one such module and one entry in `config/builtins.py`. Where there is much to say
of what a CLI needs in a sandbox, that is in a `_needs.py` beside its driver.

What the drivers share:

    options.py    what the node asks for: parameters, permissions, MCP servers, scripts
    settings.py   a CLI's settings files: reading the user's, and writing the run's
    schemas.py    whether a CLI can be given the schema of an answer
    homes.py      a CLI's own folder, as a run gets it
    trust.py      keeping the trust that the vault has from a workspace at its path
    providers.py  what lets a sandboxed CLI in at its provider
    own_python.py starting a module of ours
    events.py     reading lines of JSON whose shape nobody promises
    known.py      what `invoke` leaves for `read`
    limits.py     a subscription's limits, and when they are reset
    sessions.py   the id under which a CLI has saved its conversation
    failures.py   telling an executor's trouble from a failed job
"""

import importlib
from typing import cast

from reconcile.run.executors.base import Driver


def driver(kind: str) -> Driver:
    """The module for `command` or for a built-in executor."""
    return cast(Driver, importlib.import_module(f"{__name__}.{kind}"))
