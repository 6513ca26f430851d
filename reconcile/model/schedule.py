"""Cron expressions and their slots. A vault without any is spared importing croniter."""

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


def normalise(written: str) -> str:
    """The expression as five fields. Raises ValueError with the cause."""
    from croniter import CroniterError, croniter

    text = " ".join(written.lower().split())
    if daily := re.fullmatch(r"daily ?@ ?(\d\d?):(\d\d)", text):
        text = f"{int(daily[2])} {int(daily[1])} * * *"
    text = _ALIASES.get(text, text)
    if len(text.split()) != 5:
        raise ValueError("it does not have five fields")
    if re.search(r"\b[rh]\b", text):
        raise ValueError("a random field would give each tick another schedule")
    try:
        croniter(text, datetime(2024, 1, 1, tzinfo=UTC)).get_next(datetime)
    except (CroniterError, ValueError, KeyError, IndexError):
        raise ValueError("it names no time that exists") from None
    return text


def _walk(cron: str, zone: tzinfo, start: float, forwards: bool) -> Iterator[datetime]:
    from croniter import croniter

    steps = croniter(cron, datetime.fromtimestamp(start, zone))
    fixed_hour = not cron.split()[1].startswith("*")
    while True:
        found = steps.get_next(datetime) if forwards else steps.get_prev(datetime)
        slot = datetime.fromtimestamp(found.timestamp(), zone)
        if not (fixed_hour and slot.fold):  # the hour that autumn repeats
            yield slot


def slots_before(cron: str, zone: tzinfo, now: float) -> Iterator[datetime]:
    """The slots up to and including `now`, the newest first."""
    return _walk(cron, zone, now // 60 * 60 + 1, forwards=False)


def slots_after(cron: str, zone: tzinfo, now: float) -> Iterator[datetime]:
    """The slots later than `now`."""
    return _walk(cron, zone, now // 60 * 60 + 1, forwards=True)
