"""What a feed node remembers, and which items are new by that.

Traces cannot be kept for ever, so the oldest go. A feed then remembers the time up to which it has
forgotten, and takes no item that is as old. For an item with no date, its place must do: it is old
if it is listed below one that is known.

The same goes for what is older than a new feed's latest, which a feed may list only later.
"""

import time
from collections import defaultdict
from typing import NamedTuple

from msgspec import Struct, structs

from reconcile.sources.client import Validators
from reconcile.sources.feed_items import Feed, Item
from reconcile.sources.feed_traces import Key, Trace, by_key, earlier_trace, traces_of
from reconcile.sources.poll import STATE_BYTES, size_of

FIRST_ITEMS = 5  # of a new feed


class NewItem(NamedTuple):
    """An item that is owed a clipping."""

    item: Item
    trace: Trace


class FeedState(Struct, omit_defaults=True):
    """What is remembered of one feed."""

    site: str = ""
    first_read_at: int = 0
    old_before: int | None = None  # None until it has listed an item
    validators: Validators = Validators()
    traces: list[Trace] = []  # the one that was listed longest ago comes first
    waiting: list[NewItem] = []  # without their text. They may have left the feed by their turn.
    forgotten_until: int | None = None


class State(Struct, omit_defaults=True):
    """Feeds are known by a hash of their URL, which may hold a key."""

    feeds: dict[str, FeedState] = {}
    kept_off: dict[str, float] = {}

    def clipped_elsewhere(self, feed_id: str) -> dict[Key, list[Trace]]:
        """The items that have come through the other feeds, for `came_elsewhere`."""
        others = (feed for other_id, feed in self.feeds.items() if other_id != feed_id)
        clipped = (trace for feed in others for trace in feed.traces if trace.is_clipped)
        found = defaultdict(list)
        for trace in clipped:
            for key in trace.keys_across_feeds():
                found[key].append(trace)
        return found

    def make_room(self, in_use: set[str]) -> None:
        """Forget until the state fits. Feeds that have left the config go first."""
        while (excess := size_of(self) - STATE_BYTES) > 0:
            if unused := [feed_id for feed_id in self.feeds if feed_id not in in_use]:
                del self.feeds[unused[0]]
                continue
            longest = max(self.feeds.values(), key=lambda feed: len(feed.traces))
            if len(longest.traces) < 2:
                return  # there are thousands of feeds, and the tick will name the limit
            enough = excess // size_of(longest.traces[0]) + 1
            _forget(longest, min(enough, len(longest.traces) // 2))


def _forget(state: FeedState, number: int) -> None:
    # A date in the future would shut out all that is yet to come.
    now = time.time()
    times = [trace.time for trace in state.traces[:number] if trace.time < now]
    state.forgotten_until = max([state.forgotten_until or 0, *times])
    del state.traces[:number]


def take_in(state: FeedState, feed: Feed, feed_id: str) -> list[NewItem]:
    """Bring the traces up to date with the feed, and return what is owed, the oldest first."""
    listed = _without_repeats(list(map(NewItem, feed.items, traces_of(feed, feed_id))))
    known = by_key(state.traces)
    earlier = [earlier_trace(each.trace, known) for each in listed]
    newest_known = max((place for place, trace in enumerate(earlier) if trace), default=-1)

    renewed = []
    new = []
    for place, (each, before) in enumerate(zip(listed, earlier, strict=True)):
        if before:
            # With today's guid and link it is still known if the other changes tomorrow.
            renewed.append(structs.replace(each.trace, is_clipped=before.is_clipped))
        elif not _is_forgotten(state, each.item, is_below_known=place < newest_known):
            new.append(each)
    known_places = [each.item.place for each, before in zip(listed, earlier, strict=True) if before]
    old = _start(state, new) if state.old_before is None else _old(state, new, known_places)
    renewed += [each.trace for each in new if each.trace in old]
    new = [each for each in new if each.trace not in old]

    still_listed = set(earlier)
    state.traces = [trace for trace in state.traces if trace not in still_listed] + renewed
    state.site = feed.origin

    new_by_key = by_key(each.trace for each in new)
    dropped_out = [each for each in state.waiting if not earlier_trace(each.trace, new_by_key)]
    return dropped_out + new


def _start(state: FeedState, listed: list[NewItem]) -> set[Trace]:
    """Note where a new feed's past ends, and return the items that belong to it."""
    now = int(time.time())
    state.first_read_at = state.first_read_at or now
    if not listed:
        return set()
    # If the feed was empty at first, all that it has published since is owed.
    old = [
        each.trace
        for each in listed[:-FIRST_ITEMS]
        if not state.first_read_at < each.item.time <= now
    ]
    oldest = min(each.item.time for each in listed)
    state.old_before = min(max((trace.time for trace in old), default=oldest), state.first_read_at)
    return set(old)


def _old(state: FeedState, unknown: list[NewItem], known_places: list[int]) -> set[Trace]:
    """Those that a feed has brought up from its past, as when it is made longer."""
    # At the top, an old date is rather a bookmark's or a draft's. A pinned item stands above news.
    below_all = [each for each in unknown if each.item.place > max(known_places, default=-1)]
    dated = {each.trace for each in below_all if 0 < each.item.time < (state.old_before or 0)}
    undated = {each.trace for each in below_all if known_places and not each.item.time}
    # A few are rather the news of a feed that lists its oldest first.
    return dated | undated if len(undated) > FIRST_ITEMS else dated


def _without_repeats(listed: list[NewItem]) -> list[NewItem]:
    keys: set[Key] = set()
    kept = []
    for each in listed:
        if keys.isdisjoint(each.trace.keys_in_feed()):
            kept.append(each)
        keys.update(each.trace.keys_in_feed())
    return kept


def _is_forgotten(state: FeedState, item: Item, *, is_below_known: bool) -> bool:
    if state.forgotten_until is None:
        return False
    return item.time <= state.forgotten_until if item.time else is_below_known
