"""What a note says: its properties, links and headings, however it was saved."""

from __future__ import annotations

import codecs
import contextlib
import json
import re
import unicodedata
from collections import defaultdict
from functools import cached_property

from .prose import LINK, Link, link_of, links_in, without_code_blocks

_HEADER = re.compile(r"---[ \t]*\n(?P<properties>(?:.*\n)*?)---[ \t]*(?:\n|\Z)")
_KEY = re.compile(r"(?P<key>[^\s#-][^:]*):(?:[ \t]|$)")
_QUOTED = r""" "(?:[^"\\]|\\.)*" | '(?:[^']|'')*' """
_ITEM_IN_BRACKETS = re.compile(rf"{_QUOTED} | \[\[[^\[\]]+\]\] | [^\s,\[\]][^,\[\]]*", re.VERBOSE)
_COMMENT = re.compile(rf"({_QUOTED}) | (?:^|[ \t])\#.*", re.VERBOSE)

_HEADING = re.compile(r"^ {0,3}#{1,6}[ \t](.*)|^(\S.*)\n(?:=+|-+)[ \t]*$", re.MULTILINE)
_BLOCK_ID = re.compile(r"(?<![\w\\])(\^[a-zA-Z0-9-]+)[ \t]*$", re.MULTILINE)
# In a link to a heading, these may be left out, or stand for each other.
_SIGN = re.compile(r"""[!"#$%&()*+,.:;<=>?@^`{|}~/\\\[\]]""")


def encoding_of(data: bytes) -> str:
    """Of the file's text, in which a byte order mark stays as a character."""
    if data.startswith(codecs.BOM_UTF16_LE):
        return "utf-16-le"
    if data.startswith(codecs.BOM_UTF16_BE):
        return "utf-16-be"
    return "utf-8"


def decoded(data: bytes) -> str:
    """The text, with LF line ends, no byte order mark, and U+FFFD for each stray byte."""
    text = data.decode(encoding_of(data), errors="replace").lstrip("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n")


class Note:
    def __init__(self, text: str) -> None:
        header = _HEADER.match(text)
        self.body = text[header.end() :] if header else text
        self._properties = _properties_in(header["properties"] if header else "")

    @property
    def aliases(self) -> list[str]:
        return self._properties.get("aliases", [])

    @property
    def sources(self) -> list[Link]:
        return _links_among(self._properties.get("sources", []))

    @cached_property
    def prose(self) -> str:
        return without_code_blocks(self.body)

    @cached_property
    def links(self) -> list[Link]:
        """Those of the properties and of the body, each once."""
        values = [value for values in self._properties.values() for value in values]
        return list(dict.fromkeys([*_links_among(values), *links_in(self.prose)]))

    def has_part(self, part: str) -> bool:
        """Whether it has what a link names after `#`: `^block`, `Heading` or `Heading#Below`."""
        if part.startswith("^"):
            return part.lower() in map(str.lower, _BLOCK_ID.findall(self.prose))
        # `in` uses the iterator up, so each heading has to come after the one before it.
        headings = iter(self._headings)
        return all(_comparable(name) in headings for name in part.split("#") if name)

    @cached_property
    def _headings(self) -> list[str]:
        found = _HEADING.findall(self.prose)
        return [_comparable(after_hashes or underlined) for after_hashes, underlined in found]


def _comparable(heading: str) -> str:
    words = _SIGN.sub(" ", unicodedata.normalize("NFC", heading)).split()
    return " ".join(words).lower()


def _links_among(values: list[str]) -> list[Link]:
    """A property's value is a link only if all of it is one."""
    matches = filter(None, map(LINK.fullmatch, values))
    return list(filter(None, map(link_of, matches)))


def _properties_in(header: str) -> dict[str, list[str]]:
    """Each property's values, by its name in lower case. It reads text and lists, no other YAML."""
    properties: dict[str, list[str]] = defaultdict(list)
    name = ""
    for line in header.split("\n"):
        key = _KEY.match(line)
        if key:
            name = key["key"].strip("'\" ").lower()
            line = line[key.end() :]
        written = _COMMENT.sub(lambda found: found[1] or "", line).strip()
        if written.startswith("- "):
            items = [written[len("- ") :]]
        elif written.startswith("[") or not key:
            items = _ITEM_IN_BRACKETS.findall(written)  # such a list may go on over several lines
        else:
            items = [written]
        properties[name] += filter(None, (_unquoted(item.strip()) for item in items))
    return properties


def _unquoted(value: str) -> str:
    if value.startswith("'"):
        return value[1:-1].replace("''", "'")
    if value.startswith('"'):
        with contextlib.suppress(ValueError):  # YAML has more escapes than JSON
            return str(json.loads(value))
        return value[1:-1]
    return "" if value in ("null", "~") else value
