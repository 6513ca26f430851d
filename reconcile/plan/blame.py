"""Whose fault trouble is: the executor's, or the job's.

A provider refuses some notes for good, in the very words in which it tells of an outage. No list of
wordings can part the two. But an executor on which other jobs succeed is not down. So trouble
*follows* a job if the job has met it, another job has then succeeded, and the job has met it again
soon after. Such trouble is recorded as the job's failure, which uses up its retries and leaves the
executor to the others.

A second outage can bring about the same sequence. So the jobs that have been refused since the
executor's last success have a say:

- If there is no other, the job is blamed.
- If trouble has not followed one of the others, the executor seems to be down.
- If it has followed them all, they are several bad notes, or the rest of a queue that has run into
  a limit twice. Only time can tell, since a limit passes.

It is left to time too if trouble has lately followed a job that then succeeded. The provider is
flaky then, or lets just one run through before each pause.
"""

import math
from collections import defaultdict

from msgspec import Struct

from reconcile.model.jobs import JobKey
from reconcile.model.ledger import Ledger
from reconcile.model.limits import SHOW_THAT_IT_WORKS, reset_awaited
from reconcile.model.records import Finished, Limit, Started
from reconcile.plan.retries import have_same_key

# In seconds.
SUCCESS_VOUCHES_FOR = 3600.0  # that the executor still works
LONGEST_UNTOLD_LIMIT = 86400.0  # a daily quota, whose reset the CLI does not give


class _Try(Struct, frozen=True):
    started: Started
    ended_at: float


def is_fault_of_job(ledger: Ledger, started: Started, limits: tuple[Limit, ...]) -> bool:
    """Whether the trouble in which a run has just ended is its job's. `limits` are the run's."""
    if reset_awaited(limits, told_at=started.at):
        return False
    record = _TrackRecord(ledger, started)
    if not record.follows(started.key):
        return False

    last_success = max(success.ended_at for success in record.successes)
    others = [
        key
        for key, refusals in record.refusals.items()
        if key != started.key and refusals[-1].ended_at >= last_success
    ]
    has_misled_lately = started.at - record.misled_at < LONGEST_UNTOLD_LIMIT
    if not others and not has_misled_lately:
        return True
    has_outlasted_limits = started.at - last_success >= LONGEST_UNTOLD_LIMIT
    return has_outlasted_limits and all(map(record.follows, others))


class _TrackRecord:
    """How the jobs have fared on the executor of a run that has just met trouble."""

    def __init__(self, ledger: Ledger, latest: Started) -> None:
        self.successes: list[_Try] = []
        # By job: its first trouble, and all its tries in vain since. Blamed ones read as failures.
        self.refusals: dict[JobKey, list[_Try]] = defaultdict(list)
        self.misled_at = -math.inf  # when a job last succeeded although trouble had followed it
        for run in ledger.runs.values():
            if run.started.executor != latest.executor or run.finished is None:
                continue
            if not ledger.is_before_retry(run.finished, latest.at):
                self._count(run.started, run.finished)
        self._forget_if_changed(latest)
        self.refusals[latest.key].append(_Try(latest, ended_at=math.inf))

    def follows(self, key: JobKey) -> bool:
        """Whether the job has been refused before another's success, and again soon after it."""
        first, *later = self.refusals[key]
        # A run that began before the first trouble may have got in just before an outage.
        witnesses = [each for each in self.successes if each.started.at >= first.ended_at]
        return any(_is_soon_after(refusal, witness) for refusal in later for witness in witnesses)

    def _count(self, started: Started, finished: Finished) -> None:
        self._forget_if_changed(started)
        this_try = _Try(started, finished.at)
        if finished.outcome in SHOW_THAT_IT_WORKS:
            if started.key in self.refusals and self.follows(started.key):
                self.misled_at = finished.at
            self.successes.append(this_try)
            self.refusals.pop(started.key, None)
        elif finished.outcome == "trouble":
            if not reset_awaited(finished.limits, told_at=finished.at):
                self.refusals[started.key].append(this_try)
        elif finished.outcome == "failed" and started.key in self.refusals:
            self.refusals[started.key].append(this_try)

    def _forget_if_changed(self, started: Started) -> None:
        """What was refused is no evidence against another text, or against other settings."""
        refusals = self.refusals.get(started.key)
        if refusals and not have_same_key(refusals[-1].started, started):
            del self.refusals[started.key]


def _is_soon_after(refusal: _Try, success: _Try) -> bool:
    is_after = refusal.ended_at >= success.ended_at
    return is_after and refusal.started.at <= success.ended_at + SUCCESS_VOUCHES_FOR
