"""Whose fault trouble is: the executor's, or the job's.

A provider refuses some notes for good, in the very words in which it tells of an outage. No list of
wordings can part the two. But an executor on which other jobs succeed is not down. So:

- A *witness* is the success of a job that had not been refused.
- A job that was refused before a witness, and is refused again soon after it, is a *suspect*. Its
  trouble makes only itself wait.
- Any other trouble begins an *outage*, in which the executor rests. Until a run gets through, all
  trouble is the outage's, a suspect's too.
- A suspect fails for good once several witnesses speak against it, or after a day of refusals.

A flaky provider brings about suspects too. So a witness counts for nothing if a job that is no
suspect is refused after it, and all suspects are cleared when a job that was refused succeeds.

The suspect in an unknown model is the node. Its jobs wait together, and never fail for it.
"""

from collections import defaultdict

from msgspec import Struct

from reconcile.model.jobs import Job, JobKey
from reconcile.model.ledger import Ledger
from reconcile.model.limits import SHOW_THAT_IT_WORKS, reset_awaited
from reconcile.model.records import Finished, Started
from reconcile.model.subjects import NO_SUBJECT
from reconcile.plan.retries import have_same_key

# In seconds.
WITNESS_VOUCHES_FOR = 3600.0  # that the executor still works
LONGEST_UNTOLD_LIMIT = 86400.0  # a daily quota, whose reset the CLI does not give

WITNESSES_TO_FAIL = 3
FEWEST_REFUSALS_IN_A_DAY = 5  # or a machine that was off for that day would fail the job

# What is refused: a job, or with NO_SUBJECT a whole node.
Party = JobKey


def parties_of(job: Job) -> tuple[Party, Party]:
    """The job itself, and its node."""
    return job.key, (job.node, NO_SUBJECT)


class Trouble(Struct, frozen=True):
    """A run that has met trouble."""

    started: Started
    finished: Finished
    party: Party | None  # None if it is surely the executor's
    is_first_of_party: bool


class Case(Struct):
    """What speaks against a party."""

    first: Trouble
    last: Trouble
    witnesses: set[str] = set()  # by run id
    refused_as_suspect_at: list[float] = []

    @property
    def is_suspect(self) -> bool:
        return bool(self.witnesses)

    @property
    def is_proven(self) -> bool:
        """Whether a suspect has been tried enough."""
        if len(self.witnesses) >= WITNESSES_TO_FAIL:
            return True
        times = self.refused_as_suspect_at
        if len(times) < FEWEST_REFUSALS_IN_A_DAY:
            return False
        return times[-1] - times[0] >= LONGEST_UNTOLD_LIMIT

    def cleared(self) -> "Case":
        """With its refusals, but with no witness against it."""
        return Case(self.first, self.last)


class Spell(Struct, frozen=True):
    """A job's runs in a row that have met trouble, whoever's fault that was."""

    first_at: float
    last_at: float
    turn: int  # the higher, the later its last run was among the executor's


class TrackRecord:
    """How the jobs have fared on one executor."""

    def __init__(self) -> None:
        self.outage: list[Trouble] = []  # empty if there is none
        self.cases: dict[Party, Case] = {}
        self.spells: dict[JobKey, Spell] = {}  # of the jobs whose last run met trouble
        self._turns_taken = 0
        self._witness: tuple[Started, Finished] | None = None  # the last one

    def add(self, started: Started, finished: Finished) -> None:
        """Count a run. They come in the order of their starts."""
        if finished.outcome == "interrupted":
            return  # it says nothing about the executor
        case = self.cases.get(started.key)
        if case and not have_same_key(case.last.started, started):
            # What was refused is no evidence against another text, or against other settings.
            del self.cases[started.key]

        if finished.outcome == "trouble":
            self._add_trouble(started, finished)
        else:
            self._add_run_that_got_through(started, finished)

    def _add_run_that_got_through(self, started: Started, finished: Finished) -> None:
        was_refused = started.key in self.cases
        self.outage = []
        self.spells.pop(started.key, None)
        for party in parties_of(started.job):
            self.cases.pop(party, None)

        if finished.outcome not in SHOW_THAT_IT_WORKS:
            return
        if not was_refused:
            self._witness = (started, finished)
            return
        # The provider refuses healthy jobs too, so the others may be just as healthy.
        self._witness = None
        for party, case in self.cases.items():
            self.cases[party] = case.cleared()

    def _add_trouble(self, started: Started, finished: Finished) -> None:
        self._lengthen_spell(started.key, finished.at)
        party = _party_refused(started, finished)
        trouble = Trouble(started, finished, party, is_first_of_party=party not in self.cases)
        if party is None:
            self.outage.append(trouble)
            return

        case = self.cases.setdefault(party, Case(first=trouble, last=trouble))
        case.last = trouble
        if not self.outage:
            self._hear_witness(case)
            if case.is_suspect:
                case.refused_as_suspect_at.append(finished.at)
                return
            self._dismiss_witness()
        self.outage.append(trouble)

    def _lengthen_spell(self, job: JobKey, at: float) -> None:
        self._turns_taken += 1
        so_far = self.spells.get(job)
        first_at = so_far.first_at if so_far else at
        self.spells[job] = Spell(first_at=first_at, last_at=at, turn=self._turns_taken)

    def _hear_witness(self, case: Case) -> None:
        if self._witness is None or case.last.is_first_of_party:
            return
        started, finished = self._witness
        # A run that began before the first trouble may have got in just before an outage.
        came_between = started.at >= case.first.finished.at
        is_fresh = case.last.started.at <= finished.at + WITNESS_VOUCHES_FOR
        if came_between and is_fresh:
            case.witnesses.add(started.run)

    def _dismiss_witness(self) -> None:
        """What the suspects have met since that success may have been the start of an outage."""
        if self._witness is None:
            return
        started, _ = self._witness
        self._witness = None
        for case in self.cases.values():
            case.witnesses.discard(started.run)
            if not case.is_suspect:
                case.refused_as_suspect_at.clear()


def _party_refused(started: Started, finished: Finished) -> Party | None:
    if finished.scope == "executor" or reset_awaited(finished.limits, told_at=finished.at):
        return None
    job, node = parties_of(started.job)
    return node if finished.scope == "node" else job


def track_records(ledger: Ledger, now: float) -> dict[str, TrackRecord]:
    """By executor. One that has made no run has an empty record."""
    records: dict[str, TrackRecord] = defaultdict(TrackRecord)
    for run in ledger.runs.values():
        if run.finished and not ledger.is_before_retry(run, now):
            records[run.started.executor].add(run.started, run.finished)
    return records


def case_of_suspect(ledger: Ledger, trouble: Finished) -> Case | None:
    """The case against a job with this new record of trouble; None if that is not the job's."""
    started = ledger.runs[trouble.run].started
    record = track_records(ledger, trouble.at)[started.executor]
    record.add(started, trouble)
    if record.outage or _party_refused(started, trouble) != started.key:
        return None
    return record.cases[started.key]
