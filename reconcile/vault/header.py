"""A note's frontmatter as an edit must see it.

`note.parse` takes a header that it cannot read for prose, and digests depend on that. But to add a
property to such a note would put a second header on top of the first. So before an edit, whatever
is meant as frontmatter is either opened, or named as a flaw.
"""

import re

from reconcile.vault.note import (
    CLOSING,
    HEADER_LIMIT,
    KEY,
    OPENING,
    Block,
    Note,
    parse,
    split_lines,
)

_CONFLICT_MARK = re.compile(r"<{7}(?!\S)|>{7}(?!\S)|\|{7}(?!\S)|={7}\s*$")
# Comments of Obsidian, HTML and Templater, which YAML does not know.
_FOREIGN_COMMENTS = {"%%": "%%", "<!--": "-->", "<%": "%>"}
_NOT_SPACE = re.compile(r"\S")

_CONFLICT = "its frontmatter has git conflict marks; resolve the conflict"


def parse_for_editing(text: str) -> Note:
    """Like `parse`, but a note with neither `opening` nor `flaw` really has no header."""
    note = parse(text)
    if note.opening or note.over_limit:
        return note
    opening = OPENING.match(text)
    if not opening:
        return Note(text, flaw=_flaw_of_late_header(text))

    closing = CLOSING.search(text, opening.end())
    end = closing.start() if closing else len(text)
    lines = split_lines(text[opening.end() : end][:HEADER_LIMIT])
    if not closing:
        return Note(text, flaw=_flaw_of_open_header(lines))
    if end < HEADER_LIMIT and all(line.startswith("#") or line.isspace() for line in lines):
        blocks = [Block(None, line) for line in lines]
        return Note(text[closing.end() :], opening=opening[0], blocks=blocks, closing=closing[0])
    if any(map(_CONFLICT_MARK.match, lines)):
        return Note(text, flaw=_CONFLICT)
    return Note(text, flaw=note.flaw or _flaw_of_first_line(lines))


def _flaw_of_first_line(lines: list[str]) -> str:
    """Of a header that starts with something other than a property. Empty if it is prose."""
    for number, line in enumerate(lines, start=2):  # line 1 is the opening `---`
        if line.startswith("#") or line.isspace():
            continue
        if line.lstrip().startswith(("#", "//", *_FOREIGN_COMMENTS)):
            remedy = "start it with # at the left margin"
            return f"its frontmatter opens with a comment, in line {number}; {remedy}"
        if any(KEY.match(other.lstrip()) for other in lines):
            return f"its frontmatter is unreadable: line {number} is not a property"
        break
    return ""


def _flaw_of_open_header(lines: list[str]) -> str:
    """Of a note that starts with `---` and has no second one. Empty if that is just a rule."""
    first = next((line for line in lines if not line.startswith("#") and line.strip()), "")
    if _CONFLICT_MARK.match(first):
        return _CONFLICT
    if KEY.match(first):
        return "its frontmatter has no closing --- line; add one"
    return ""


def _flaw_of_late_header(text: str) -> str:
    """Of a header that something has pushed off the first line. Empty if there is none."""
    start = text[:HEADER_LIMIT].lstrip()
    if _CONFLICT_MARK.match(start):
        return _CONFLICT if CLOSING.search(start) else ""

    obstacle = "white space"
    position = 0
    while end := _end_of_comment(start, position):
        obstacle = "a comment"
        position = end
    opening = OPENING.match(start, position)
    if opening and parse(start[position:]).properties:
        return f"its frontmatter stands below {obstacle}; move it to the first line"
    return ""


def _end_of_comment(text: str, position: int) -> int:
    """Where the text goes on after the comment at this position; 0 if there is none."""
    for opener, closer in _FOREIGN_COMMENTS.items():
        if text.startswith(opener, position):
            end = text.find(closer, position + len(opener))
            if end >= 0:
                following = _NOT_SPACE.search(text, end + len(closer))
                return following.start() if following else len(text)
    return 0
