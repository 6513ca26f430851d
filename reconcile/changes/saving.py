"""Keeps the way in which a file is saved: its encoding, byte order mark and line ends.

Most programs write UTF-8 with LF whatever they have read. That is no edit, and it would show as a
change of every line.

`undo` hands the earlier bytes through here as well, and they must come out exactly. So whether two
texts are saved alike does not depend on which is the earlier, and a mended text is always saved
like its model.
"""

from collections import Counter, defaultdict

from reconcile.changes.diff import changed_part, differences
from reconcile.changes.text_edits import MOST_LINES
from reconcile.vault.encoding import decode, printable, unix_lines
from reconcile.vault.note import split_lines


def saved_like(model: bytes, data: bytes) -> bytes:
    """The text in `data`, saved the way that `model` is."""
    if not model or not data:
        return data
    old = decode(model)
    new = decode(data)
    if old.codec != new.codec and any(printable(text) != text for text in (old.text, new.text)):
        # UTF-16 has no room for stray bytes.
        return data
    if _end_lines_alike(old.text, new.text):
        return old.encode(new.text)
    return old.encode(with_line_ends_of(old.text, unix_lines(new.text)))


def with_line_ends_of(model: str, text: str) -> str:
    """A text with LF line ends, given the model's: each line its own, a new one the commonest."""
    counts = _count_ends(model)
    commonest = _commonest(counts)
    if len(counts) <= 1:
        return text.replace("\n", commonest)

    model_lines = _ended_lines(model)
    *lines, unended = text.split("\n")
    origins = _origins([_content(line) for line in model_lines], lines)
    pieces: list[str] = []
    for place, line in enumerate(lines):
        end = _end(model_lines[origins[place]]) if place in origins else commonest
        if not line and end == "\n" and pieces and pieces[-1].endswith("\r"):
            end = "\r"  # LF would join the CR above it, and the blank line would be lost
        pieces.append(line + end)
    return "".join(pieces) + unended


def _origins(old: list[str], new: list[str]) -> dict[int, int]:
    """For the place of each new line that was there before, its old place."""
    part = changed_part(old, new)
    found = [part] if part.length > MOST_LINES else differences(old, new)
    taken = {place for one in found for place in range(one.old_start, one.old_end)}
    added = {place for one in found for place in range(one.new_start, one.new_end)}
    kept_in_old = (place for place in range(len(old)) if place not in taken)
    kept_in_new = (place for place in range(len(new)) if place not in added)
    origins = dict(zip(kept_in_new, kept_in_old, strict=True))

    # A line that was moved takes its end along.
    places_of = defaultdict(list)
    for place in sorted(taken, reverse=True):
        places_of[old[place]].append(place)
    for place in sorted(added):
        if places := places_of.get(new[place]):
            origins[place] = places.pop()
    return origins


def _end_lines_alike(first: str, second: str) -> bool:
    """Whether there is nothing to mend, or nothing that can be."""
    first_ends = _count_ends(first)
    second_ends = _count_ends(second)
    if not first_ends or not second_ends:
        return True
    if len(first_ends) == len(second_ends) == 1:
        return first_ends.keys() == second_ends.keys()
    for ends in (first_ends, second_ends):
        # A CR and an LF that come to stand together are one line end, which could not be undone.
        if (ends["\r"] and ends["\n"]) or ends.total() > MOST_LINES:
            return True

    first_lines = _ended_lines(first)
    second_lines = _ended_lines(second)
    same_with_end = Counter(first_lines) & Counter(second_lines)
    same = Counter(map(_content, first_lines)) & Counter(map(_content, second_lines))
    if same_with_end.total() < same.total():
        return False  # a line has only got another end
    # Where every line was edited, none is left to compare.
    for ends, other_ends in ((first_ends, second_ends), (second_ends, first_ends)):
        has_own_lines = ends.total() > same.total()
        if has_own_lines and _commonest(other_ends) not in ends:
            return False
    return True


def _ended_lines(text: str) -> list[str]:
    return [line for line in split_lines(text) if line.endswith(("\r", "\n"))]


def _content(line: str) -> str:
    return line.rstrip("\r\n")


def _end(line: str) -> str:
    return line[len(_content(line)) :]


def _count_ends(text: str) -> Counter[str]:
    """How often the text has each kind of line end that it has at all."""
    pairs = text.count("\r\n")
    return +Counter({"\r\n": pairs, "\n": text.count("\n") - pairs, "\r": text.count("\r") - pairs})


def _commonest(ends: Counter[str]) -> str:
    return max(ends, key=ends.__getitem__, default="\n")
