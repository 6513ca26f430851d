"""Every line that a file has or has had, in order, each with who wrote it and who removed it.

The entries hold no whole text, and know nothing of what people did between them. So the weave is
made backwards. It starts from the present lines. The newest entry's added lines are found among
them and set aside, and its removed lines are put back. That gives the text which the entry before
has left, but for people's edits, and so on. A line that no entry claims is a person's.

No entry depends on an older one, so the oldest can expire, and a lost one costs only its own lines.

A line stays one line through a move and through a rewording. It also stays one if a run removes it
and an undo brings it back, and so keeps its author.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator, Sequence

from msgspec import Struct

from reconcile.lineage.entries import Hunk, Step
from reconcile.lineage.keys import BLANK, unpacked
from reconcile.lineage.locating import Found, Locator


class Rewording(Struct, frozen=True):
    """A run has changed words within a line. A text is None if it was not kept."""

    step: Step
    before: str | None
    after: str | None


class Removal(Struct, frozen=True):
    """A run has removed some lines at one place."""

    step: Step
    successors: list["Line"]  # what it put there, as far as that was found
    is_whole: bool  # all of that was found


class Line(Struct, eq=False):
    """One line of the weave."""

    text: str | None  # the last that it had; None if that was not kept
    is_present: bool = True
    author: Step | None = None  # None for a person
    corrects: Step | None = None  # it stands where a line of this step is missing
    rewordings: list[Rewording] = []  # the newest first
    removal: Removal | None = None  # None if it is present, or a person has deleted it
    had_open_end: bool = False  # it was the last line once, and had no line end
    removed_above: list["Line"] = []  # only while the weave is made

    @property
    def is_blank(self) -> bool:
        return self.text is not None and not self.text.strip()

    @property
    def earliest_text(self) -> str | None:
        return self.rewordings[-1].before if self.rewordings else self.text

    @property
    def standing_rewordings(self) -> list[Rewording]:
        """Those that have not been taken back, the newest first."""
        standing = []
        taken_back: set[str] = set()
        for rewording in self.rewordings:
            if rewording.step.run in taken_back:
                continue
            taken_back.update(rewording.step.entry.reverses)
            if not rewording.step.is_reversal:
                standing.append(rewording)
        return standing

    @property
    def last_writer(self) -> Step | None:
        standing = self.standing_rewordings
        return standing[0].step if standing else self.author


class Weave(Struct, frozen=True):
    """Of a file's body, or of its header."""

    lines: list[Line]
    missing: Counter[str]  # by run: how many of its lines people have edited or deleted

    @property
    def present(self) -> list[Line]:
        return [line for line in self.lines if line.is_present]


