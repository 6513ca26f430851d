"""Looks for news while runs are going, in place of the timer, which does not fire meanwhile."""

import time

from reconcile import idle
from reconcile.survey import Clock, Survey

# Between looks, the tick pauses for at least 2 s, and for 25 times as long as the last look took.
# So waiting for an agent costs a few percent of a core, however large the vault.
SHORTEST_PAUSE = 2.0
PAUSE_RATIO = 25


class Lookout:
    """Keeps the pace of the looks. A survey counts as one."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._next_look = 0.0  # on the monotonic clock

    def is_due(self) -> bool:
        """Whether the pause after the last look is over."""
        return time.monotonic() >= self._next_look

    def pause_after(self, look_began: float) -> None:
        """Put the next look off. `look_began` is on the monotonic clock."""
        now = time.monotonic()
        self._next_look = now + max(SHORTEST_PAUSE, (now - look_began) * PAUSE_RATIO)

    def look(self, survey: Survey) -> bool:
        """Returns whether a new pass could see anything that this survey did not."""
        began = time.monotonic()
        now = self._clock.now()
        wait_is_over = now >= (survey.plan.not_before or 0)
        clock_went_back = now < survey.moment.now
        if wait_is_over or clock_went_back:
            return True
        watch = survey.reader.watch
        if not watch.can_vouch(survey.began) or not watch.unchanged():
            return True

        # Or `status` would say that no tick has run for as long as the agents take.
        idle.beat(str(survey.vault.cache), self._clock.now(), self._clock.awake())
        self.pause_after(began)
        return False
