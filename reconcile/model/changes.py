"""What a run changed."""

from msgspec import Struct

UNKNOWN = "unknown"  # as `before`: an attachment that changed in the vault during the run


class Change(Struct, frozen=True):
    """One path, with the hashes of its bytes before and after. An empty hash means no file."""

    path: str
    before: str
    after: str


class ChangeSet(Struct, frozen=True, omit_defaults=True):
    """A run's changes. A file that was written again unchanged has `before == after`."""

    changes: tuple[Change, ...] = ()
    dropped: tuple[str, ...] = ()  # what was left out, and why
    in_place: bool = False  # made in the vault itself: hashes are digests, and no bytes are kept
