"""A note's frontmatter, read one property at a time, so that an odd value spoils no other.

Every scalar stays text (`17:30`, `no`, `010`), and an empty one is "". The header is cut into
blocks that keep their exact characters, for the edits and the merge.
"""

import hashlib
import re
from typing import Any

import msgspec
import yaml
from frontmatter.default_handlers import YAMLHandler

from reconcile.vault import quick
from reconcile.vault.encoding import TEXT_LIMIT, is_note, is_text, plain, printable, unix_lines

HEADER_LIMIT = 256 * 1024
DEPTH_LIMIT = 50
LOADER: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)

_OPENING = re.compile(r"---[ \t]*(?:\r\n?|\n)")
_CLOSING = re.compile(r"(?<=[\r\n])---[ \t]*(?:\r\n?|\n|\Z)")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
# No regex may be possessive or atomic: Python 3.11.2, which Debian 12 ships, gets those wrong.
_KEY = re.compile(
    r"""(?:"([^"\r\n]*)"[ \t]*|'([^'\r\n]*)'[ \t]*"""
    r"""|((?!-\s)[^\s#"'\[\]{}>|*`][^\r\n]*?)):(?=\s)"""
)
_PLAIN_START = re.compile(r"""(?![-?:](?:\s|$))[^\s#"'\[\]{}>|*&!%@`]""")
_PLAIN_END = re.compile(r":(?!\S)|\s#")
_WORDS = re.compile(r"\[([\w /,.-]*)\]")
_encode = msgspec.json.Encoder(order="sorted").encode
_EMPTY = ("null", "Null", "NULL", "~")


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
    flaw: str = ""

    @property
    def properties(self) -> dict[str, Any]:
        """The values by key. Of a repeated key the last counts."""
        return {block.key: block.value for block in self.blocks if block.key is not None}

    @property
    def text(self) -> str:
        """The whole note."""
        return self.opening + "".join(b.raw for b in self.blocks) + self.closing + self.body


class _Unreadable(Exception):
    pass


def split_lines(text: str) -> list[str]:
    """Lines with their ends. Unlike `str.splitlines`, only CR and LF end one."""
    return _LINE.findall(text)


def parse(text: str) -> Note:
    """Split a note. Prose between two `---` rules is body, not frontmatter."""
    opening = _OPENING.match(text)
    closing = opening and _CLOSING.search(text, opening.end())
    if not opening or not closing:
        return Note(text)
    header = text[opening.end() : closing.start()]
    try:
        blocks = _blocks(header)
    except _Unreadable as error:
        return Note(text, flaw=f"its frontmatter is unreadable: {error}")
    if blocks is None:
        return Note(text)
    return Note(text[closing.end() :], opening[0], blocks, closing[0])


def _blocks(header: str) -> list[Block] | None:
    blocks: list[Block] = []
    values: list[tuple[Block, int]] = []
    stray: dict[int, int] = {}  # block: a line in it that only YAML can vouch for
    last = -1
    for number, line in enumerate(split_lines(header[: HEADER_LIMIT + 1]), 2):
        if key := _KEY.match(line):
            last = len(blocks)
            blocks.append(Block(printable(key[key.lastindex or 0].rstrip()), line))
            values.append((blocks[last], key.end()))
        elif line[0] == "#" or line.isspace():
            blocks.append(Block(None, line))
        elif last < 0:
            return _indented(header)
        else:
            if line[0] not in " \t-]}":
                stray.setdefault(id(blocks[last]), number)
            blocks[last].raw += "".join(block.raw for block in blocks[last + 1 :]) + line
            del blocks[last + 1 :]
    if last < 0:
        return None if header.strip() else blocks
    if len(header) > HEADER_LIMIT:
        raise _Unreadable("it is over the limit of 256 KB")
    for block, start in values:
        block.value = _value(printable(unix_lines(block.raw[start:])), stray.get(id(block)))
    return blocks


def _indented(header: str) -> list[Block] | None:
    """A header that does not open with a key: `{}`, prose, or YAML that Obsidian never writes."""
    if header.strip() == "{}":
        return []
    if _KEY.match(header.lstrip().lstrip("{").lstrip()):
        raise _Unreadable("its first property does not start at the left margin")
    return None


def _value(source: str, stray_line: int | None) -> Any:
    """The value after a key's colon. What YAML cannot read is taken as the text it is."""
    first, _, rest = source.partition("\n")
    first = first.strip()
    if not rest and (value := _simple(first)) is not None:
        return value
    if not first and stray_line is None:
        items = [line.strip() for line in rest.split("\n") if line.strip()]
        simple = [_simple(item[2:].strip()) if item[:2] == "- " else None for item in items]
        if None not in simple:
            return simple
    try:
        return _load("k:" + re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), source))
    except (yaml.YAMLError, KeyError, TypeError):
        if stray_line is not None:
            raise _Unreadable(f"line {stray_line} is not a property") from None
        return source.strip()


def _simple(text: str) -> Any:
    """The one-line values that nearly all notes have, without the cost of YAML; else None."""
    if not text or text in _EMPTY:
        return ""
    if _PLAIN_START.match(text) and not _PLAIN_END.search(text):
        return text
    if text.startswith(("[[", "![[", "{{")):
        return text
    quote, inner = text[0], text[1:-1]
    if quote in "\"'" and text[1:].endswith(quote) and quote not in inner and "\\" not in inner:
        return "" if inner in _EMPTY else inner
    if words := _WORDS.fullmatch(text):
        return _tidy([word.strip() for word in words[1].split(",") if word.strip()])
    return None


def _load(source: str) -> Any:
    depth = 0
    for event in yaml.parse(source, LOADER):
        if isinstance(event, yaml.AliasEvent):
            raise yaml.YAMLError("aliases are not expanded")
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > DEPTH_LIMIT:
            raise _Unreadable(f"it is nested past the limit of {DEPTH_LIMIT} levels")
    return _tidy(YAMLHandler().load(source, Loader=LOADER)["k"])


def _tidy(value: Any) -> Any:
    if isinstance(value, dict):
        return {printable(key): _tidy(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_tidy(item) for item in value]
    return "" if value in _EMPTY else printable(value)


def skim(path: str, text: str) -> tuple[dict[str, Any], str, str]:
    """The properties, body and flaw of a text that was read with `plain`."""
    if found := quick.split(text, HEADER_LIMIT) if is_note(path) else ({}, text):
        return *found, ""
    note = parse(text)
    return note.properties, note.body, note.flaw


def content_digest(properties: dict[str, Any], body: str, ignored: frozenset[str]) -> str:
    """The digest of what `skim` gives. It is stored, so its recipe must not change."""
    kept = {key: value or "" for key, value in properties.items() if key.lower() not in ignored}
    content = _encode(kept) + body.strip("\n").encode()
    return hashlib.sha256(content).hexdigest()[:20]


def read_note(path: str, data: bytes) -> Note:
    """A text file, for reading only. Only Markdown has properties."""
    return parse(plain(data)) if is_note(path) else Note(plain(data))


def digest(path: str, data: bytes, ignored: frozenset[str]) -> str:
    """What a file says, whatever its line ends, byte order mark, key order or quoting."""
    if is_text(path) and len(data) <= TEXT_LIMIT:
        return content_digest(*skim(path, plain(data))[:2], ignored)
    return hashlib.sha256(data).hexdigest()[:20]
