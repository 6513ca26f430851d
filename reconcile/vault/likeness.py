"""Whether two texts are versions of one note, or two different notes.

A path does not tell. `Untitled.md` may be deleted and made anew between two looks, and an agent
that renames a note may edit it too. But edits leave some of a note's phrases standing, while two
notes share hardly any. So a few pairs of neighbouring words are taken from the earlier text, and
looked for in the later one. They are kept as checksums, so that the manifest holds no text.

Two notes from one template are alike in this sense, as long as little else stands in them.
"""

import re
import zlib
from itertools import pairwise

from reconcile.vault.encoding import TEXT_LIMIT, is_text
from reconcile.vault.note import read_note

PAIRS_SAMPLED = 16
# The shares of the sample that a text must keep. Between the two, it proves nothing either way.
MOST_KEPT_BY_A_STRANGER = 0.1
LEAST_KEPT_BY_A_VERSION = 0.6

# Chinese and Japanese are written without spaces, so there each character is a word.
_WORD = re.compile(r"[^\W\u3040-\u9fff]+|\w")
_CHARACTERS_SAMPLED = 100_000


def sample_of(path: str, data: bytes | None) -> str:
    """What a file can be known by. It is empty if the file has no words."""
    pairs = _word_pairs(_prose(path, data)[:_CHARACTERS_SAMPLED])
    step = len(pairs) // PAIRS_SAMPLED or 1
    return " ".join(_checksum(pair) for pair in pairs[::step][:PAIRS_SAMPLED])


class Words:
    """A file's words, to hold samples against."""

    def __init__(self, path: str, data: bytes | None) -> None:
        self._checksums = {_checksum(pair) for pair in set(_word_pairs(_prose(path, data)))}

    def are_another_note(self, sample: str) -> bool:
        """Whether next to nothing of the sampled text is left."""
        if not sample or not self._checksums:
            return False
        return self._share_kept(sample) <= MOST_KEPT_BY_A_STRANGER

    def are_a_version(self, sample: str) -> bool:
        """Whether most of the sampled text is still there."""
        return bool(sample) and self._share_kept(sample) >= LEAST_KEPT_BY_A_VERSION

    def _share_kept(self, sample: str) -> float:
        sampled = sample.split()
        kept = [checksum for checksum in sampled if checksum in self._checksums]
        return len(kept) / len(sampled)


def is_another_note(path: str, *, earlier: bytes | None, later: bytes | None) -> bool:
    """Whether the later content has next to nothing of the earlier."""
    return Words(path, later).are_another_note(sample_of(path, earlier))


def _prose(path: str, data: bytes | None) -> str:
    """The body, since different notes have much the same properties. Else all that there is."""
    if not data or not is_text(path) or len(data) > TEXT_LIMIT:
        return ""
    note = read_note(path, data)
    return note.body if note.body.strip() else note.text


def _word_pairs(text: str) -> list[tuple[str, str]]:
    """Each word with the one before it. The first on a line has none, so lines can be moved."""
    pairs: list[tuple[str, str]] = []
    for line in text.casefold().splitlines():
        pairs += pairwise(["", *_WORD.findall(line)])
    return pairs


def _checksum(pair: tuple[str, str]) -> str:
    return f"{zlib.crc32(' '.join(pair).encode()):08x}"
