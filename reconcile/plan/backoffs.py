"""Which executors are left alone for a while.

A lapsed login, a usage limit or a missing program fails every run alike. Counting that against the
jobs would use up all their retries in minutes. So such a run ends as "trouble": the job stays owed,
and the executor rests. There are three kinds of rest, of which the longest holds:

- In an outage, for a time that grows while it lasts. A change of the node ends it.
- After a limit whose reset the CLI has told, until then.
- Once `max_utilization` of a limit is used, until its reset.

When a rest in an outage is over, one run finds out whether the executor works again. The jobs take
turns at that, since the trouble may be one job's own. A job that is suspected of that waits alone:
see `plan/blame.py`.

Nothing is stored for this. It is worked out from the ledger's runs.
"""

import itertools
from collections.abc import Iterator

from reconcile.model.jobs import Job
from reconcile.model.limits import Limits, Reading, reset_awaited
from reconcile.model.plan import Backoff
from reconcile.plan.blame import Party, Trouble, parties_of, track_records
from reconcile.plan.builder import PlanBuilder
from reconcile.plan.retries import is_unchanged

# In seconds.
SHORTEST_REST = 60.0
LONGEST_REST = 3600.0
SUSPECT_DELAYS = (300.0, 1800.0, 3600.0)  # after its first refusal as one, and so on

# By how much a further trouble lengthens the rest. A job's first refusal may be about that job
# alone, and healthy ones may be waiting behind twenty such.
_GROWTH = 2.0
_GROWTH_AT_FIRST_REFUSAL = 1.1


class _Outage:
    """What the gates ask about the runs in a row in which an executor has met trouble."""

    def __init__(self, troubles: list[Trouble]) -> None:
        self.last = troubles[-1]
        self.parties: set[Party] = {trouble.party for trouble in troubles if trouble.party}
        self.turns_of_nodes: dict[str, int] = {}  # the higher, the later it has tried
        for turn, trouble in enumerate(troubles, start=1):
            self.turns_of_nodes[trouble.started.node] = turn

        self.rest = SHORTEST_REST
        for earlier, trouble in itertools.pairwise(troubles):
            if trouble.started.at < earlier.finished.at:
                continue  # runs in parallel meet the same trouble, which counts once
            may_be_its_own = trouble.party is not None and trouble.is_first_of_party
            growth = _GROWTH_AT_FIRST_REFUSAL if may_be_its_own else _GROWTH
            self.rest = min(self.rest * growth, LONGEST_REST)

    @property
    def may_be_one_partys(self) -> bool:
        return self.last.party is not None and len(self.parties) == 1


