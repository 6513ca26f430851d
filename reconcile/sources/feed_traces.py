"""How an item is known again, when feeds keep nothing about it the same.

A site that moves changes its links, and one with new software its guids. Titles are corrected, and
dates renewed. Yet some feeds give all their items one link, or one guid. So an item leaves a trace
of all four, less those that it shares with another item of its feed. It is the item of an earlier
trace if they agree in:

- the guid;
- within one feed, any two of link, title and time. The link alone will not do, or a page that has
  new content each day would come only once;
- across feeds, the link, unless the time or the feed's past speaks against it.

But an item with a new guid and a clearly later time is new, like next week's "Weekly update".
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from msgspec import Struct

from reconcile.model.text import short_hash
from reconcile.sources.feed_items import Feed, Item

_HASH_LENGTH = 12
_CLEARLY_APART = 18 * 3600  # more than a wrong time zone, and less than from one day to the next
# A guid such as `17` means something only within its feed.
_WORLDWIDE_GUID = re.compile(r"https?://|tag:|urn:|[0-9a-f-]{32,}$", re.IGNORECASE)
_SCHEME = re.compile(r"^https?://(?:www\.)?", re.IGNORECASE)
_TRACKING = re.compile(r"(?:utm_\w+|fbclid|gclid|mc_[ce]id)=")

Key = tuple[str | int, ...]


class Trace(Struct, frozen=True, array_like=True):
    """What the state keeps of an item. All but the time are hashes, and may be empty."""

    guid: str
    link: str
    title: str
    time: int
    has_guid: bool  # else `guid` is made of the rest
    is_clipped: bool = False  # else it was passed over, as older than a new feed's latest

    def keys_in_feed(self) -> Iterator[Key]:
        """An item of the same feed with one of these is the same. The surest come first."""
        yield ("guid", self.guid)
        if self.link and self.title:
            yield ("link and title", self.link, self.title)
        if self.link and self.time:
            yield ("link and time", self.link, self.time)
        if self.title and self.time:
            yield ("title and time", self.title, self.time)

    def keys_across_feeds(self) -> Iterator[Key]:
        """An item of another feed with one of these may be the same."""
        yield ("guid", self.guid)
        if self.link:
            yield ("link", self.link)


def traces_of(feed: Feed, feed_id: str) -> list[Trace]:
    """One for each item, in their order."""
    # An item that is merely listed twice shares nothing with another.
    distinct = {(_bare(item.link), item.title, item.time, item.html): item for item in feed.items}
    guids = Counter(item.guid for item in distinct.values())
    links = Counter(_bare(item.link) for item in distinct.values())
    titles = Counter((item.title, item.time) for item in distinct.values())
    links[_bare(feed.site)] += 1

    traces = []
    for item in feed.items:
        has_own_link = item.link and links[_bare(item.link)] == 1
        has_own_title = item.title and (not item.time or titles[item.title, item.time] == 1)
        traces.append(
            Trace(
                guid=_guid(item, feed_id, is_shared=guids[item.guid] > 1),
                link=_hash(_bare(item.link)) if has_own_link else "",
                title=_hash(item.title) if has_own_title else "",
                time=item.time,
                has_guid=bool(item.guid) and guids[item.guid] == 1,
            )
        )
    return traces


def by_key(traces: Iterable[Trace]) -> dict[Key, Trace]:
    """The traces of one feed, for `earlier_trace`."""
    return {key: trace for trace in traces for key in trace.keys_in_feed()}


def earlier_trace(trace: Trace, known: dict[Key, Trace]) -> Trace | None:
    """What the same item has left before in its feed."""
    for key in trace.keys_in_feed():
        earlier = known.get(key)
        if earlier is None:
            continue
        # Without a guid, a later time may only be that at which the feed was built.
        has_new_guid = trace.has_guid and trace.guid != earlier.guid
        if not has_new_guid or _seconds_after(trace, earlier) < _CLEARLY_APART:
            return earlier
    return None


def came_elsewhere(trace: Trace, clipped: dict[Key, list[Trace]], *, link_recurs: bool) -> bool:
    """`link_recurs` says that the item's own feed has had its link before, for another item."""

    def is_same(other: Trace) -> bool:
        if other.guid == trace.guid:
            return True
        seconds = _seconds_after(trace, other)
        if link_recurs and seconds >= _CLEARLY_APART:
            return False
        if (trace.title and trace.title == other.title) or (
            trace.time and trace.time == other.time
        ):
            return True
        return not link_recurs and seconds > -_CLEARLY_APART

    return any(
        is_same(other) for key in trace.keys_across_feeds() for other in clipped.get(key, [])
    )


def _seconds_after(trace: Trace, other: Trace) -> int:
    """0 unless both have a time."""
    return trace.time - other.time if trace.time and other.time else 0


def _guid(item: Item, feed_id: str, *, is_shared: bool) -> str:
    if item.guid and not is_shared:
        return _hash(item.guid) if _WORLDWIDE_GUID.match(item.guid) else _hash(feed_id, item.guid)
    if item.link and not item.title and not item.time:
        return _hash(feed_id, _bare(item.link))
    return _hash(feed_id, _bare(item.link), item.title, item.time or item.html)


def _bare(link: str) -> str:
    """A link without what differs between two ways to one page."""
    address, _, fragment = _SCHEME.sub("", link).partition("#")
    place, _, query = address.partition("?")
    host, _, path = place.partition("/")
    kept = "&".join(part for part in query.split("&") if not _TRACKING.match(part))
    return unquote(f"{host.lower()}/{path.rstrip('/')}?{kept}#{fragment}")


def _hash(*parts: object) -> str:
    return short_hash(*parts)[:_HASH_LENGTH]
