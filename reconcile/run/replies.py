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
_FENCED = re.compile(
    r"""
    (?P<fence> `{3,} ) (?P<language> \w* ) [ \t]*
    (?P<text> \n .*? ) \n?
    (?P=fence)
    """,
    re.VERBOSE | re.DOTALL,
)
# Blank lines, and the one space with which some models begin. More is the indent of code.
_LEADING_SPACE = re.compile(r"(?:[ \t]*\n)*(?: (?=\S))?")
_STATUS = re.compile(
    r"""
    [*`\s]* (?: (?i:status): [*`\s]* )?
    (?P<status> IGNORE | FAILED | NEEDS_INPUT | (?i: ignore | failed | needs_input )(?=:) )
    [*`]* [ \t]*
    (?: [:.\n\u2013\u2014] | -\s | (?=\() | \Z )      # but not `IGNORE-list` or `FAILED STATES`
    (?P<reason> .* )
    """,
    re.VERBOSE | re.DOTALL,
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
        return self.marker.text if self.marker else self._body

    @property
    def _body(self) -> str:
        text = unix_lines(decode(self.data).text)
        return _trimmed(parse_for_editing(text).body if is_note(self.path) else text)

    def is_only_repeated_by(self, reply: str) -> bool:
        """Whether a marker would get itself back, or all of its note."""
        if self.marker is None or not reply:
            return False
        if reply in (self.text, self._body):
            return True
        # A body without the marker may be a word or two, which any good reply contains.
        surrounds_marker = self.text in self._body and self._body != self.text
        return surrounds_marker and self._body in reply

    def filled(self, reply: str) -> bytes:
        """The input with the reply, saved as it was."""
        saved = decode(self.data)
        if self.marker:
            return saved.encode(in_place_of_marker(saved, self.marker, reply))
        if reply == self.text:
            return self.data  # also the spaces at its ends, which the reply has lost
        return saved.encode(with_body(saved, reply, has_properties=is_note(self.path)))


class ReplyTerms(Struct, frozen=True, kw_only=True):
    """How one run's reply is taken."""

    slot: Slot | None = None  # if it goes into the input
    may_be_status: bool = False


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
    """A reply without control codes, the reasoning before it, and the code fence around it.

    What the replaced text has too is the user's, which the model has repeated, and so it stays.
    """
    replaced = slot.text if slot else ""
    reply = unix_lines(printed)
    if not _CONTROL_CODE.search(replaced):
        reply = _CONTROL_CODE.sub("", reply)
    reply = _trimmed(_without_thoughts(reply, replaced))
    return _without_fence(reply, replaced, is_markdown=slot is None or is_note(slot.path))


def status_in(reply: str, slot: Slot | None) -> tuple[str, str] | None:
    """The status and the reason of a reply such as `IGNORE: it is only a login page`."""
    found = _STATUS.match(reply)
    if found is None or (slot and _STATUS.match(slot.text)):
        return None
    return found["status"].upper(), found["reason"].strip("*` \n")


def _without_thoughts(reply: str, replaced: str) -> str:
    if thoughts := _THOUGHTS.match(reply):
        return reply if _THOUGHTS.match(replaced) else reply[thoughts.end() :]
    # Some servers put the opening tag into the prompt.
    end = _END_OF_THOUGHTS.search(reply)
    if end is None or "<think>" in reply[: end.start()] or _END_OF_THOUGHTS.search(replaced):
        return reply
    return reply[end.end() :]


def _without_fence(reply: str, replaced: str, is_markdown: bool) -> str:
    inner = _inside_fence(reply, is_markdown)
    if inner is None:
        return reply
    user_has_fence = _inside_fence(replaced, is_markdown) is not None
    has_second_fence = _inside_fence(inner, is_markdown) is not None
    return reply if user_has_fence and not has_second_fence else inner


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
