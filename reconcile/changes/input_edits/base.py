"""What a finishing edit works with."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from reconcile.changes.file_changes import FileChange
from reconcile.changes.input_edits.errors import CannotFinish
from reconcile.changes.input_edits.paths import PathFiller
from reconcile.changes.input_edits.torn import TornCommit
from reconcile.changes.pending import PendingWrites
from reconcile.changes.worktree import Worktree
from reconcile.config.types import Node
from reconcile.model.jobs import Job
from reconcile.model.placeholders import Values
from reconcile.vault.edit import CannotEdit
from reconcile.vault.encoding import is_note
from reconcile.vault.escaping import link_by_name


class EditedJob(Struct, kw_only=True):
    """A job whose changes are merged, and not yet written."""

    pending: PendingWrites
    node: Node
    job: Job
    path: str  # where the input is by now
    destination: str  # where it is to go, once all edits are made
    values: Values  # of the placeholders
    worktree: Worktree | None
    # The keys of the edits that would hide the input from a run that it is still owed.
    left_to_a_later_run: frozenset[str] = frozenset()
    torn: TornCommit | None = None
    # Only for `provenance`: the present paths of the files that the job draws on, and what a run
    # without a workspace has written already.
    sources: Sequence[str] = ()
    made_in_place: Sequence[FileChange] = ()
    flaws: list[str] = []  # why some edits could not be made

    def __post_init__(self) -> None:
        self.values = self.values.plus({"link": link_by_name(self.job.path)})

    @property
    def paths(self) -> PathFiller:
        """Fills in the paths that its edits name."""
        return PathFiller(self.pending, self.values, self.job.path)

    def edit_note(self, edit: Callable[[bytes], bytes], what: str) -> None:
        """Change the input, if it is a note. `what` is for a message. Raises CannotFinish."""
        if not is_note(self.path):
            remark = f"{self.path} is no note, so it has no {what}."
            if remark not in self.pending.remarks:
                self.pending.remarks.append(remark)
            return
        data = self.pending.read(self.path)
        if data is None:
            return
        try:
            self.pending.put(self.path, edit(data))
        except CannotEdit as cause:
            raise CannotFinish(f"the {what} of {self.path} were not set: {cause}") from None
