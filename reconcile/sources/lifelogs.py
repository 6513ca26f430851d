"""Asks the Limitless service for the conversations of one day."""

import json
import re
from collections.abc import Iterator
from datetime import date, datetime, time, tzinfo
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

import msgspec
from msgspec import Struct

from reconcile.config.source_orders import Order
from reconcile.model.text import short_hash
from reconcile.sources.client import Client, host_of
from reconcile.sources.errors import Failure, NeedsPerson, Refused

PAGE_SIZE = 10  # the most that the service gives
MOST_PAGES = 200  # of one day

_KEY_REFUSED = (401, 403)
_LIKELY_YEARS = range(2000, 9000)  # a time of zero stands for none
_ID_LENGTH = 12


class Content(Struct, rename="camel"):
    """A heading, something that was said, or a type that we do not know."""

    type: str | None = None
    content: str | None = None
    speaker_name: str | None = None
    start_time: str | None = None
    children: "list[Content] | None" = None


class Lifelog(Struct, rename="camel"):
    """One conversation."""

    id: str | int | None = None
    start_time: str | None = None
    is_starred: bool | None = None
    contents: list[Content] | None = None


class Recording(Struct, frozen=True):
    """A lifelog, with what the service may have left out."""

    id: str  # a hash
    start: int  # in seconds since 1970
    lifelog: Lifelog

    def day_in(self, zone: tzinfo) -> date:
        """On which it began."""
        return datetime.fromtimestamp(self.start, zone).date()


class _Data(Struct):
    lifelogs: list[Lifelog]


class _Paging(Struct, rename="camel"):
    next_cursor: str | None = None


class _Meta(Struct):
    lifelogs: _Paging | None = None


class _Page(Struct):
    data: _Data
    meta: _Meta | None = None

    @property
    def next_cursor(self) -> str | None:
        return self.meta.lifelogs.next_cursor if self.meta and self.meta.lifelogs else None


def local_time(written: str | None, zone: tzinfo) -> datetime | None:
    """A time of the service's. One without an offset is in the zone that was asked for."""
    try:
        moment = datetime.fromisoformat(written or "")
        moment = moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)
    except (ValueError, OverflowError):
        return None
    return moment if moment.year in _LIKELY_YEARS else None


def midnight(day: date, zone: tzinfo) -> int:
    """When the day begins, in seconds since 1970."""
    return int(datetime.combine(day, time(), zone).timestamp())


def flattened(contents: list[Content] | None) -> Iterator[Content]:
    """Each, and then its children."""
    for content in contents or []:
        yield content
        yield from flattened(content.children)


class Service:
    """The user's account."""

    def __init__(self, order: Order, client: Client) -> None:
        """Raises NeedsPerson if there is no key."""
        self._client = client
        self._zone = ZoneInfo(order.timezone)
        self._url = f"{order.source.api_base_url.strip().rstrip('/')}/lifelogs"
        self._place = f"the service at {host_of(self._url)}"
        self._key = order.source.api_key.strip()
        setting = "{source: {api_key: ...}}"
        self._remedy = f"put the key into secrets.yaml, as nodes: {{{order.node}: {setting}}}"
        if not re.fullmatch(r"[ -~]+", self._key):
            raise NeedsPerson(f"{order.node} has no usable api_key; {self._remedy}")

    def recordings_of(self, day: date) -> list[Recording]:
        """Raises a Failure unless it has them all."""
        return [self._recording(lifelog, day) for lifelog in self._all_pages(day)]

    def _recording(self, lifelog: Lifelog, day: date) -> Recording:
        written = [lifelog.start_time, *(each.start_time for each in flattened(lifelog.contents))]
        first = next(filter(None, (local_time(each, self._zone) for each in written)), None)
        start = int(first.timestamp()) if first else midnight(day, self._zone)
        name = repr(lifelog) if lifelog.id in (None, "") else lifelog.id
        return Recording(short_hash(name)[:_ID_LENGTH], start, lifelog)

    def _all_pages(self, day: date) -> Iterator[Lifelog]:
        query = {
            "date": day.isoformat(),
            "timezone": self._zone.key,
            "direction": "asc",
            "limit": str(PAGE_SIZE),
        }
        cursors: set[str] = set()
        while len(cursors) < MOST_PAGES:
            page = self._page(query)
            yield from page.data.lifelogs
            if not page.next_cursor:
                return
            if page.next_cursor in cursors:
                break
            cursors.add(page.next_cursor)
            query["cursor"] = page.next_cursor
        raise Failure(f"{self._place} gives pages without end for {day}; try again later")

    def _page(self, query: dict[str, str]) -> _Page:
        url = f"{self._url}?{urlencode(query, errors='replace')}"
        try:
            answer = self._client.get_own(url, self._place, key={"X-API-Key": self._key})
        except Refused as refusal:
            if refusal.status in _KEY_REFUSED:
                raise NeedsPerson(f"{self._place} refuses the api_key; {self._remedy}") from None
            raise
        try:
            # Unlike msgspec's, this reader lets half a character pass.
            return msgspec.convert(json.loads(answer.body), _Page)
        except (ValueError, msgspec.ValidationError, RecursionError) as error:
            raise Failure(
                f"{self._place} gives no list of lifelogs ({error}); check api_base_url"
            ) from None
