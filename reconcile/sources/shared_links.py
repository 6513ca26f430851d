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
# Without such a sign between them, the words are more likely a sentence than a title.
_AFTER_TITLE = re.compile(rf"(?P<title>.+?)(?::|\s[-|\u2013\u2014])\s+(?P<url>{_URL})", re.I)
# A list item, a quote, code, an embed, a comment, or a link of its own.
_NO_TITLE = re.compile(r"^(?:[-*+]\s|>|```|~~~|!\[)|%%|\[\[|https?://", re.IGNORECASE)


class SharedLink(NamedTuple):
    """What such a note says."""

    url: str
    title: str = ""
    rest: str = ""  # the body, less a line that holds nothing but the URL


def shared_link(note: Note) -> SharedLink | None:
    """None if the note holds anything else."""
    if note.flaw or len(note.body) > _LONGEST_BODY:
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
    if len(lines) == 1:
        return _in_line(lines[0], body)
    if len(lines) > 2:
        return None
    for line, other in (lines, reversed(lines)):
        link = _in_line(line, body)
        if link and _is_title(other.strip()):
            return link._replace(title=link.title or other.strip().lstrip("# "))
    return None


def _in_line(line: str, body: str) -> SharedLink | None:
    text = line.strip()
    if found := _BARE.fullmatch(text) or _IN_BRACKETS.fullmatch(text):
        return SharedLink(found["url"], rest=body.replace(line, "", 1))
    found = _LINK.fullmatch(text) or _AFTER_TITLE.fullmatch(text)
    if found is None or "](" in found["url"]:
        return None
    if found["title"] == found["url"]:
        return SharedLink(found["url"], rest=body)
    return SharedLink(found["url"], found["title"], body) if _is_title(found["title"]) else None


def _is_title(text: str) -> bool:
    return len(text) <= _LONGEST_TITLE and not _NO_TITLE.search(text)
