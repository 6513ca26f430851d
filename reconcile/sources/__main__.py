"""The process of a `source` node. `config/source_orders.py` says what passes in and out."""

import logging
import os
import sys
import warnings
from importlib import import_module

from reconcile.config.source_orders import ORDER_VARIABLE, WARNING
from reconcile.model.text import one_line
from reconcile.sources.errors import Failure, NeedsPerson
from reconcile.sources.libraries import missing_libraries
from reconcile.sources.poll import Poll
from reconcile.sources.table import SOURCE_TYPES
from reconcile.vault.encoding import printable


def main() -> int:
    """Make one poll, and return the exit code."""
    # What the libraries remark on a stranger's markup is of no use to anyone.
    warnings.simplefilter("ignore")
    logging.disable()
    try:
        poll = _poll()
    except Failure as failure:
        _say(sys.stderr.fileno(), str(failure))
        return failure.exit_code
    except OSError as error:
        _say(sys.stderr.fileno(), f"{error}; check the file, and that the disk has room")
        return Failure.exit_code
    except Exception as error:
        _say(sys.stderr.fileno(), f"the source has met a fault ({error!r}); please report it")
        return Failure.exit_code
    for warning in poll.warnings:
        _say(sys.stderr.fileno(), WARNING + warning)
    for line in poll.news:
        _say(sys.stdout.fileno(), line)
    return 0


def _poll() -> Poll:
    if ORDER_VARIABLE not in os.environ:
        raise Failure("this is started by a tick; to poll by hand, use `reconcile run NODE`")
    poll = Poll.from_variables(os.environ)
    source_type = poll.order.source.type or ""
    if missing := missing_libraries(source_type):
        raise NeedsPerson(
            f"a {source_type} source needs {', '.join(missing)}; "
            "install reconcile with its `sources` extra"
        )
    import_module(SOURCE_TYPES[source_type].module).run(poll)
    return poll


def _say(descriptor: int, text: str) -> None:
    """One line, as UTF-8 whatever the locale."""
    os.write(descriptor, f"{printable(one_line(text, 1000))}\n".encode())


if __name__ == "__main__":
    sys.exit(main())
