"""Tells a note that holds only a URL, in the forms in which phones and browsers share one."""

import re
from typing import NamedTuple

from reconcile.model.text import as_text, lookup
from reconcile.vault.note import Note, split_lines

_LONGEST_TITLE = 300
_LONGEST_BODY = 10_000

_URL = r"https?://[^\s<>]+"
_BARE = re.compile(rf"(?P<url>{_URL})", re.IGNORECASE)
_IN_BRACKETS = re.compile(rf"<(?P<url>{_URL})>", re.IGNORECASE)
_LINK = re.compile(rf"\[(?P<title>.*)\]\(<?(?P<url>{_URL})>?\)", re.IGNORECASE)
_AFTER_TITLE = re.compile(rf"(?P<title>.+?)(?::|\s[-|\u2013\u2014])\s+(?P<url>{_URL})", re.I)
# With no such sign between them, the words may be a sentence of which the URL is a part.
_AFTER_WORDS = re.compile(rf"(?P<title>.+?)\s+(?P<url>{_URL})(?<![.,;?!])", re.IGNORECASE)
_LEADS_ON = re.compile(
    r"\b(?:about|and|as|at|by|for|from|here|in|into|is|like|of|on|or|see|than|the|this|to|under|with)$"
)
_TASK = re.compile(r"\s*[-*+]\s+\[.\](?:\s|$)")
_BULLET = re.compile(r"^[-*+]\s+")
_TAG = re.compile(r"(?<!\S)#[\w/-]+(?!\S)")
# A list item, a task, a quote, code, an embed, a comment, or a link of its own.
_NO_TITLE = re.compile(r"^(?:[-*+]\s|\[.\](?:\s|$)|>|```|~~~|!\[)|%%|\[\[|https?://", re.IGNORECASE)


class SharedLink(NamedTuple):
    """What such a note says."""

    url: str
    title: str = ""
    rest: str = ""  # the body, less a line that holds nothing but the URL


def may_be_shared_link(body: str) -> bool:
    """A quick test, which spares the scan parsing most notes."""
    return len(body) <= _LONGEST_BODY and (not body.strip() or "://" in body)


def shared_link(note: Note) -> SharedLink | None:
    """None if the note holds anything else."""
    if note.flaw or not may_be_shared_link(note.body):
        return None
    lines = [line for line in split_lines(note.body) if line.strip()]
    source = as_text(lookup(note.properties, "source"))
    if not lines:
        url = source or as_text(lookup(note.properties, "url"))
        is_emptied_clipping = lookup(note.properties, "published") is not None
        return SharedLink(url) if _BARE.fullmatch(url) and not is_emptied_clipping else None

    link = _in_lines(lines, note.body)
    if link and _BARE.fullmatch(source) and (source != link.url or len(lines) > 1):
        return None  # it is a clipping already, if a short one
    return link


def _in_lines(lines: list[str], body: str) -> SharedLink | None:
    if any(map(_TASK.match, lines)):
        return None
    lines = [line for line in lines if _TAG.sub("", line).strip()]
    if len(lines) == 1:
        return _in_line(lines[0], body) or _after_words(lines[0], body)
    if len(lines) != 2:
        return None
    for line, other in (lines, reversed(lines)):
        link = _in_line(line, body)
        if link and _is_title(other.strip()):
            return link._replace(title=link.title or other.strip().lstrip("# "))
    return None


def _in_line(line: str, body: str) -> SharedLink | None:
    text = _plain(line)
    if found := _BARE.fullmatch(text) or _IN_BRACKETS.fullmatch(text):
        rest = body if _TAG.search(line) else body.replace(line, "", 1)
        return SharedLink(found["url"], rest=rest)
    found = _LINK.fullmatch(text) or _AFTER_TITLE.fullmatch(text)
    if found is None or "](" in found["url"]:
        return None
    if found["title"] == found["url"]:
        return SharedLink(found["url"], rest=body)
    return SharedLink(found["url"], found["title"], body) if _is_title(found["title"]) else None


def _after_words(line: str, body: str) -> SharedLink | None:
    """As Android shares a page."""
    found = _AFTER_WORDS.fullmatch(_plain(line))
    if found is None or _LEADS_ON.search(found["title"]) or not _is_title(found["title"]):
        return None
    return SharedLink(found["url"], found["title"], body)


def _plain(line: str) -> str:
    """Without a bullet or tags."""
    return _TAG.sub("", _BULLET.sub("", line.strip())).strip()


def _is_title(text: str) -> bool:
    return len(text) <= _LONGEST_TITLE and not _NO_TITLE.search(text)
