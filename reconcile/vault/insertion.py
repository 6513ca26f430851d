"""Puts a new text into a note: in the place of its body, or of a marker.

The new text has LF line ends, and gets those of the note.
"""

import contextlib
import re

from reconcile.vault.comments import MARK
from reconcile.vault.encoding import Text, unix_lines
from reconcile.vault.header import parse_for_editing
from reconcile.vault.markers import Found
from reconcile.vault.note import Note, parse
from reconcile.vault.open_ends import closed

_LINE_END = re.compile(r"[\r\n]|\Z")
# Indentation, quote marks and bullets: what makes a line part of a quote or a list.
_MARGIN = re.compile(r"(?:[ \t>]|(?:[-*+]|\d{1,9}[.)])[ \t])*")
_BULLET_SIGN = re.compile(r"[^ \t>]")
# What means something only at the start of a line: a fence, a heading, a list, a quote, a table.
_BLOCK_START = re.compile(r"```|~~~|#{1,6} |[-*+] |\d{1,9}[.)] |>|\|")
_BARE_BAR = re.compile(r"(?<!\\)\|")


def with_body(saved: Text, body: str, *, has_properties: bool) -> str:
    """The note's own frontmatter stays byte for byte. Any that comes with `body` is left out."""
    note = parse_for_editing(saved.text) if has_properties else Note(saved.text)
    # The blank line below the frontmatter, if the note has one, is kept too.
    old_body = note.body.lstrip("\r\n")
    # A template may have left a second header, which is part of the body.
    if has_properties and not parse(old_body).opening:
        while (written := parse(body)).opening:
            body = written.body.lstrip("\n")
    head = saved.text[: len(saved.text) - len(old_body)]
    if head and head[-1] not in "\r\n":
        head += saved.newline
    return head + _as_saved(saved, f"{body}\n")


def in_place_of_marker(saved: Text, marker: Found, new: str) -> str:
    """A comment is replaced. Any other marker is a line of the user's, and gets `new` below it."""
    text = saved.text
    with contextlib.suppress(TimeoutError):  # the reply is paid for, and is of use as it is
        new = closed(new)
    body_start = len(text) - len(parse(text).body)
    if marker.start < body_start:
        # A property has no room for paragraphs.
        head = text[:body_start]
        gap = "" if head[-1] in "\r\n" else "\n"
        return head + _as_saved(saved, f"{gap}{new}\n\n") + text[body_start:]

    line_start = max(text.rfind(end, 0, marker.start) for end in "\r\n") + 1
    is_comment = marker.text.startswith(MARK) and marker.cuts == ((marker.start, marker.end),)
    line_end = _LINE_END.search(text, marker.end)
    assert line_end  # the end of the text is one
    if is_comment:
        left = text[line_start : marker.start]
        fitted = _fitted(new, left=left, right=text[marker.end : line_end.start()])
        head = text[: marker.start] or _before_a_rule(saved, new)
        return head + _as_saved(saved, fitted) + text[marker.end :]

    rest = text[line_end.start() :]
    is_followed = unix_lines(rest[:4]).removeprefix("\n")[:1] not in ("", "\n")
    paragraph = f"\n\n{new}\n" if is_followed else f"\n\n{new}"
    return text[: line_end.start()] + _as_saved(saved, paragraph) + rest


def _before_a_rule(saved: Text, new: str) -> str:
    """At the very start of a note, `---` would open frontmatter."""
    return saved.newline if new.startswith("---") else ""


def _fitted(new: str, *, left: str, right: str) -> str:
    """The text as it stays inside its table cell, quote or list item, with its blocks whole."""
    margin = _MARGIN.match(left)
    assert margin  # it may be empty
    words_before = left[margin.end() :]
    if words_before.startswith("|"):
        return _BARE_BAR.sub(r"\\|", new).replace("\n", "<br>")

    indent = _BULLET_SIGN.sub(" ", margin[0])
    first, *others = new.split("\n")
    if words_before and _BLOCK_START.match(first):
        others.insert(0, first)
        first = ""
    fitted = "\n".join([first, *(indent + line if line else indent.rstrip() for line in others)])
    # Words after a closing fence would keep it from closing.
    if right.strip() and new.endswith(("```", "~~~")):
        fitted += f"\n{indent}"
    return fitted


def _as_saved(saved: Text, new: str) -> str:
    return new.replace("\n", saved.newline)
