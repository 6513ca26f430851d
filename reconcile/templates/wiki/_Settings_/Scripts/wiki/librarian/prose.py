"""The part of a note's body that Obsidian reads as Markdown, and the links in it.

Python's library has no Markdown parser. This knows what commonly looks like a link and is none:
code, maths, HTML comments and tags, and escaped brackets.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

# What stands before a line's text: indentation, and the marks of quotes and lists.
_MARGIN = re.compile(r"(?:[ \t>]|[-*+][ \t]|\d{1,9}[.)][ \t])*")
_FENCE = re.compile(r"`{3,}(?=[^`]*$)|~{3,}")
_OPENS_ITEM = re.compile(r"[ \t]*(?:[-*+][ \t]|\d{1,9}[.)][ \t]|\[\^[^\]]+\]:)")

_WIKILINK = r"\[\[(?P<wiki>[^\[\]\n]+)\]\]"
_MARKDOWN_LINK = r"""
    \[ (?: [^\[\]\n] | \[ [^\[\]\n]* \] | \[\[ [^\[\]\n]* \]\] )* \]
    \( [ ]* (?: < (?P<angled> [^<>\n]+ ) >
              | (?P<bare> (?: [^ \t\n()\\] | \\. | \( [^ \t\n()]* \) )+ ) )
    (?: [ ]+ (?: "[^"\n]*" | '[^'\n]*' ) )? [ ]* \)
"""
LINK = re.compile(f"{_WIKILINK}|{_MARKDOWN_LINK}", re.VERBOSE)
# Whichever starts first wins, so a backtick in a link opens no code. The limits on length keep
# a page full of unclosed marks from taking hours.
_LINK_OR_LOOKALIKE = re.compile(
    rf"""
      \\ .
    | (?<!`) (?P<ticks> `+ ) (?!`) [^\n]{{1,2000}}? (?<!`) (?P=ticks) (?!`)
    | \$\$ [\s\S]{{1,5000}}? \$\$
    | \$ (?![\s$]) [^$|\n]+ (?<!\s) \$ (?!\d)
    | <!-- [\s\S]{{0,5000}}? -->
    | <code> .{{0,2000}}? </code>
    | < [a-zA-Z]+ [ ] [\w-]+ = [^<>\n]* >
    | (?P<link> {LINK.pattern} )
    """,
    re.VERBOSE,
)
_LEAVES_THE_VAULT = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:|//")


class Link(NamedTuple):
    path: str  # empty in a link to a part of the same note
    part: str  # a heading or a `^block`, without the first `#`

    def __str__(self) -> str:
        return f"{self.path}#{self.part}" if self.part else self.path


def without_code_blocks(body: str) -> str:
    """The body with an empty line for each line of fenced or indented code."""
    kept: list[str] = []
    fence = ""
    is_fence_quoted = False
    is_in_list = False
    for line in body.split("\n"):
        text = _MARGIN.sub("", line, count=1)
        is_quoted = line.lstrip().startswith(">")
        if is_fence_quoted and not is_quoted:
            fence = ""  # it ends with its quote

        if fence:
            if text.startswith(fence) and not text.rstrip().strip(fence[0]):
                fence = ""
            kept.append("")
            continue

        follows_text = bool(kept and kept[-1].strip())
        is_indented = line.startswith(("    ", "\t"))
        if is_indented and not is_in_list and not follows_text:
            kept.append("")
            continue

        if _OPENS_ITEM.match(line):
            is_in_list = True
        elif line[:1].strip():
            is_in_list = False
        opening = _FENCE.match(text)
        if opening:
            fence = opening[0]
            is_fence_quoted = is_quoted
        kept.append("" if opening else line)
    return "\n".join(kept)


def links_in(prose: str) -> Iterator[Link]:
    """The links and embeds that point into the vault, in a text without code blocks."""
    for found in _LINK_OR_LOOKALIKE.finditer(prose):
        if not found["link"]:
            continue
        if found["wiki"] is None:
            # Its text may hold a picture, as in `[![](small.png)](large.png)`.
            yield from links_in(found[0][1:])
        link = link_of(found)
        if link:
            yield link


def link_of(found: re.Match[str]) -> Link | None:
    """What a match of LINK names. None if that is nothing, or is outside the vault."""
    if found["wiki"]:
        target = re.split(r"\\?\|", found["wiki"])[0]  # in a table, the bar has a backslash
    else:
        destination = found["angled"] or found["bare"]
        if _LEAVES_THE_VAULT.match(destination):
            return None
        target = unquote(re.sub(r"\\([()])", r"\1", destination))
    path, _, part = target.partition("#")
    link = Link(path.strip(" \t"), part.strip(" \t"))
    return link if link.path or link.part else None
