"""A subscription's limits, and when they are reset. Each CLI tells of them in its own way.

As in `failures.py`, only the CLI's own events and errors are read, never an agent's words.
"""

import re
from datetime import datetime, timedelta

from msgspec.structs import replace

from reconcile.model.records import Limit
from reconcile.run.executors import known
from reconcile.run.executors.base import Output
from reconcile.run.executors.events import Event, named_at, text_at, total, value_at

_PLAIN_NAME = re.compile(r"\w{1,40}", re.ASCII)
_NEARLY_USED_UP = 0.9  # a share lags behind the requests that are going
_YEAR_3000 = 32_503_680_000  # a later time is in another unit, and no date can show it

# "try again at Jan 2nd, 2027 7:55 PM", or without the day if that is today.
_CODEX_TIME = re.compile(
    r"try again at (?:(?P<month>[a-z]{3}) (?P<day>\d\d?)[a-z]{2}, (?P<year>2\d{3}) )?"
    r"(?P<hour>\d\d?):(?P<minute>\d\d) (?P<half>[AP])M",
    re.IGNORECASE,
)
# Not strptime, whose names are those of the locale.
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

# "Your quota will reset after 22h54m12s". Google's "Please retry in 40s" is not read: it also
# comes with a quota that is spent for the whole day.
_GEMINI_WAIT = re.compile(
    r"quota will reset after (?=\d)"
    r"(?:(?P<hours>\d{1,4})h)?(?:(?P<minutes>\d\d?)m(?!s))?(?:(?P<seconds>\d{1,6})s)?"
)


def of_claude(event: Event) -> tuple[Limit, ...]:
    """From a `rate_limit_event`. It lists the plan's windows, and names the one that binds."""
    info = event.get("rate_limit_info")
    windows = named_at(info, "unifiedWindows")
    limits = {name: _claude_limit(name, window) for name, window in windows}

    name = text_at(info, "rateLimitType")
    binding = _claude_limit(name, info)
    listed = limits.get(name, binding)
    # With extra usage turned on, Claude works on past the limit.
    is_refused = text_at(info, "status") == "rejected" and not value_at(info, "isUsingOverage")
    used = listed.used if binding.used is None else binding.used
    # A 429 that concerns only one note is `rejected` too, however little of the window is used.
    has_room = used is not None and used < _NEARLY_USED_UP
    limits[name] = replace(
        binding,
        resets_at=binding.resets_at or listed.resets_at,
        used=used,
        is_reached=is_refused and not has_room,
    )
    # Any other 429 is `rejected` too, but has neither a name nor a time.
    return tuple(limit for limit in limits.values() if limit.name or limit.resets_at)


def _claude_limit(name: str, window: object) -> Limit:
    resets_at = total([value_at(window, "resetsAt")]) or 0
    used = total([value_at(window, "utilization")])
    return Limit(
        name=name if _PLAIN_NAME.fullmatch(name) else "",
        resets_at=float(resets_at) if resets_at < _YEAR_3000 else 0.0,
        used=None if used is None else min(float(used), 1.0),  # the last request may overshoot
    )


def of_codex(error: str, output: Output) -> tuple[Limit, ...]:
    """From the message of a failed turn, which has the time of day in Codex's own zone."""
    match = _CODEX_TIME.search(error)
    printed_at = _printed_at(output)
    if not match or not printed_at or not known.load(output).has_our_time_zone:
        return ()

    hour = int(match["hour"]) % 12 + (12 if match["half"].upper() == "P" else 0)
    day = datetime.fromtimestamp(printed_at)
    try:
        if match["month"]:
            month = _MONTHS.index(match["month"].lower()) + 1
            day = datetime(int(match["year"]), month, int(match["day"]))
        named = day.replace(hour=hour, minute=int(match["minute"]), second=0, microsecond=0)
    except ValueError:
        return ()
    # The seconds were cut off, and a try that comes too early is refused.
    resets_at = named + timedelta(minutes=1)
    return (Limit(resets_at=resets_at.timestamp(), is_reached=True),)


def of_gemini(error: str, output: Output) -> tuple[Limit, ...]:
    """From the message of a failed result, which says how long the wait is."""
    match = _GEMINI_WAIT.search(error)
    printed_at = _printed_at(output)
    if not match or not printed_at:
        return ()
    wait = timedelta(**{unit: int(count or 0) for unit, count in match.groupdict().items()})
    if not wait:
        return ()
    return (Limit(resets_at=printed_at + wait.total_seconds(), is_reached=True),)


def _printed_at(output: Output) -> float | None:
    """When the CLI printed its last. A tick may come to read that hours later."""
    try:
        return (output.scratch / "stdout").stat().st_mtime
    except OSError:
        return None
