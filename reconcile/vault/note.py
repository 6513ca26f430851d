"""A note as frontmatter and body, and the digest of what it says.

The frontmatter is not handed to YAML whole. It is cut into blocks, one for each property, which
keep their exact characters. An edit or a merge can then replace one block and leave every other
byte alone, and one odd value spoils no other. `values.py` reads what is in a block.

No regex may be possessive or atomic: Python 3.11.2, which Debian 12 ships, gets those wrong.
"""

import hashlib
import re
from typing import Any

import msgspec

from reconcile.vault import quick
from reconcile.vault.encoding import (
    TEXT_LIMIT,
    decode,
    hashable,
    is_note,
    is_text,
    plain,
    printable,
    unix_lines,
)
from reconcile.vault.values import DEPTH_LIMIT, NotYaml, TooDeep, read_value

HEADER_LIMIT = 256 * 1024
DIGEST_LENGTH = 20

# The `---` lines around the frontmatter.
OPENING = re.compile(r"---[ \t]*(?:\r\n?|\n)")
CLOSING = re.compile(r"(?<=[\r\n])---[ \t]*(?:\r\n?|\n|\Z)")
# A line with its end, or a last line without one.
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
# A key at the left margin, with its colon. Only one of the three groups takes part in a match.
KEY = re.compile(
    r"""
    (?: "([^"\r\n]*)" [ \t]*
      | '([^'\r\n]*)' [ \t]*
      | (?!-\s) ( [^\s#"'\[\]{}>|*`] [^\r\n]*? )  # bare: no list item, comment or collection
    )
    :(?=\s)                                       # the colon in `https://` ends no key
    """,
    re.VERBOSE,
)
# How the further lines of a value begin: indented, as a list item, or closing a bracket.
_CONTINUATIONS = " \t-]}"

_sorted_json = msgspec.json.Encoder(order="sorted").encode


class Block(msgspec.Struct, gc=False):
    """A property with all its lines, or (with no key) a comment or blank line."""

    key: str | None
    raw: str
    value: Any = ""


class Note(msgspec.Struct, gc=False):
    """`opening + blocks + closing + body` is the text. With a `flaw`, all of it is body."""

    body: str
    opening: str = ""
    blocks: list[Block] = []
    closing: str = ""
    flaw: str = ""  # for people: why its frontmatter cannot be read
    over_limit: bool = False  # the flaw is the frontmatter's size or depth

    @property
    def properties(self) -> dict[str, Any]:
        """The values by key. Of a repeated key the last counts."""
        return {block.key: block.value for block in self.blocks if block.key is not None}

    @property
    def text(self) -> str:
        """The whole note."""
        header = "".join(block.raw for block in self.blocks)
        return self.opening + header + self.closing + self.body


class _Unreadable(Exception):
    """The header is meant as frontmatter, but its properties cannot be told."""


class _OverLimit(_Unreadable):
    """The header may be sound, but reading it would cost too much."""


class _Property(msgspec.Struct, gc=False):
    """A property whose lines are still being collected."""

    key: str
    value_start: int  # in its first line
    lines: list[str]
    # The number of its first line that does not look like part of a value. That may be the rest
    # of a quoted text, or prose: only YAML can tell.
    doubtful_line: int | None = None


def split_lines(text: str) -> list[str]:
    """Lines with their ends. Unlike `str.splitlines`, only CR and LF end one."""
    return _LINE.findall(text)


def parse(text: str) -> Note:
    """Split a note. Prose between two `---` rules is body, not frontmatter."""
    opening = OPENING.match(text)
    if not opening:
        return Note(text)
    closing = CLOSING.search(text, opening.end())
    if not closing:
        return Note(text)

    try:
        blocks = _read_header(text[opening.end() : closing.start()])
    except _Unreadable as error:
        flaw = f"its frontmatter is unreadable: {error}"
        return Note(text, flaw=flaw, over_limit=isinstance(error, _OverLimit))
    if blocks is None:
        return Note(text)
    return Note(body=text[closing.end() :], opening=opening[0], blocks=blocks, closing=closing[0])


