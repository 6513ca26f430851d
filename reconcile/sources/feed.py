"""The `feed` source: a clipping for each new item of some RSS or Atom feeds."""

import posixpath
from datetime import datetime
from zoneinfo import ZoneInfo

from msgspec import structs

from reconcile.model.text import count, short_hash
from reconcile.sources import markdown
from reconcile.sources.client import Client, Validators, host_of
from reconcile.sources.clippings import Clipping
from reconcile.sources.errors import Failure, KeptOff, NeedsPerson, Unavailable
from reconcile.sources.feed_items import Item, read_feed
from reconcile.sources.feed_state import FeedState, NewItem, State, take_in
from reconcile.sources.feed_traces import came_elsewhere
from reconcile.sources.poll import Poll, size_of
from reconcile.sources.time_limit import time_limit
from reconcile.vault.letter_case import spellings_in

ITEMS_PER_POLL = 50  # of one feed
WAITING_BYTES = 300_000  # of the state, for the items of all feeds that wait for a later poll
CONVERTING_SECONDS = 20  # for one item's text


def run(poll: Poll) -> None:
    """Poll each feed. Raises Unavailable if none of them answers."""
    state = poll.load_state(State)
    client = Client(allow_private=poll.order.source.allow_private, kept_off=state.kept_off)
    kept_off_before = dict(state.kept_off)
    entries = enumerate(poll.order.source.urls, start=1)
    urls = {short_hash(url.strip()): (number, url) for number, url in entries}
    clipper = _Clipper(poll, client, room=WAITING_BYTES // max(len(urls), 1))

    failures: list[Failure] = []
    for feed_id, (number, url) in urls.items():
        place = f"entry {number} of urls ({host_of(url)})"
        feed = state.feeds.setdefault(feed_id, FeedState())
        try:
            owed = _owed_items(client, feed, feed_id, url, place)
        except NeedsPerson:
            raise
        except Failure as failure:
            failures.append(failure)
            poll.warnings.append(f"A feed is passed over: {failure}.")
            continue
        if owed:
            clipper.work_off(_not_clipped_elsewhere(state, feed_id, owed), feed)

    # A run that fails keeps no state, and would forget for how long to keep off.
    if _none_answered(failures, len(urls)) and state.kept_off == kept_off_before:
        raise Unavailable(f"no feed answers: {failures[0]}")
    if clipper.written:
        poll.news.insert(0, f"{count(clipper.written, 'new clipping')}.")
    state.make_room(in_use=set(urls))
    poll.save_state(state)


def _owed_items(
    client: Client, feed: FeedState, feed_id: str, url: str, place: str
) -> list[NewItem]:
    # The text of items that wait is not kept, so it has to be sent again.
    answer = client.get_own(url, place, known=Validators() if feed.waiting else feed.validators)
    if answer.is_unchanged:
        return []
    owed = take_in(feed, read_feed(answer, url), feed_id)
    feed.validators = answer.validators
    return owed


def _not_clipped_elsewhere(state: State, feed_id: str, owed: list[NewItem]) -> list[NewItem]:
    """The others leave their traces in this feed too, which may outlive the other."""
    elsewhere = state.clipped_elsewhere(feed_id)
    links = {trace.link for trace in state.feeds[feed_id].traces}
    left = []
    for each in owed:
        if not came_elsewhere(each.trace, elsewhere, link_recurs=each.trace.link in links):
            left.append(each)
        else:
            state.feeds[feed_id].traces.append(structs.replace(each.trace, is_clipped=True))
    return left


def _none_answered(failures: list[Failure], feeds: int) -> bool:
    if len(failures) < feeds or all(isinstance(each, KeptOff) for each in failures):
        return False
    return all(isinstance(each, Unavailable) for each in failures)


class _Clipper:
    """Writes the clippings of one poll."""

    def __init__(self, poll: Poll, client: Client, room: int) -> None:
        """`room` is the bytes of state for each feed's waiting items."""
        self.written = 0
        self._poll = poll
        self._client = client
        self._room = room
        self._names = spellings_in(poll.workspace)
        for path in poll.not_downloaded:
            self._names.add(path)

    def work_off(self, owed: list[NewItem], feed: FeedState) -> None:
        """Clip the oldest, and let the rest wait. What the state has no room for cannot wait."""
        short = [each._replace(item=structs.replace(each.item, html="")) for each in owed]
        bytes_left = sum(map(size_of, short))
        done = 0
        for each in owed:
            has_had_enough = done >= ITEMS_PER_POLL or self._poll.is_out_of_time
            if has_had_enough and bytes_left <= self._room:
                break
            self._write(self._clipping_of(each.item, feed.site))
            feed.traces.append(structs.replace(each.trace, is_clipped=True))
            bytes_left -= size_of(short[done])
            done += 1
        feed.waiting = short[done:]

    def _write(self, clipping: Clipping) -> None:
        path = self._names.free_name(posixpath.join(self._poll.folder, clipping.file_name))
        self._names.add(path)
        self._poll.write(path, clipping.as_note())
        self.written += 1

    def _clipping_of(self, item: Item, site: str) -> Clipping:
        source = markdown.inert_url(item.link or site)
        article = self._article_of(item) or Clipping(source=source)
        published = article.published
        if item.time:
            zone = ZoneInfo(self._poll.order.timezone)
            published = datetime.fromtimestamp(item.time, zone).date().isoformat()
        return Clipping(
            source=source,
            title=item.title or article.title,
            author=item.author or article.author,
            published=published,
            body=max(article.body, self._text_of(item, source), key=markdown.length_of),
        )

    def _article_of(self, item: Item) -> Clipping | None:
        if not self._poll.order.source.full_text or not item.link or self._poll.is_out_of_time:
            return None
        # It is slow to import, and most polls find nothing.
        from reconcile.sources.articles import fetch_article

        try:
            return fetch_article(self._client, item.link)
        except Failure as failure:
            self._poll.news.append(f"An item has only its feed's text: {failure}.")
            return None

    def _text_of(self, item: Item, source: str) -> str:
        too_slow = Failure(f"The text of {source} took too long to read, and was left out.")
        try:
            with time_limit(CONVERTING_SECONDS, too_slow):
                return markdown.from_html(item.html, source)
        except Failure as failure:
            self._poll.news.append(str(failure))
            return ""
