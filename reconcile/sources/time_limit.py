"""A limit on the time that a piece of work takes in all.

A socket's timeout starts anew with each byte, and a parser has none. A source has its process to
itself, so it can use the alarm signal for both.
"""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from reconcile.sources.errors import Failure


class _TimeIsUp(BaseException):
    """Not an Exception, which a library would catch and go on."""


def _interrupt(*_: object) -> None:
    raise _TimeIsUp


@contextmanager
def time_limit(seconds: float, failure: Failure) -> Iterator[None]:
    """Raise the failure if the block takes longer. Such blocks cannot be nested."""
    earlier_handler = signal.signal(signal.SIGALRM, _interrupt)
    try:
        signal.setitimer(signal.ITIMER_REAL, seconds)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    except _TimeIsUp:
        raise failure from None
    finally:
        signal.signal(signal.SIGALRM, earlier_handler)
