"""Cron expressions and their slots. A slot is one time at which a schedule fires.

croniter is slow to import, so it is imported where it is used: a vault with no schedule never pays
for it.
"""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, tzinfo

_ALIASES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
# `daily@07:00`, with or without spaces around the @.
_DAILY_AT = re.compile(r"daily ?@ ?(?P<hour>\d\d?):(?P<minute>\d\d)")
# croniter reads `r` as a random value, and `h` as a hashed one.
_RANDOM_FIELD = re.compile(r"\b[rh]\b")
# Whether an expression is valid must not depend on the day on which it is read.
_ANY_FIXED_TIME = datetime(2024, 1, 1, tzinfo=UTC)


def normalise(written: str) -> str:
    """The expression as five fields. Raises ValueError with the cause."""
    cron = _expand_shorthand(" ".join(written.lower().split()))
    if len(cron.split()) != 5:
        raise ValueError("it does not have five fields")
    if _RANDOM_FIELD.search(cron):
        raise ValueError("a random field would give each tick another schedule")
    if not _ever_fires(cron):
        raise ValueError("it names no time that exists")
    return cron


def _expand_shorthand(text: str) -> str:
    daily = _DAILY_AT.fullmatch(text)
    if daily:
        return f"{int(daily['minute'])} {int(daily['hour'])} * * *"
    return _ALIASES.get(text, text)


def _ever_fires(cron: str) -> bool:
    from croniter import CroniterError, croniter

    try:
        # Only the search for a slot finds out that there is no 30 February.
        croniter(cron, _ANY_FIXED_TIME).get_next(datetime)
    except (CroniterError, ValueError, KeyError, IndexError):
        return False
    return True


def slots_before(cron: str, zone: tzinfo, now: float) -> Iterator[datetime]:
    """The slots up to and including `now`, the newest first. It never ends."""
    return _walk(cron, zone, now, forwards=False)


def slots_after(cron: str, zone: tzinfo, now: float) -> Iterator[datetime]:
    """The slots later than `now`, the earliest first. It never ends."""
    return _walk(cron, zone, now, forwards=True)


def _walk(cron: str, zone: tzinfo, now: float, *, forwards: bool) -> Iterator[datetime]:
    from croniter import croniter

    # croniter leaves out the time that it starts from. Starting one second into the present minute
    # puts that minute's slot in the past.
    start = now // 60 * 60 + 1
    steps = croniter(cron, datetime.fromtimestamp(start, zone))
    step = steps.get_next if forwards else steps.get_prev

    hour_field = cron.split()[1]
    has_fixed_hour = not hour_field.startswith("*")
    while True:
        # Going through the timestamp sets `fold`, which marks the hour that autumn repeats.
        slot = datetime.fromtimestamp(step(datetime).timestamp(), zone)
        if has_fixed_hour and slot.fold:
            # "At 02:30" means once a day, even on the day that has two of them.
            continue
        yield slot
