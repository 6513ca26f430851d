"""Reads the items of an RSS or Atom feed."""

import calendar
import html
import io
from typing import Any
from urllib.parse import urljoin

import feedparser
from msgspec import Struct

from reconcile.sources import markdown
from reconcile.sources.client import Answer
from reconcile.sources.errors import Failure
from reconcile.sources.plain_text import words
from reconcile.sources.time_limit import time_limit

READING_SECONDS = 60
_YEAR_9000 = 221_845_392_000


class Item(Struct, frozen=True, omit_defaults=True):
    """One item, in the feed's own words."""

    guid: str = ""
    link: str = ""  # empty unless it is for the web
    title: str = ""
    author: str = ""
    time: int = 0  # when it was published; 0 if the feed does not say
    html: str = ""


class Feed(Struct, frozen=True):
    """What a feed holds at present."""

    site: str  # its home page
    items: list[Item]  # the oldest first


def read_feed(answer: Answer) -> Feed:
    """Raises a Failure if it is no feed."""
    too_slow = Failure(f"{answer.url} took over {READING_SECONDS} s to read; use a shorter feed")
    with time_limit(READING_SECONDS, too_slow):
        try:
            feed = _feed_in(answer)
        except Exception:  # the parsers raise all kinds, and no feed may stop the others
            feed = None
    if feed is None:
        raise Failure(f"{answer.url} is no RSS or Atom feed that can be read; check the URL")
    return feed


def _feed_in(answer: Answer) -> Feed | None:
    # Given bytes and not a stream, the library would first try them as the name of a file.
    parsed = feedparser.parse(
        io.BytesIO(answer.body),
        response_headers={"content-type": answer.headers.get("Content-Type", "text/xml")},
        sanitize_html=False,
        resolve_relative_uris=False,
    )
    if not parsed.get("version") or (_is_malformed(parsed) and not parsed.entries):
        return None
    author = parsed.feed.get("author", "")
    items = [_item(entry, answer.url, author) for entry in parsed.entries]

    # Feeds list the newest first, which is all there is to go by unless each item has a date.
    items.reverse()
    if all(item.time for item in items):
        items.sort(key=lambda item: item.time)
    # The feed's own URL may hold a key, so it stands in no note.
    site = _web_link(parsed.feed.get("link", ""), answer.url) or _web_link("/", answer.url)
    return Feed(site, [item for item in items if item.link or item.title or item.html])


def _is_malformed(parsed: Any) -> bool:
    remark = parsed.get("bozo_exception")
    return remark is not None and not isinstance(remark, feedparser.ThingsNobodyCaresAboutButMe)


def _item(entry: Any, base: str, author_of_feed: str) -> Item:
    guid = words(entry.get("id", ""))
    link = entry.get("link", "")
    if link == entry.get("id") and not link.lower().startswith(("http://", "https://")):
        link = ""  # the library has put the guid in place of a link that is missing
    enclosure = next((each.get("href", "") for each in entry.get("enclosures", [])), "")
    texts = [*entry.get("content", []), entry.get("summary_detail")]
    return Item(
        guid=guid,
        link=_web_link(link or enclosure, base),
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
