"""The `limitless` source: a file for each day, with what a recorder has heard.

A recorder may be away from its phone for days, so a day stays open for a week, and each poll asks
for all open days. Only a day that has been fetched whole closes an older one.

Which day a moment belongs to changes with the time zone. So the state goes by moments, and a
recording stays in the file where it first went.
"""

import time
from collections import defaultdict
from datetime import date, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

from reconcile.sources import day_files, day_takeover
from reconcile.sources.client import Client
from reconcile.sources.day_lines import lines_of, properties_of
from reconcile.sources.day_state import OPEN_FOR, Home, State
from reconcile.sources.errors import Failure, KeptOff, Unavailable
from reconcile.sources.lifelogs import Recording, Service, midnight
from reconcile.sources.poll import STATE_BYTES, Poll, size_of

_ONE_DAY = timedelta(days=1)


def run(poll: Poll) -> None:
    """Fetch the open days, oldest first, up to one that fails."""
    zone = ZoneInfo(poll.order.timezone)
    now = time.time()
    today = _day_of(now, zone)
    state = poll.load_state(State)
    # It lies ahead only if the clock has been wrong.
    if state.open_since is None or state.open_since > now + _ONE_DAY.total_seconds():
        first_day, takeover = day_takeover.beginning(poll, today)
        state = State(midnight(first_day, zone), takeover=takeover, kept_off=state.kept_off)
    assert state.open_since is not None

    client = Client(allow_private=poll.order.source.allow_private, kept_off=state.kept_off)
    first_day = _day_of(state.open_since, zone)
    recordings, done_until = _fetch(poll, Service(poll.order, client), state, first_day, today)
    still_open = [each for each in recordings if each.start >= state.open_since]
    if stuck_at := _write(poll, state, still_open, zone):
        done_until = min(done_until, stuck_at - _ONE_DAY)

    state.done_until = max(state.done_until or done_until, done_until)
    if done_until >= today:
        state.takeover = None
    _close_old_days(state, done_until, zone)
    poll.save_state(state)


def _day_of(moment: float, zone: tzinfo) -> date:
    return datetime.fromtimestamp(moment, zone).date()


def _fetch(
    poll: Poll, service: Service, state: State, first_day: date, today: date
) -> tuple[list[Recording], date]:
    """The recordings in order, and the last day that has been fetched whole."""
    found: dict[tuple[str, str | None], Recording] = {}
    day = first_day
    while day <= today:
        has_advanced = day > first_day and day - _ONE_DAY > (state.done_until or date.min)
        if has_advanced and poll.is_out_of_time:
            break
        try:
            recordings = service.recordings_of(day)
        except KeptOff as failure:
            poll.warnings.append(f"Recordings wait: {failure}.")
            break
        except Failure as failure:
            if day == first_day:
                raise  # it is not the day, then, but the network, the service or the key
            _warn_of_day(poll, day, failure)
            break
        # One that goes on past midnight may come for both days, and pages shift when one arrives.
        found |= {(each.id, each.lifelog.start_time): each for each in recordings}
        day += _ONE_DAY
    return sorted(found.values(), key=lambda each: each.start), day - _ONE_DAY


def _warn_of_day(poll: Poll, day: date, failure: Failure) -> None:
    poll.warnings.append(f"{day} and the days after it wait: {failure}.")


def _write(poll: Poll, state: State, recordings: list[Recording], zone: tzinfo) -> date | None:
    """Bring the files up to date. Returns the day of one that had to be left, and all after it."""
    if state.takeover:
        unknown = [each for each in recordings if each.id not in state.homes]
        day_takeover.take_over(poll, state, unknown, zone)
    by_file = defaultdict(list)
    for each in recordings:
        home = state.homes.get(each.id)
        day = home.day if home else each.day_in(zone)
        by_file[day].append(each)

    written = []
    stuck_at = None
    for day in sorted(by_file):
        try:
            if _update(poll, state, day, by_file[day], zone):
                written.append(day.isoformat())
        except Unavailable as failure:
            _warn_of_day(poll, day, failure)
            stuck_at = day
            break
    if written:
        poll.news.insert(0, f"New lines for {', '.join(written)}.")
    return stuck_at


def _update(poll: Poll, state: State, day: date, recordings: list[Recording], zone: tzinfo) -> bool:
    """Bring one day's file up to date. Returns whether it has changed."""
    lines = lines_of(recordings, zone)
    path = day_files.path_of(poll, day)
    before = poll.workspace.read(path) or b""
    properties = properties_of(recordings, lines)
    after = day_files.updated(before, lines, properties, state.receipts.get(day, []))

    has_changed = after.data != before
    if has_changed and path in poll.not_downloaded:
        raise Unavailable(f"{path} is not downloaded; open it once, so that iCloud fetches it")
    if has_changed:
        poll.write(path, after.data)
    state.receipts[day] = after.receipts
    state.homes |= {each.id: Home(day, each.start) for each in recordings}
    return has_changed


def _close_old_days(state: State, done_until: date, zone: tzinfo) -> None:
    """Close the days that are a week older, and more if their receipts take too much room."""
    day = done_until - OPEN_FOR
    state.close_before(midnight(day, zone))
    while size_of(state) > STATE_BYTES and day < done_until:
        day += _ONE_DAY
        state.close_before(midnight(day, zone))
