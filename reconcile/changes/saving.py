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
    if "\r" not in model:
        return text
    model_lines = _ended_lines(model)
    ends = [_end(line) for line in model_lines]
    commonest = _commonest_end(model_lines)
    if len(set(ends)) == 1:
        return text.replace("\n", commonest)

    *lines, unended = text.split("\n")
    origins = _origins([_content(line) for line in model_lines], lines)
    pieces: list[str] = []
    for place, line in enumerate(lines):
        end = ends[origins[place]] if place in origins else commonest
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
    if "\r" not in first and "\r" not in second:
        return True
    first_lines = _ended_lines(first)
    second_lines = _ended_lines(second)
    if not first_lines or not second_lines:
        return True
    if any({"\r", "\n"} <= set(map(_end, lines)) for lines in (first_lines, second_lines)):
        # A CR and an LF that come to stand together are one line end, so that cannot be undone.
        return True

    same_with_end = Counter(first_lines) & Counter(second_lines)
    same = Counter(map(_content, first_lines)) & Counter(map(_content, second_lines))
    if same_with_end.total() < same.total():
        return False  # a line has only got another end
    # Where every line was edited, none is left to compare.
    for lines, others in ((first_lines, second_lines), (second_lines, first_lines)):
        has_own_lines = len(lines) > same.total()
        if has_own_lines and _commonest_end(others) not in map(_end, lines):
            return False
    return True


def _ended_lines(text: str) -> list[str]:
    return [line for line in split_lines(text) if line.endswith(("\r", "\n"))]


def _content(line: str) -> str:
    return line.rstrip("\r\n")


def _end(line: str) -> str:
    return line[len(_content(line)) :]


def _commonest_end(lines: list[str]) -> str:
    [(end, _)] = Counter(map(_end, lines)).most_common(1)
    return end
