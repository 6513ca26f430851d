"""Reads the items of an RSS or Atom feed."""

import calendar
import html
import io
import re
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

import feedparser
from msgspec import Struct, structs

from reconcile.sources import markdown
from reconcile.sources.client import Answer
from reconcile.sources.errors import Failure
from reconcile.sources.plain_text import words
from reconcile.sources.time_limit import time_limit

READING_SECONDS = 60
_YEAR_9000 = 221_845_392_000
_END_OF_FEED = re.compile(rb"</(?:\w+:)?(?:rss|feed|RDF)\s*>", re.IGNORECASE)
# A part of a URL that looks like no word. In a path, a shorter one is rather a name: `pycon2026`.
_KEY_IN_QUERY = re.compile(r"(?=[\w-]*\d)[\w-]{8,}|\w{16,}")
_KEY_IN_PATH = re.compile(r"(?=[\w-]*\d)[\w-]{12,}|\w{16,}")


class Item(Struct, frozen=True, omit_defaults=True):
    """One item, in the feed's own words."""

    guid: str = ""
    link: str = ""  # empty unless it is for the web
    title: str = ""
    author: str = ""
    time: int = 0  # when it was published; 0 if the feed does not say
    html: str = ""
    place: int = 0  # in the feed, from the top


class Feed(Struct, frozen=True):
    """What a feed holds at present."""

    site: str  # its home page
    items: list[Item]  # the oldest first

    @property
    def origin(self) -> str:
        """The site without its path, for a note. Many a feed gives its own URL, key and all."""
        parts = urlsplit(self.site)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}/"


def read_feed(answer: Answer, url: str) -> Feed:
    """`url` is the one that was asked for. Raises a Failure if it is no feed, or half of one."""
    too_slow = Failure(f"{answer.place} took over {READING_SECONDS} s to read; use a shorter feed")
    with time_limit(READING_SECONDS, too_slow):
        try:
            feed = _feed_in(answer, _keys_in(url) | _keys_in(answer.url))
        except Exception:  # the parsers raise all kinds, and no feed may stop the others
            feed = None
    if feed is None:
        raise Failure(f"{answer.place} is no RSS or Atom feed that can be read; check the URL")
    return feed


def _keys_in(url: str) -> set[str]:
    parts = urlsplit(url)
    in_path = _KEY_IN_PATH.findall(unquote(parts.path))
    return {*in_path, *_KEY_IN_QUERY.findall(unquote(parts.query))}


def _feed_in(answer: Answer, keys: set[str]) -> Feed | None:
    # Given bytes and not a stream, the library would first try them as the name of a file.
    parsed = feedparser.parse(
        io.BytesIO(answer.body),
        response_headers={"content-type": answer.headers.get("Content-Type", "text/xml")},
        sanitize_html=False,
        resolve_relative_uris=False,
    )
    if not parsed.get("version"):
        return None
    # Of one that is cut off, neither the last item's text nor the latest five can be known.
    if _is_malformed(parsed) and not (parsed.entries and _END_OF_FEED.search(answer.body)):
        return None
    author = parsed.feed.get("author", "")
    items = [
        structs.replace(_item(entry, answer.url, author, keys), place=place)
        for place, entry in enumerate(parsed.entries)
    ]

    # Feeds list the newest first, which is all there is to go by unless each item has a date.
    items.reverse()
    if all(item.time for item in items):
        items.sort(key=lambda item: item.time)
    site = _web_link(parsed.feed.get("link", ""), answer.url) or _web_link("/", answer.url)
    return Feed(site, [item for item in items if item.link or item.title or item.html])


def _is_malformed(parsed: Any) -> bool:
    remark = parsed.get("bozo_exception")
    return remark is not None and not isinstance(remark, feedparser.ThingsNobodyCaresAboutButMe)


def _item(entry: Any, base: str, author_of_feed: str, keys: set[str]) -> Item:
    guid = words(entry.get("id", ""))
    link = entry.get("link", "")
    if link == entry.get("id") and not link.lower().startswith(("http://", "https://")):
        link = ""  # the library has put the guid in place of a link that is missing
    enclosure = next((each.get("href", "") for each in entry.get("enclosures", [])), "")
    address = _web_link(link or enclosure, base)
    # A private feed's key is in its enclosures, and in what is relative to its own URL.
    if address != link.strip() and not keys.isdisjoint(_keys_in(address)):
        address = ""
    texts = [*entry.get("content", []), entry.get("summary_detail")]
    return Item(
        guid=guid,
        link=address,
        title=markdown.text_of(_as_html(entry.get("title_detail"))),
        author=words(entry.get("author") or author_of_feed),
        time=_time_of(entry),
        html=max(map(_as_html, texts), key=len) or entry.get("summary", ""),
    )


def _as_html(text: Any) -> str:
    """Of a title, summary or content, each of which says what type it is."""
    if not text:
        return ""
    value = str(text.get("value", ""))
    if "html" in text.get("type", ""):
        return value
    return html.escape(value).replace("\n\n", "\n<p>")


def _web_link(written: str, base: str) -> str:
    try:
        link = urljoin(base, words(written)) if written.strip() else ""
    except ValueError:
        return ""
    return link if link.lower().startswith(("http://", "https://")) else ""


def _time_of(entry: Any) -> int:
    try:
        seconds = calendar.timegm(entry.get("published_parsed") or entry["updated_parsed"])
    except (KeyError, TypeError, ValueError):
        return 0
    return seconds if 0 < seconds < _YEAR_9000 else 0