def _read_header(header: str) -> list[Block] | None:
    """The blocks of what stands between the `---` lines, or None if that is prose."""
    parts = _cut(split_lines(header[: HEADER_LIMIT + 1]))
    if parts is None:
        return _read_header_without_first_key(header)

    if any(isinstance(part, _Property) for part in parts):
        if len(header) > HEADER_LIMIT:
            raise _OverLimit("it is over the limit of 256 KB")
    elif header.strip():
        return None  # comments alone are more likely Markdown headings
    return [_to_block(part) for part in parts]


def _cut(lines: list[str]) -> list[_Property | str] | None:
    """The properties, and the comments and blank lines between them.

    None if something else comes before the first key.
    """
    parts: list[_Property | str] = []
    current: _Property | None = None
    # Comments and blank lines belong to the property above only if more of its value follows.
    undecided: list[str] = []

    for number, line in enumerate(lines, start=2):  # line 1 is the opening `---`
        if key := KEY.match(line):
            name = key[key.lastindex or 0].rstrip()
            current = _Property(printable(name), key.end(), [line])
            parts += [*undecided, current]
            undecided = []
        elif line.startswith("#") or line.isspace():
            undecided.append(line)
        elif current is None:
            return None
        else:
            if line[0] not in _CONTINUATIONS and current.doubtful_line is None:
                current.doubtful_line = number
            current.lines += [*undecided, line]
            undecided = []
    return [*parts, *undecided]


def _read_header_without_first_key(header: str) -> list[Block] | None:
    """Such a header is `{}`, prose, or YAML in a layout that Obsidian never writes."""
    if header.strip() == "{}":
        return []
    unindented = header.lstrip().lstrip("{").lstrip()
    if KEY.match(unindented):
        raise _Unreadable("its first property does not start at the left margin")
    return None


def _to_block(part: _Property | str) -> Block:
    if isinstance(part, str):
        return Block(None, part)

    raw = "".join(part.lines)
    source = printable(unix_lines(raw[part.value_start :]))
    try:
        value = read_value(source, may_be_list=part.doubtful_line is None)
    except TooDeep:
        raise _OverLimit(f"it is nested past the limit of {DEPTH_LIMIT} levels") from None
    except NotYaml:
        if part.doubtful_line is not None:
            raise _Unreadable(f"line {part.doubtful_line} is not a property") from None
        value = source.strip()  # such as `title: Part 1: the start`
    return Block(key=part.key, raw=raw, value=value)


def read_note(path: str, data: bytes) -> Note:
    """A text file, for reading only. Only Markdown has properties."""
    text = plain(data)
    return parse(text) if is_note(path) else Note(text)


def skim(path: str, text: str) -> tuple[dict[str, Any], str, str]:
    """The properties, body and flaw of a text with LF line ends. Faster than `parse`."""
    if not is_note(path):
        return {}, text, ""
    if found := quick.split(text, HEADER_LIMIT):
        properties, body = found
        return properties, body, ""
    note = parse(text)
    return note.properties, note.body, note.flaw


def digest(path: str, data: bytes, ignored: frozenset[str]) -> str:
    """What a file says, whatever its line ends, byte order mark, key order or quoting.

    The `ignored` properties, given in lower case, do not count.
    """
    if not is_text(path) or len(data) > TEXT_LIMIT:
        return hashlib.sha256(data).hexdigest()[:DIGEST_LENGTH]
    text = hashable(unix_lines(decode(data).text))
    properties, body, _ = skim(path, text)
    return content_digest(properties, body, ignored)


def content_digest(properties: dict[str, Any], body: str, ignored: frozenset[str]) -> str:
    """The digest of what `skim` gives. It is stored, so its recipe must not change."""
    # `tags: []` and `tags:` say the same, so all empty values count as one.
    counted = {key: value or "" for key, value in properties.items() if key.lower() not in ignored}
    content = _sorted_json(counted) + body.strip("\n").encode()
    return hashlib.sha256(content).hexdigest()[:DIGEST_LENGTH]
