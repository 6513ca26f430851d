"""What runs have told of their executors' subscriptions, as far as it still holds."""

from msgspec import Struct

from reconcile.model.ledger import Ledger
from reconcile.model.records import Finished, Limit, Outcome, Started

# In seconds. No plan's period is longer than a month, so a later time is a slip, as of the unit.
LONGEST_PERIOD = 32 * 86400.0

# The ends of a run to which a model has surely answered. `ignored` may be a cancellation.
SHOW_THAT_IT_WORKS: tuple[Outcome, ...] = ("ok", "question", "revise", "rejected")


class Reading(Struct, frozen=True):
    """A limit, with the run that has told of it."""

    limit: Limit
    started: Started
    finished: Finished

    @property
    def resets_at(self) -> float | None:
        """None if the CLI has given no time that can be believed."""
        return _believable_reset(self.limit, self.finished.at)


class Limits:
    """The last reading of each limit, by the names of executor and limit."""

    def __init__(self, ledger: Ledger, now: float) -> None:
        self.reached: dict[tuple[str, str], Reading] = {}  # it has stopped a run, until a reset
        self.shares: dict[tuple[str, str], Reading] = {}  # it says how much is used
        for run in ledger.runs.values():
            if run.finished and not ledger.is_before_retry(run, now):
                self._count(run.started, run.finished)

    def _count(self, started: Started, finished: Finished) -> None:
        if self.reached and finished.outcome in SHOW_THAT_IT_WORKS:
            self._lift_limits(started)
        for limit in finished.limits:
            key = (started.executor, limit.name)
            reading = Reading(limit, started, finished)
            # A run can succeed past a limit, on usage that is paid for by the piece.
            if limit.is_reached and finished.outcome == "trouble" and reading.resets_at:
                self.reached[key] = reading
            if limit.used is not None and not self._has_newer_share(key, reading):
                self.shares[key] = reading

    def _lift_limits(self, success: Started) -> None:
        """A run by hand has got through. One that began before the limit was met proves nothing."""
        for key, reading in list(self.reached.items()):
            began_before = reading.started.at <= success.at < reading.finished.at
            if reading.started.executor == success.executor and not began_before:
                del self.reached[key]

    def _has_newer_share(self, key: tuple[str, str], reading: Reading) -> bool:
        """Runs come in the order of their starts, but of two in parallel the last to end knows."""
        known = self.shares.get(key)
        if known is None:
            return False
        return known.started.at <= reading.finished.at < known.finished.at


def reset_awaited(limits: tuple[Limit, ...], *, told_at: float) -> float | None:
    """When the last of the reached limits resets; None if that is not known of any."""
    resets = [_believable_reset(limit, told_at) for limit in limits if limit.is_reached]
    return max(filter(None, resets), default=None)


def _believable_reset(limit: Limit, told_at: float) -> float | None:
    if told_at < limit.resets_at <= told_at + LONGEST_PERIOD:
        return limit.resets_at
    return None
