"""Short checksums, by which the lineage knows a line without holding its text."""

import base64
import hashlib
import re
from collections.abc import Iterable

BLANK = "."  # the key of every blank line
EDGE = "^"  # stands for the line above the first, and for the one below the last

_LENGTH = 6
_KEY = re.compile(rf"[.^]|.{{{_LENGTH}}}")


def key_of(line: str) -> str:
    """Space at the line's end does not count, since editors and linters trim it."""
    trimmed = line.rstrip()
    if not trimmed:
        return BLANK
    checksum = hashlib.blake2s(trimmed.encode(errors="surrogatepass"), digest_size=5).digest()
    return base64.urlsafe_b64encode(checksum)[:_LENGTH].decode()


def packed(keys: Iterable[str]) -> str:
    """As they are stored."""
    return "".join(keys)


def unpacked(text: str) -> list[str]:
    """The reverse of `packed`."""
    return _KEY.findall(text)


def key_at(keys: list[str], place: int) -> str:
    """EDGE for a place outside the text."""
    return keys[place] if 0 <= place < len(keys) else EDGE