class Weaver:
    """Makes a weave: give it each step of the file's history, the newest first."""

    def __init__(
        self, texts: Sequence[str], key_of: Callable[[str], str], reversed_runs: Container[str]
    ) -> None:
        """`reversed_runs` are all that an undo or a retraction has ever named."""
        self._key_of = key_of
        self._reversed_runs = reversed_runs
        self._end = Line(None, is_present=False)  # what was removed from the end stands above this
        self._present = [Line(text) for text in texts]
        # The text as it was before the steps so far, and the key of each of its lines.
        self._lines = list(self._present)
        self._keys = [key_of(text) for text in texts]
        # By key: lines that a reversal has brought back. None for one that is gone again.
        self._restored: dict[str, list[Line | None]] = defaultdict(list)
        self._missing = Counter[str]()
        self._shift = 0

    def take_back(self, step: Step, hunks: Sequence[Hunk], *, had_open_end: bool = False) -> None:
        """Go on to the text as it was before this step."""
        locator = Locator(self._keys, step.file.twins or {}, self._shift)
        located = [(hunk, locator.find(hunk)) for hunk in hunks]
        self._shift = locator.shift

        # A reworded line stays where it is, and only gets its earlier key.
        replaced = []
        for hunk, found in located:
            if found.missing:
                self._note_missing(step, found)
            if hunk.is_rewording and not found.missing:
                self._reword(step, hunk, found.start)
            else:
                replaced.append((hunk, found))

        # The other hunks' lines are taken out, and what they replaced is put back.
        added = self._added_by_key(replaced)
        missing = {key for _, found in replaced for key in found.missing_keys} - {BLANK}
        put_back: dict[int, list[tuple[str, Line]]] = defaultdict(list)
        for hunk, found in replaced:
            put_back[found.start] += self._removed_lines(step, hunk, found, added, missing)
        self._credit(step, added, replaced)

        taken_out = {place for _, found in replaced for place in found.places if place is not None}
        self._splice(taken_out, put_back)
        if had_open_end and self._lines:
            self._lines[-1].had_open_end = True

    def weave(self) -> Weave:
        *lines, _ = _with_removed_lines([*self._present, self._end])
        return Weave(lines, self._missing)

    def _note_missing(self, step: Step, found: Found) -> None:
        self._missing[step.run] += found.missing
        for place in found.places_of_missing():
            if 0 <= place < len(self._lines) and place not in found.places:
                self._lines[place].corrects = step

    def _reword(self, step: Step, hunk: Hunk, place: int) -> None:
        line = self._lines[place]
        [(key, text)] = self._removed_in(hunk)
        line.rewordings.append(Rewording(step, before=text, after=line.earliest_text))
        self._keys[place] = key

    def _removed_in(self, hunk: Hunk) -> list[tuple[str, str | None]]:
        if isinstance(hunk.removed, str):
            return [(key, "" if key == BLANK else None) for key in unpacked(hunk.removed)]
        return [(self._key_of(text), text) for text in hunk.removed]

    def _added_by_key(self, replaced: list[tuple[Hunk, Found]]) -> dict[str, list[Line]]:
        added = defaultdict(list)
        for _, found in replaced:
            for key, place in zip(found.keys, found.places, strict=True):
                if place is not None:
                    added[key].append(self._lines[place])
        return added

    def _removed_lines(
        self, step: Step, hunk: Hunk, found: Found, added: dict[str, list[Line]], missing: set[str]
    ) -> list[tuple[str, Line]]:
        """Those of one hunk, with their keys. One that was only moved is taken out of `added`."""
        successors = [self._lines[place] for place in found.places if place is not None]
        removal = Removal(step, successors, is_whole=not found.missing)
        removed = self._removed_in(hunk)
        if self._is_back(hunk, found, [key for key, _ in removed]):
            return []

        below = self._lines[found.start] if found.start < len(self._lines) else self._end
        lines = []
        for key, text in removed:
            if key != BLANK and added.get(key):
                line = added[key].pop(0)
            elif step.run in self._reversed_runs and self._restored.get(key):
                line = _removed_before_reversal(self._restored[key].pop(0), text, removal, below)
            else:
                # One that it has moved, and that a person has edited since, is the person's doing.
                line = Line(text, is_present=False, removal=None if key in missing else removal)
                below.removed_above.append(line)
            lines.append((key, line))
        return lines

    def _is_back(self, hunk: Hunk, found: Found, removed_keys: list[str]) -> bool:
        """Whether a person has put the removed lines back where they were."""
        if not removed_keys or any(place is not None for place in found.places):
            return False
        _, below = unpacked(hunk.around)
        there = self._keys[found.start : found.start + len(removed_keys)]
        return there == removed_keys and there[0] != below

    def _credit(
        self, step: Step, added: dict[str, list[Line]], replaced: list[tuple[Hunk, Found]]
    ) -> None:
        if not step.is_reversal:
            for lines in added.values():
                for line in lines:
                    line.author = step
            return
        # An older entry will tell whose they are.
        for key, lines in added.items():
            self._restored[key] += lines
        for _, found in replaced:
            for key in found.missing_keys:
                self._restored[key].append(None)

    def _splice(self, taken_out: set[int], put_back: dict[int, list[tuple[str, Line]]]) -> None:
        # From the end, so that the places that are yet to come stay right.
        for place in sorted(taken_out | put_back.keys(), reverse=True):
            part = slice(place, place + 1 if place in taken_out else place)
            back = put_back.get(place, [])
            self._keys[part] = [key for key, _ in back]
            self._lines[part] = [line for _, line in back]


def _removed_before_reversal(
    restored: Line | None, text: str | None, removal: Removal, below: Line
) -> Line:
    """A line that this removal has taken, and that a reversal has brought back later."""
    if restored is None:
        deleted_by_a_person = Line(text, is_present=False)
        below.removed_above.append(deleted_by_a_person)
        return deleted_by_a_person
    if restored.removal and restored.removal.step.is_reversal:
        # That reversal was itself undone, so this removal counts again.
        restored.removal = removal
    if restored.text is None and not restored.rewordings:
        restored.text = text
    return restored


def _with_removed_lines(lines: list[Line]) -> Iterator[Line]:
    """No recursion: a line that each run replaces has thousands above it, each above the next."""
    waiting = lines[::-1]
    while waiting:
        line = waiting[-1]
        if line.removed_above:
            waiting += reversed(line.removed_above)
            line.removed_above = []
        else:
            yield waiting.pop()
