"""Takes over an output folder for which there is no state, such as AI4PKM's.

AI4PKM misses recordings that sync late, and days on which it fails. So the last week is asked for
again. What a file lacks may as well have been deleted, and is taken to be so if it is:

- a line of a conversation that is there, unless it may have been said after AI4PKM's last poll;
- a day before the oldest file.
"""

import json
import posixpath
import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo

from reconcile.sources import day_files, day_rows
from reconcile.sources.day_lines import SPEECH, Line, lines_of
from reconcile.sources.day_receipts import receipt_for
from reconcile.sources.day_state import OPEN_FOR, Home, State, Takeover
from reconcile.sources.lifelogs import Recording, midnight
from reconcile.sources.poll import Poll
from reconcile.vault.encoding import plain

_DAY_FILE = re.compile(r"(\d{4}-\d\d-\d\d)\.md")
_ONE_DAY = timedelta(days=1)
_FIRST_DAY = date(2000, 1, 1)  # an earlier one is a slip


def beginning(poll: Poll, today: date) -> tuple[date, Takeover | None]:
    """The first day to ask for, and what there is to take over."""
    days = [day for day in _days_with_files(poll) if day <= today]
    last_day = _last_synced(poll)
    if last_day is None or last_day > today + _ONE_DAY:  # in another zone it may be tomorrow
        last_day = max(days, default=None)
    if last_day is None:
        return today - timedelta(days=poll.order.source.start_days_ago), None

    last_day = min(last_day, today)
    day_before = last_day - _ONE_DAY
    kept_since = min([*days, last_day]) if days else day_before
    return min(day_before, today - OPEN_FOR), Takeover(last_day, kept_since)


def _days_with_files(poll: Poll) -> list[date]:
    paths = [path for path in poll.not_downloaded if posixpath.dirname(path) == poll.folder]
    paths += map(str, poll.workspace.locate(poll.folder).glob("*.md"))
    names = (_DAY_FILE.fullmatch(posixpath.basename(path)) for path in paths)
    return sorted(filter(None, (_as_date(name[1]) for name in names if name)))


def _last_synced(poll: Poll) -> date | None:
    data = poll.workspace.read(posixpath.join(poll.folder, "state.json"))
    try:
        return _as_date(json.loads(plain(data or b""))["last_sync_date"])
    except (ValueError, TypeError, KeyError, RecursionError):
        return None  # as AI4PKM does


def _as_date(text: str) -> date | None:
    try:
        day = date.fromisoformat(text)
    except ValueError:
        return None
    return day if day >= _FIRST_DAY else None


def take_over(poll: Poll, state: State, recordings: list[Recording], zone: tzinfo) -> None:
    """Give a home and receipts to those of the recordings that were written before our time."""
    takeover = state.takeover
    assert takeover is not None

    def settle(recording: Recording, day: date, lines: list[Line]) -> None:
        state.homes[recording.id] = Home(day, recording.start)
        state.receipts.setdefault(day, []).extend(map(receipt_for, lines))

    for day in _days_with_files(poll):
        near = [each for each in recordings if _is_near(each, day) and each.id not in state.homes]
        if not near:
            continue
        rows = day_files.rows_in(poll.workspace.read(day_files.path_of(poll, day)) or b"")
        zone_of_file = _zone_of_file(day, rows, lines_of(near, zone), zone)
        of_day = [each for each in near if each.day_in(zone_of_file) == day]
        for recording, count in _held(of_day, rows, zone_of_file):
            lines = lines_of([recording], zone)
            settle(recording, day, lines if day < takeover.last_day else lines[:count])

    for each in recordings:
        day = each.day_in(zone)
        if each.id not in state.homes and day < takeover.kept_since:
            settle(each, day, lines_of([each], zone))


def _is_near(recording: Recording, day: date) -> bool:
    """Whether it may be of that day in some zone."""
    return abs(recording.day_in(UTC) - day) <= _ONE_DAY


def _zone_of_file(day: date, rows: list[str], lines: list[Line], zone: tzinfo) -> tzinfo:
    """Ours, unless more of its rows have the times of another."""
    offsets = day_rows.offsets_shown(lines, rows)
    ours = datetime.fromtimestamp(midnight(day, zone) + 12 * 3600, zone).utcoffset()
    for offset, count in offsets.most_common(1):
        if count > offsets[ours or timedelta()]:
            return timezone(offset)
    return zone


def _held(
    recordings: list[Recording], rows: list[str], zone: tzinfo
) -> Iterator[tuple[Recording, int]]:
    """Those of which the file has something, each with the number of its lines up to the last."""
    lines = lines_of(recordings, zone)
    held = day_rows.held(lines, rows, None)
    for number, recording in enumerate(recordings):
        places = [place for place, line in enumerate(lines) if line.conversation == number]
        said = [place for place in places if lines[place].level == SPEECH]
        # A title alone proves little, since many are alike.
        if found := held.intersection(said or places):
            yield recording, max(found) - places[0] + 1
