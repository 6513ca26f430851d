"""The reply of an executor without tools, on its way into the run's workspace.

We write there what an agent would have written itself. From then on it is a change like any other,
so the guards, the merge and `undo` need not know of replies.
"""

import re

from msgspec import Struct

from reconcile.vault import markers
from reconcile.vault.encoding import decode, is_note, unix_lines
from reconcile.vault.header import parse_for_editing
from reconcile.vault.insertion import in_place_of_marker, with_body

_THOUGHTS = re.compile(r"\s*<(think|thinking)>.*?(?:</\1>|\Z)", re.DOTALL)
# Asked for Markdown, many models put all of it into a code block.
_WRAPPED = re.compile(r"(`{3,})(?:markdown|md)[ \t]*\n(?P<text>.*)\n\1", re.DOTALL | re.IGNORECASE)


class NoPlaceForReply(Exception):
    """This job could do nothing with one. The message has the remedy."""


class Slot(Struct, frozen=True, kw_only=True):
    """The part of an input that a reply is to replace."""

    path: str
    data: bytes  # the input as the model is shown it
    marker: markers.Found | None = None  # without one, it is the body

    def filled(self, reply: str) -> bytes:
        """The input with the reply, saved as it was."""
        saved = decode(self.data)
        if self.marker:
            return saved.encode(in_place_of_marker(saved, self.marker, reply))
        return saved.encode(with_body(saved, reply, has_properties=is_note(self.path)))


def slot_for_body(path: str, data: bytes) -> Slot:
    """Raises NoPlaceForReply if the properties cannot be told from the body, and would go too."""
    flaw = parse_for_editing(decode(data).text).flaw if is_note(path) else ""
    if flaw:
        raise NoPlaceForReply(f"the body of {path} cannot be replaced, since {flaw}")
    return Slot(path=path, data=data)


def cleaned(printed: str) -> str:
    """A reply without the reasoning before it, and the code fence around it."""
    reply = unix_lines(printed)
    if thoughts := _THOUGHTS.match(reply):
        reply = reply[thoughts.end() :]
    reply = reply.strip()
    wrapped = _WRAPPED.fullmatch(reply)
    if wrapped and not _has_several_blocks(wrapped["text"], fence=wrapped[1]):
        return wrapped["text"].strip()
    return reply


def _has_several_blocks(inner: str, fence: str) -> bool:
    """Whether the first fence inside closes the outer one, and so opens no block of its own."""
    fences = [line.strip() for line in inner.split("\n") if line.startswith(fence)]
    return bool(fences) and fences[0] == fence
