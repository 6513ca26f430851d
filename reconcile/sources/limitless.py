"""The `limitless` source: a file for each day, with what a recorder has heard.

A recorder may be away from its phone for days, so a day stays open for a week, and each poll asks
for all open days. Only a day that has been fetched whole closes an older one.
"""

import posixpath
import time
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from msgspec import Struct

from reconcile.sources import day_files, day_takeover
from reconcile.sources.client import Client
from reconcile.sources.day_lines import lines_of, properties_of
from reconcile.sources.day_receipts import Receipt
from reconcile.sources.errors import Failure, KeptOff, Unavailable
from reconcile.sources.lifelogs import Service
from reconcile.sources.poll import STATE_BYTES, Poll, size_of
from reconcile.vault.letter_case import spellings_in

OPEN_FOR = timedelta(days=7)
_ONE_DAY = timedelta(days=1)


class State(Struct, omit_defaults=True):
    """What a limitless node remembers."""

    first_open_day: date | None = None
    receipts: dict[date, list[Receipt]] = {}  # of the open days that have been fetched
    kept_off: dict[str, float] = {}

    def close_days_before(self, day: date) -> None:
        """They are never asked for again."""
        self.first_open_day = max(self.first_open_day or day, day)
        self.receipts = {other: kept for other, kept in self.receipts.items() if other >= day}


def run(poll: Poll) -> None:
    """Fetch the open days, oldest first, up to one that fails."""
    state = poll.load_state(State)
    client = Client(allow_private=poll.order.source.allow_private, kept_off=state.kept_off)
    service = Service(poll.order, client)
    if state.kept_off:
        return

    today = datetime.fromtimestamp(time.time(), ZoneInfo(poll.order.timezone)).date()
    # It lies well ahead only if the clock has been wrong.
    if state.first_open_day is None or state.first_open_day > today + _ONE_DAY:
        state.first_open_day = day_takeover.first_day(poll, today)
        state.receipts = {day: kept for day, kept in state.receipts.items() if day <= today}

    written = []
    has_advanced = False
    day = state.first_open_day
    while day <= today and not (has_advanced and poll.is_out_of_time):
        is_first_time = day not in state.receipts
        try:
            if _update(poll, service, state, day):
                written.append(day.isoformat())
        except Failure as failure:
            # A run that fails keeps nothing, so it fails only if it has nothing to keep.
            if not written and not has_advanced and not isinstance(failure, KeptOff):
                raise
            poll.news.append(f"{day} and the days after it wait for the next poll: {failure}.")
            break
        has_advanced = has_advanced or is_first_time
        _close_old_days(state, day)
        day += _ONE_DAY

    if written:
        poll.news.insert(0, f"New lines for {', '.join(written)}.")
    poll.save_state(state)


def _update(poll: Poll, service: Service, state: State, day: date) -> bool:
    """Bring one day's file up to date. Returns whether it has changed."""
    lifelogs = service.lifelogs_of(day)
    lines = lines_of(lifelogs, ZoneInfo(poll.order.timezone))
    path = spellings_in(poll.workspace).of(posixpath.join(poll.folder, f"{day}.md"))
    before = poll.workspace.read(path) or b""
    after = day_files.updated(
        before, lines, properties_of(lifelogs, lines), state.receipts.get(day)
    )

    has_changed = after.data != before
    if has_changed and path in poll.not_downloaded:
        raise Unavailable(f"{path} is not downloaded; open it once, so that iCloud fetches it")
    if has_changed:
        poll.write(path, after.data)
    state.receipts[day] = after.receipts
    return has_changed


def _close_old_days(state: State, fetched: date) -> None:
    """Close the days that are a week older, and more if their receipts take too much room."""
    state.close_days_before(fetched - OPEN_FOR)
    while size_of(state) > STATE_BYTES and min(state.receipts) < fetched:
        state.close_days_before(min(state.receipts) + _ONE_DAY)
