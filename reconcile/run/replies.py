"""The reply of an executor without tools: what of it is meant, and the place that it is to fill."""

import re

from msgspec import Struct

from reconcile.vault import markers
from reconcile.vault.encoding import decode, is_note, printable, unix_lines
from reconcile.vault.header import parse_for_editing
from reconcile.vault.insertion import in_place_of_marker, with_body

# A command may print as if to a terminal.
_CONTROL_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00\x1b]")
_THOUGHTS = re.compile(r"\s*<(think|thinking)>.*?(?:</\1>|\Z)", re.DOTALL)
_END_OF_THOUGHTS = re.compile(r"^</think>[ \t]*$", re.MULTILINE)
_FENCED = re.compile(r"(?P<fence>`{3,})(?P<language>\w*)[ \t]*(?P<text>\n.*?)\n?\1", re.DOTALL)
# Blank lines, and the one space with which some models begin. More is the indent of code.
_LEADING_SPACE = re.compile(r"(?:[ \t]*\n)*(?: (?=\S))?")
_STATUS = re.compile(
    r"[*`]*(?P<status>IGNORE|FAILED|NEEDS_INPUT)[*`.]*[ \t]*(?:[:\n-]|\Z)[*`]*(?P<reason>.*)",
    re.DOTALL,
)


class NoPlaceForReply(Exception):
    """This job could do nothing with one. The message has the remedy."""


class Slot(Struct, frozen=True, kw_only=True):
    """The part of an input that a reply is to replace."""

    path: str
    data: bytes  # the input as the model is shown it
    marker: markers.Found | None = None  # without one, it is the body

    @property
    def text(self) -> str:
        """What stands there now."""
        if self.marker:
            return self.marker.text
        text = unix_lines(decode(self.data).text)
        return _trimmed(parse_for_editing(text).body if is_note(self.path) else text)

    def filled(self, reply: str) -> bytes:
        """The input with the reply, saved as it was."""
        saved = decode(self.data)
        if self.marker:
            return saved.encode(in_place_of_marker(saved, self.marker, reply))
        return saved.encode(with_body(saved, reply, has_properties=is_note(self.path)))


def slot_for_body(path: str, data: bytes) -> Slot:
    """Raises NoPlaceForReply if even a faithful reply would damage the file."""
    cannot = f"the body of {path} cannot be replaced, since"
    flaw = parse_for_editing(decode(data).text).flaw if is_note(path) else ""
    if flaw:
        raise NoPlaceForReply(f"{cannot} {flaw}")
    slot = Slot(path=path, data=data)
    if printable(slot.text) != slot.text:
        raise NoPlaceForReply(f"{cannot} it is not UTF-8; save it as that")
    return slot


def cleaned(printed: str, slot: Slot | None = None) -> str:
    """A reply without the reasoning before it, and the code fence around it.

    What the replaced text has too is the user's, which the model has repeated, and so it stays.
    """
    replaced = slot.text if slot else ""
    reply = _CONTROL_CODE.sub("", unix_lines(printed))
    if not _length_of_thoughts(replaced):
        reply = reply[_length_of_thoughts(reply) :]
    reply = _trimmed(reply)

    is_markdown = slot is None or is_note(slot.path)
    inner = _inside_fence(reply, is_markdown)
    if inner is None:
        return reply
    is_users_fence = _inside_fence(replaced, is_markdown) and not _inside_fence(inner, is_markdown)
    return reply if is_users_fence else inner


def status_in(reply: str, slot: Slot | None) -> tuple[str, str] | None:
    """The status and the reason of a reply such as `IGNORE: it is only a login page`."""
    found = _STATUS.match(reply)
    if found is None or (slot and _STATUS.match(slot.text)):
        return None
    return found["status"], found["reason"].strip()


def _length_of_thoughts(text: str) -> int:
    """Of the reasoning with which a text opens; 0 if there is none."""
    if thoughts := _THOUGHTS.match(text):
        return thoughts.end()
    # Some servers put the opening tag into the prompt.
    end = _END_OF_THOUGHTS.search(text)
    return end.end() if end and "<think>" not in text[: end.start()] else 0


def _trimmed(text: str) -> str:
    return _LEADING_SPACE.sub("", text, count=1).rstrip()


def _inside_fence(text: str, is_markdown: bool) -> str | None:
    """Many models put all that they were asked for into a code block. None if that is not so."""
    fenced = _FENCED.fullmatch(text)
    if fenced is None:
        return None
    if is_markdown and fenced["language"].lower() not in ("markdown", "md"):
        return None  # in a note, other code is meant as code
    fence = fenced["fence"]
    inner_fences = [line.strip() for line in fenced["text"].split("\n") if line.startswith(fence)]
    if inner_fences and inner_fences[0] == fence:
        return None  # that closes the first block, and the last fence another
    return _trimmed(fenced["text"])
