"""What a feed node remembers, and which items are new by that.

Traces cannot be kept for ever, so the oldest go. A feed then remembers the time up to which it has
forgotten, and takes no item that is as old. For an item with no date, its place must do: it is old
if it is listed below one that is known.
"""

import time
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

    site: str = ""  # empty until it has been read once
    validators: Validators = Validators()
    traces: list[Trace] = []  # the one that was listed longest ago comes first
    waiting: list[NewItem] = []  # without their text. They may have left the feed by their turn.
    forgotten_until: int | None = None
    told_at: float = 0.0  # when the user was last told that it is broken


class State(Struct, omit_defaults=True):
    """Feeds are known by a hash of their URL, which may hold a key."""

    feeds: dict[str, FeedState] = {}
    kept_off: dict[str, float] = {}

    def clipped_elsewhere(self, feed_id: str) -> set[Key]:
        """The keys of the items that have come through the other feeds."""
        others = (feed for other_id, feed in self.feeds.items() if other_id != feed_id)
        clipped = (trace for feed in others for trace in feed.traces if trace.is_clipped)
        return {key for trace in clipped for key in trace.keys_across_feeds()}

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
    if not state.site:
        renewed += [each.trace for each in new[:-FIRST_ITEMS]]
        new = new[-FIRST_ITEMS:]

    still_listed = set(earlier)
    state.traces = [trace for trace in state.traces if trace not in still_listed] + renewed
    state.site = feed.site

    new_by_key = by_key(each.trace for each in new)
    dropped_out = [each for each in state.waiting if not earlier_trace(each.trace, new_by_key)]
    return dropped_out + new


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
