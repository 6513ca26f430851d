"""`hours`: the part of each day in which runs may start.

It goes by the clock on the wall, so a night is an hour shorter or longer when the clocks change.
"""

import functools
import re
from datetime import datetime, tzinfo

from msgspec import Struct

_MINUTES_A_DAY = 24 * 60
# Phones and word processors turn the hyphen into an en dash.
_SPAN = re.compile(r"(\d\d?):([0-5]\d) *[-\u2013] *(\d\d?):([0-5]\d)")


class Hours(Struct, frozen=True):
    """Some of a day's minutes, counted from midnight."""

    minutes: frozenset[int]

    def __and__(self, other: "Hours") -> "Hours":
        return Hours(self.minutes & other.minutes)

    def include(self, time: float, zone: tzinfo) -> bool:
        """Whether a run may start at that time."""
        local = datetime.fromtimestamp(time, zone)
        return local.hour * 60 + local.minute in self.minutes

    def next_change(self, time: float, zone: tzinfo) -> float | None:
        """When they next begin or end; None if they are the whole day, or none of it."""
        if len(self.minutes) in (0, _MINUTES_A_DAY):
            return None
        return _next_change(self, time // 60 * 60, zone)

    def seconds_between(self, start: float, end: float, zone: tzinfo) -> float:
        """How much of that time lies within them."""
        seconds = 0.0
        while start < end:
            change = min(self.next_change(start, zone) or end, end)
            if self.include(start, zone):
                seconds += change - start
            start = change
        return seconds


@functools.lru_cache(maxsize=1024)
def _next_change(hours: Hours, minute: float, zone: tzinfo) -> float:
    # Walking through real time is right also for the hour that spring skips and autumn repeats.
    was_within = hours.include(minute, zone)
    while hours.include(minute, zone) == was_within:
        minute += 60
    return minute


@functools.cache
def shared_by(*written: str) -> Hours:
    """The time that lies within all these spans. An empty one is the whole day."""
    hours = Hours(frozenset(range(_MINUTES_A_DAY)))
    for span in filter(None, written):
        hours &= parse(span)
    return hours


def parse(written: str) -> Hours:
    """Read a span such as `22:00-06:00`. Raises ValueError with the cause."""
    span = _SPAN.fullmatch(written.strip())
    if span is None:
        raise ValueError("it is not two times of day with a hyphen between them")
    start_hour, start_minute, end_hour, end_minute = map(int, span.groups())
    start = start_hour * 60 + start_minute
    end = end_hour * 60 + end_minute
    if start >= _MINUTES_A_DAY or end > _MINUTES_A_DAY:
        raise ValueError("it names a time that no day has")
    if start == end:
        raise ValueError("it ends when it begins")
    if end < start:
        end += _MINUTES_A_DAY
    return Hours(frozenset(minute % _MINUTES_A_DAY for minute in range(start, end)))
