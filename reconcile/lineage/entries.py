"""The entries of the lineage. Their field names are a stored format, which docs/state.md has."""

from msgspec import Struct


class Hunk(Struct, frozen=True, array_like=True, gc=False):
    """Lines that a run added, removed or replaced at one place. Keys are as in `keys.py`."""

    start: int  # the number of lines above it, after the run
    around: str  # the keys of the lines just above and just below
    added: str  # keys
    # The texts, if a retraction may have to bring them back. Else only their keys.
    removed: tuple[str, ...] | str = ""
    is_rewording: bool = False  # one line has become one that is much like it


class FileEntry(Struct, frozen=True, omit_defaults=True, gc=False):
    """What a run did to one file."""

    path: str  # afterwards, or from where it was deleted
    id: str = ""
    made: bool = False
    deleted: bool = False
    moved_from: str = ""

    body: tuple[Hunk, ...] = ()
    header: tuple[Hunk, ...] = ()  # each value of a property counts as a line: see `parts.py`
    # By key: how often the file then had an added line, if that was more than once.
    twins: dict[str, int] | None = None
    had_open_end: bool = False  # the run gave the last line a line end

    is_appended: bool = False  # the text was added to a frame
    # This is only the note or the heading that was made to hold appended text. Others may rely on
    # it, so no retraction takes it out.
    is_frame: bool = False
    # Its lines are not known: it is no text, or the run worked in the vault itself.
    is_opaque: bool = False
    digest: str = ""  # afterwards, if it is opaque


class Source(Struct, frozen=True, array_like=True, gc=False):
    """A file that a run was for."""

    path: str  # at the time
    id: str = ""


class Entry(Struct, frozen=True, omit_defaults=True, gc=False):
    """The writes of one commit."""

    run: str  # as in `Applying`: a review's id, if the work was reviewed
    at: float
    node: str
    work: str = ""  # the id of the work run, if `run` is another
    sources: tuple[Source, ...] = ()
    asked: bool = False  # it answers a person's marker or question
    reverses: tuple[str, ...] = ()  # of an undo or a retraction: the runs that it takes back
    is_retraction: bool = False
    files: tuple[FileEntry, ...] = ()
    mixed: tuple[str, ...] = ()  # of a retraction: the runs that it had to name and leave
    # Of a retraction, by the id of a file that the ledger has lost: the path where it was found.
    followed: dict[str, str] | None = None


class Step(Struct, frozen=True, gc=False):
    """One entry in the history of one file."""

    entry: Entry
    file: FileEntry

    @property
    def run(self) -> str:
        return self.entry.run

    @property
    def is_reversal(self) -> bool:
        """Whether it is an undo's or a retraction's, which writes no words of its own."""
        return bool(self.entry.reverses)
