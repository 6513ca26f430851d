"""What runs have done to the vault's files, for `log --changes` and the dashboard.

It goes by the `Applying` records, which outlast the change sets by a year.
"""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from reconcile.config.types import Config
from reconcile.model.records import Applying, Write

Kind = Literal["created", "changed", "moved", "deleted", "relinked"]

PRIVATE = "(private)"  # in place of a private file's path


class Effect(Struct, frozen=True):
    """What a run did to one file."""

    kind: Kind
    path: str  # of a move: where the file was before
    moved_to: str = ""  # empty if that is private
    file_id: str = ""


def effects_of(config: Config, records: Sequence[Applying]) -> list[Effect]:
    """Of one run's records, in which a later write to a path replaces an earlier one."""
    writes: dict[str, Write] = {}
    kinds: dict[str, Kind] = {}
    for applying in records:
        for write in applying.writes:
            writes[write.path] = write
            # A run without a workspace may have made a file that a finishing edit then changes.
            if kinds.get(write.path) != "created" or _kind_of(write) != "changed":
                kinds[write.path] = _kind_of(write)

    targets = {write.moved_to for write in writes.values()}
    effects = []
    for path, write in writes.items():
        # `private` may have been widened since the write.
        if path in targets or write.private or config.is_private(path):
            continue
        may_name_target = write.moved_to and not config.is_private(write.moved_to)
        moved_to = write.moved_to if may_name_target else ""
        effects.append(Effect(kinds[path], path, moved_to, write.file_id))
    return effects


def _kind_of(write: Write) -> Kind:
    if write.moved_to:
        return "moved"
    # A run without a workspace leaves digests, but no hashes.
    if not write.result and not write.digest_after:
        return "deleted"
    if not write.expected and not write.digest_before:
        return "created"
    return "relinked" if write.links_only else "changed"
