"""How a poll can go wrong. Each message has the place, the cause and the remedy."""

from reconcile.config.source_orders import HOPELESS, NEEDS_PERSON, UNAVAILABLE


class Failure(Exception):
    """The job has failed."""

    exit_code = 1


class Hopeless(Failure):
    """The job has failed, and no retry can mend it."""

    exit_code = HOPELESS


class Refused(Failure):
    """A server has said no, and will say so again."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class NeedsPerson(Failure):
    """No job of the node can succeed until someone has mended the set-up."""

    exit_code = NEEDS_PERSON


class Unavailable(Failure):
    """Waiting may mend it."""

    exit_code = UNAVAILABLE


class Unreachable(Unavailable):
    """No connection could be made, as when there is no network."""


class KeptOff(Unavailable):
    """A server has named a time before which it is not to be asked."""
