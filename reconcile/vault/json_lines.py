"""Files of ours that have one JSON value a line, and that git or a sync tool may have garbled."""

import codecs
from typing import TypeVar

import msgspec

_T = TypeVar("_T")

# Bad JSON or a bad value; bytes that are no UTF-8; nesting without end.
DECODING_ERRORS = (msgspec.MsgspecError, ValueError, RecursionError)


def readable_lines(data: bytes, decoder: "msgspec.json.Decoder[_T]") -> list[_T]:
    """The values. Every other line, such as a torn one or a conflict mark, is passed over."""
    values = []
    for line in data.removeprefix(codecs.BOM_UTF8).splitlines():
        try:
            values.append(decoder.decode(line))
        except DECODING_ERRORS:
            continue
    return values
