"""The lines that a weave comes to without some runs."""

from collections import Counter
from collections.abc import Callable, Container
from itertools import takewhile

from msgspec import Struct

from reconcile.changes.merge import Overlap, merge_text
from reconcile.lineage.entries import Step
from reconcile.lineage.scaffolding import scaffolding
from reconcile.lineage.weave import Line, Removal, Weave


class Verdicts(Struct, frozen=True, kw_only=True):
    """Which runs no longer count."""

    retracting: Container[str]  # those that this retraction is for
    # Those, and the runs of earlier retractions. A heading that had to stay then may be free now.
    retracted: Container[str]
    undone: Container[str]
    mixed: Container[str] = ()  # they have read a retracted source, so their words do not come back


class Unweaving:
    """Works out `texts`, and counts what of the runs stays."""

    def __init__(
        self, weave: Weave, verdicts: Verdicts, is_own_heading: Callable[[str], bool] | None = None
    ) -> None:
        """`is_own_heading` is for a note's body, whose headings and tables others may need."""
        self.edited_by_people = sum(
            number for run, number in weave.missing.items() if run in verdicts.retracting
        )
        self.mixed_with = Counter[str]()  # by run: lines in which its words stand with theirs
        self.held_back = 0  # earlier lines that are a mixed run's
        self.not_restored = 0  # removed lines whose text was not kept

        self._verdicts = verdicts
        self._leaving = {line for line in weave.present if self._leaves(line)}
        if is_own_heading:
            self._leaving -= scaffolding(weave.present, self._leaving, is_own_heading)

        self.texts: dict[Line, str] = {}  # in order
        for line in weave.lines:
            self._add(line)
        self._drop_gap_at_top(weave)

    def _drop_gap_at_top(self, weave: Weave) -> None:
        """Appended text has got a blank line only to set it off from what has now gone."""
        if not weave.present or weave.present[0].is_blank:
            return
        for line in list(takewhile(lambda line: line.is_blank, self.texts)):
            if line.author and (line.author.file.is_appended or line.author.file.is_frame):
                del self.texts[line]

    def _is_retracted(self, step: Step | None) -> bool:
        return step is not None and step.run in self._verdicts.retracted and not step.file.is_frame

    def _is_retracting(self, step: Step | None) -> bool:
        return step is not None and step.run in self._verdicts.retracting and not step.file.is_frame

    def _is_mixed(self, step: Step | None) -> bool:
        return (
            step is not None and step.run in self._verdicts.mixed and not self._is_retracted(step)
        )

    def _counts(self, step: Step) -> bool:
        """Whether its words are another run's, and stay."""
        is_taken_back = step.run in self._verdicts.retracted or step.run in self._verdicts.undone
        return not is_taken_back and not step.is_reversal

    def _other_writers(self, line: Line) -> list[Step]:
        return [each.step for each in line.standing_rewordings if self._counts(each.step)]

    def _leaves(self, line: Line) -> bool:
        return self._is_retracted(line.author) and not self._other_writers(line)

    def _add(self, line: Line) -> None:
        if line in self._leaving:
            return
        if not line.is_present and not self._comes_back(line):
            self._note_if_rewritten(line)
        elif not line.is_present and self._is_mixed(line.last_writer):
            self.held_back += not line.is_blank
        elif line.text is None:
            self.not_restored += 1
        else:
            self.texts[line] = self._without_rewordings(line, line.text)

    def _comes_back(self, line: Line) -> bool:
        removal = line.removal
        if removal is None or not self._is_retracted(removal.step) or self._leaves(line):
            return False
        if line.author and line.author.run in self._verdicts.undone:
            return False
        # If something else stands in its place, both together would say a thing twice.
        return removal.is_whole and all(
            self._gives_way(each, removal) for each in removal.successors
        )

    def _gives_way(self, successor: Line, removal: Removal) -> bool:
        if successor.author is not removal.step or successor.is_blank:
            return True  # the first was only moved there
        if successor.is_present:
            return self._leaves(successor)
        return successor.removal is not None and not self._counts(successor.removal.step)

    def _note_if_rewritten(self, line: Line) -> None:
        """A run that has removed a retracted line may say the same in what it wrote, anywhere."""
        removal = line.removal
        if removal is None or line.is_blank or not self._is_retracting(line.author):
            return
        has_written = any(hunk.added for file in removal.step.entry.files for hunk in file.body)
        if self._counts(removal.step) and has_written:
            self.mixed_with[removal.step.run] += 1

    def _without_rewordings(self, line: Line, text: str) -> str:
        others = self._other_writers(line)
        if others and self._is_retracted(line.author):
            if self._is_retracting(line.author):
                self.mixed_with[others[0].run] += 1
            return text
        if line.author is None and self._is_retracted(line.corrects):
            return text  # to take a refresh out of it would leave the source's older words

        for rewording in line.standing_rewordings:
            if not self._is_retracted(rewording.step):
                continue
            earlier = _reversed(text, before=rewording.before, after=rewording.after)
            if earlier is not None:
                text = earlier
            elif others and self._is_retracting(rewording.step):
                self.mixed_with[others[0].run] += 1
            elif self._is_retracting(rewording.step):
                self.not_restored += 1
        return text


def _reversed(text: str, *, before: str | None, after: str | None) -> str | None:
    """The line without one change, but with those made since. None if they cannot be told apart."""
    if before is None or after is None:
        return None
    try:
        return merge_text(after, text, before)
    except Overlap:
        return None