class Backoffs:
    """The executors that rest, those whose last run met trouble, and the suspects that wait."""

    def __init__(self, builder: PlanBuilder) -> None:
        self._builder = builder
        self._records = track_records(builder.ledger, builder.now)
        self._outages = {
            executor: _Outage(record.outage)
            for executor, record in self._records.items()
            if record.outage
        }

        at_limits = [(executor, rest) for executor, rest in self._rests_at_limits() if rest]
        self._at_a_limit = {executor for executor, _ in at_limits}
        in_outages = [(executor, self._in_outage(each)) for executor, each in self._outages.items()]
        self.by_executor: dict[str, Backoff] = {}  # those that are still left alone
        for executor, backoff in (*at_limits, *in_outages):
            longest = self.by_executor.get(executor)
            if backoff and (longest is None or backoff.until > longest.until):
                self.by_executor[executor] = backoff

    def for_job(self, executor: str, job: Job) -> Backoff | None:
        """The executor's rest; or else the job's own wait, if it or its node is a suspect."""
        return self.by_executor.get(executor) or self._as_suspect(executor, job)

    def was_last_in_trouble(self, executor: str) -> bool:
        """Whether it is in an outage, even if its backoff is over."""
        return executor in self._outages

    def may_work_for(self, executor: str, job: Job) -> bool:
        """Whether it rests for nothing but the refusal of one other job or node."""
        outage = self._outages.get(executor)
        if outage is None or executor in self._at_a_limit:
            return False
        return outage.may_be_one_partys and outage.parties.isdisjoint(parties_of(job))

    def has_met_trouble(self, executor: str) -> bool:
        """Whether it is in an outage, or has refused a job that has not got through on it since."""
        return bool(self._records[executor].cases) or executor in self._outages

    def turn_in_outage(self, executor: str, job: Job) -> tuple[int, int]:
        """How lately the job's node, and the job, have tried the executor. The lowest is next."""
        # The node comes first: the trouble may be in its settings, and each slot is a new job.
        of_node = self._outages[executor].turns_of_nodes.get(job.node, 0)
        spell = self._records[executor].spells.get(job.key)
        return of_node, spell.turn if spell else 0

    def was_lately_refused(self, executor: str, job: Job) -> bool:
        """Whether it may have met trouble of its own within the last hour."""
        case = self._records[executor].cases.get(job.key)
        return case is not None and self._builder.now < case.last.finished.at + LONGEST_REST

    def seconds_in_trouble(self, executor: str, job: Job) -> float:
        """For how long all of the job's tries have met trouble, however other jobs have fared."""
        spell = self._records[executor].spells.get(job.key)
        return spell.last_at - spell.first_at if spell else 0.0

    def _rests_at_limits(self) -> Iterator[tuple[str, Backoff | None]]:
        limits = Limits(self._builder.ledger, self._builder.now)
        for (executor, _), reading in limits.reached.items():
            yield executor, self._at_limit(reading)
        for (executor, _), reading in limits.shares.items():
            yield executor, self._at_max_utilization(reading)

    def _in_outage(self, outage: _Outage) -> Backoff | None:
        last = outage.last
        if reset_awaited(last.finished.limits, told_at=last.finished.at):
            return None  # there is no need to guess
        return self._after(last, last.started.job, outage.rest)

    def _as_suspect(self, executor: str, job: Job) -> Backoff | None:
        cases = self._records[executor].cases
        if not cases:
            return None  # the usual case, for each of thousands of jobs
        for party in parties_of(job):
            case = cases.get(party)
            if case is None or not case.is_suspect:
                continue
            # A suspect has been refused as one at least once.
            refusals = min(len(case.refused_as_suspect_at), len(SUSPECT_DELAYS))
            # No edit of a note mends its node's trouble.
            mendable = job if party == job.key else case.last.started.job
            if backoff := self._after(case.last, mendable, SUSPECT_DELAYS[refusals - 1]):
                return backoff
        return None

    def _after(self, trouble: Trouble, job: Job, seconds: float) -> Backoff | None:
        builder = self._builder
        node = builder.config.nodes.get(job.node)
        if node is None or not is_unchanged(builder.ledger, node, job, since=trouble.started):
            return None  # something has changed, perhaps to mend this very trouble
        until = builder.wait(start=trouble.finished.at, seconds=seconds)
        return Backoff(until, trouble.finished.message) if until else None

    def _at_limit(self, reading: Reading) -> Backoff | None:
        return self._until_reset(reading, reading.finished.message)

    def _at_max_utilization(self, reading: Reading) -> Backoff | None:
        executor = self._builder.config.executors.get(reading.started.executor)
        most = executor.max_utilization if executor else None
        limit = reading.limit
        if most is None or limit.used is None or limit.used < most:
            return None
        if 0 < limit.resets_at <= reading.finished.at:
            return None  # the share is that of a period which has ended
        name = f"{limit.name} limit" if limit.name else "limit"
        reason = f"{limit.used:.0%} of its {name} is used, and its max_utilization is {most:g}"
        return self._until_reset(reading, reason)

    def _until_reset(self, reading: Reading, reason: str) -> Backoff | None:
        told_at = reading.finished.at
        reset = reading.resets_at
        if reset is None:
            # Only another run can tell whether the share has fallen.
            until = self._builder.wait(start=told_at, seconds=LONGEST_REST)
            return Backoff(until, reason) if until else None
        # A provider whose reset is always seconds away must not be asked without a pause.
        until = self._builder.wait(start=told_at, seconds=max(reset - told_at, SHORTEST_REST))
        return Backoff(until, reason, resets_at=reset) if until else None
