"""Looks for saves in the watched folders, in place of systemd or launchd.

A save starts no tick while one is alive, and systemd does not make up for that afterwards. So a
timer's tick looks for itself: while it waits, and once more as the last thing that it does. Such a
look repeats the survey's looks at those folders alone, and so can be made often.
"""

import posixpath
import time

from reconcile import idle
from reconcile.model.gates import Gate
from reconcile.survey import Clock, Survey
from reconcile.tick.lookout import PAUSE_RATIO
from reconcile.timer import watched

# After a survey, saves wait at least half a second, and three times as long as the survey took. So
# a burst of them costs at most a quarter of a core, however large the vault.
SHORTEST_REST = 0.5
REST_RATIO = 3


class Saves:
    """What has been saved in the watched folders since one survey."""

    def __init__(self, survey: Survey, clock: Clock, *, survey_seconds: float) -> None:
        self._survey = survey
        self._clock = clock
        self._folders = watched.choose(survey.config, survey.reader).locations
        self._next_look = 0.0  # on the monotonic clock
        self.rest_ends = clock.now() + max(SHORTEST_REST, survey_seconds * REST_RATIO)

    def are_new(self) -> bool:
        """Whether a folder differs from what the survey saw."""
        watch = self._survey.reader.watch
        locations = {str(location) for location in self._folders.values()}
        listings = [listing for listing in watch.listings if listing[0] in locations]
        # Of a folder that is missing, the survey has noted only that.
        unlisted = locations - {listing[0] for listing in listings}
        paths = {path: watch.paths[path] for path in unlisted if path in watch.paths}
        return not idle.looks_the_same(paths, listings)

    def next_settled(self) -> float | None:
        """When the first of the files that the survey saw settling will be still."""
        plan = self._survey.plan
        times = list(plan.typing_until)  # of task notes
        for planned in plan.jobs:
            if planned.gate is Gate.SETTLING and planned.not_before:
                saved_file = planned.job.task or planned.job.path
                is_new = planned.job.task or planned.job.event == "created"
                if is_new and posixpath.dirname(saved_file) in self._folders:
                    times.append(planned.not_before)
        return min(times, default=None)

    def call_for_a_pass(self) -> bool:
        """Whether a file is new or has settled. Call it as often as you like: it keeps its pace."""
        now = self._clock.now()
        began = time.monotonic()
        if now < self.rest_ends or began < self._next_look:
            return False
        settled = self.next_settled()
        has_news = (settled is not None and settled <= now) or self.are_new()
        ended = time.monotonic()
        self._next_look = ended + (ended - began) * PAUSE_RATIO
        return has_news
