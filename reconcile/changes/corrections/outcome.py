"""What comes of merging a run's text with the corrections."""

from msgspec import Struct


class Correction(Struct, frozen=True, kw_only=True):
    """A line or a property that differs from the node's version. Scripts read these field names."""

    text: str  # as it stands in the vault; empty if it was deleted there
    was: str  # in the node's version; empty if it was added in the vault


class Terms(Struct, frozen=True, kw_only=True):
    """What else a merge goes by."""

    # The properties that we or a plugin keep up, in lower case. They are nobody's corrections.
    kept_up: frozenset[str] = frozenset()
    # A run for a new input has never written the deleted lines, so one like them is a new line.
    may_reword_deleted: bool = True
    # The change is no run's, but an undo. What it does to a person's text does not make it ours.
    is_undo: bool = False


class Outcome(Struct, frozen=True, kw_only=True):
    """Of a whole text, or of a part."""

    merged: str  # the run's text, with the corrections
    version: str  # the run's text, without them: the node's version from now on
    contested: tuple[Correction, ...] = ()  # the run has changed these too, and they stand
