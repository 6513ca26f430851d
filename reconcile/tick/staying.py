"""Whether a tick that has nothing left to do should stay for a file that is about to settle.

Any tick stays once, for a short wait. Only once, or someone who keeps typing would keep it alive.

A timer's tick does more for the watched folders, where a run is to start as soon as its file is
still. No save marks that moment, so it stays whenever the timer would come too late for it.
"""

from reconcile.model.gates import Gate
from reconcile.survey import Clock, Survey
from reconcile.tick.options import Options
from reconcile.tick.saves import Saves

# All in seconds.
LONGEST_STAY = 20.0  # for any file. Anything longer is left to the next tick.
LONGEST_STAY_FOR_A_SAVE = 65.0  # the timer's minute, and the time by which it can be late
# However long saves go on, a tick that has run nothing for so long makes way for the next. It has
# then outlived a firing of systemd's timer, which starts that tick at once.
PATIENCE = 60.0


class Staying:
    """Decides on the stays of one tick."""

    def __init__(self, options: Options, clock: Clock) -> None:
        self._options = options
        self._clock = clock
        self._single_stay_ends: float | None = None
        self._waiting_since: float | None = None  # on the clock that stands still in sleep

    def note_run(self) -> None:
        """A tick that starts runs is of use, so its patience begins anew."""
        self._waiting_since = None

    def has_patience(self) -> bool:
        """Whether saves may still keep the tick alive. The time counts from the first call."""
        now = self._clock.awake()
        if self._waiting_since is None:
            self._waiting_since = now
        return now - self._waiting_since < PATIENCE

    def until(self, survey: Survey, saves: Saves | None) -> float | None:
        """When to make the next pass; None if the tick should end."""
        if saves and self.has_patience() and (end := self._for_saves(survey, saves)):
            return end
        return self._single_stay(survey)

    def _for_saves(self, survey: Survey, saves: Saves) -> float | None:
        settled = saves.next_settled()
        if settled is None or settled > self._clock.now() + LONGEST_STAY_FOR_A_SAVE:
            return None
        # The timer does not fire meanwhile, so a slot or a retry that comes first is ours too.
        first_due = min(settled, survey.plan.not_before or settled)
        return max(first_due, saves.rest_ends)

    def _single_stay(self, survey: Survey) -> float | None:
        """Its end is fixed as it begins. A pass before then does not use it up."""
        times = [
            planned.not_before
            for planned in survey.plan.jobs
            if planned.gate is Gate.SETTLING and self._options.wants(survey.config, planned.job)
        ]
        if not self._options.command:
            times += survey.plan.typing_until
        latest = self._single_stay_ends or self._clock.now() + LONGEST_STAY
        end = max((end for end in times if end and end <= latest), default=None)
        self._single_stay_ends = self._single_stay_ends or end
        return end
