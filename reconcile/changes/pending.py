"""What a change set comes to in the vault as it is now. Nothing is written here."""

import contextlib
import posixpath
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from msgspec import Struct

from reconcile.changes.merge import Overlap, merge, only_inserts
from reconcile.config.reader import Reader
from reconcile.config.types import Config
from reconcile.model.changes import UNKNOWN, Change, ChangeSet
from reconcile.model.patterns import inside
from reconcile.model.records import Provenance, Write
from reconcile.model.text import link_targets, lookup
from reconcile.vault import edit, markers
from reconcile.vault.encoding import TEXT_LIMIT, is_note, is_text
from reconcile.vault.files import hash_bytes, is_disk_failure
from reconcile.vault.names import alternatives, stem
from reconcile.vault.note import digest, read_note

Blob = Callable[[str], bytes | None]


class Claim(Struct, frozen=True):
    """Whose outputs these are, so that they replace no other input's."""

    owner: str
    outputs: frozenset[str]
    wrote: Mapping[str, Provenance]

    def owner_of(self, path: str) -> str:
        """The job whose output a path is, if any."""
        return self.wrote[path].owner if path in self.wrote else ""


class PendingWrites:
    """Files as they are, and as they are to be."""

    def __init__(self, reader: Reader, config: Config) -> None:
        self.reader, self.vault, self.config = reader, reader.vault, config
        self.current: dict[str, bytes | None] = {}
        self.planned: dict[str, bytes | None] = {}
        self.moves: dict[str, str] = {}
        self.outputs: list[str] = []
        self.owned: set[str] = set()  # the outputs that are the job's own, not merely added to
        self.remarks: list[str] = []
        self.removes_marker = False

    def read(self, path: str) -> bytes | None:
        """A file as the draft has it so far. Raises Overlap if it cannot be read."""
        if path not in self.current:
            try:
                self.current[path] = self.planned[path] = self.vault.read(path)
            except OSError as error:
                if is_disk_failure(error):
                    raise
                raise Overlap(f"{path}: it cannot be read ({error.strerror})") from None
        return self.planned[path]

    def _is_own(self, path: str, claim: Claim | None) -> bool:
        if claim is None or path not in claim.wrote:
            return False
        return claim.wrote[path].is_own(claim.owner, self.digest(path, self.read(path)))

    def free_name(self, path: str, claim: Claim | None = None) -> str:
        """The first name that nothing has, or that holds this job's own earlier output."""
        return next(
            name
            for name in alternatives(path)
            if (self.planned.get(name) is None and not self.vault.exists(name))
            or self._is_own(name, claim)
        )

    def put(self, path: str, data: bytes | None) -> None:
        """Set a file's content; None deletes it."""
        self.read(path)
        self.planned[path] = data

    def take(self, change: Change, blob: Blob, path: str, claim: Claim | None = None) -> None:
        """Merge one change into the file at `path`. Raises Overlap."""
        current, new = self.read(path), blob(change.after)
        if hash_bytes(current) == change.before:
            base = current
        elif change.before == UNKNOWN or (change.before and not _is_mergeable(path, current)):
            if new == current:
                return
            raise Overlap(f"{path}: it was changed in the vault, and it is no text")
        else:
            base = blob(change.before)
        if new and is_note(path) and inside(path.lower(), self.config.settings.tasks_dir.lower()):
            new = _without_run(new)
            path = path if current is None else self.free_name(path)
        elif claim and new is not None and path in claim.outputs:
            if current is not None and _would_replace(claim, path, base, new):
                path = self.free_name(path, claim)
                base = self.read(path)
            self.outputs.append(path)
            if base is None or claim.owner_of(path) == claim.owner:
                self.owned.add(path)
        try:
            self.put(path, merge(path, base, self.read(path), new, self.config.ignored_properties))
        except Overlap as overlap:
            raise Overlap(f"{path}: {overlap}") from None

    def remove_marker(self, path: str, pattern: str, key: str) -> None:
        """Take out the marker that was answered."""
        if (data := self.read(path)) is not None:
            with contextlib.suppress(TimeoutError):
                self.put(path, markers.remove(data, pattern, key))
                self.removes_marker = True

    def set_properties(self, path: str, properties: Mapping[str, Any]) -> None:
        """Edit a note's frontmatter, if it has any that can be edited."""
        if properties and is_note(path) and (data := self.read(path)) is not None:
            try:
                self.put(path, edit.set_properties(data, properties))
            except edit.CannotEdit as cause:
                self.remarks.append(f"The properties of {path} were not set: {cause}.")

    def move(self, path: str, folder: str) -> str:
        """Move a file, under a free name. Returns where it is then."""
        target = posixpath.join(folder, posixpath.basename(path))
        if target == path or (data := self.read(path)) is None:
            return path
        source = next((source for source, moved in self.moves.items() if moved == path), path)
        self.moves[source] = target = self.free_name(target)
        self.put(target, data)
        self.put(path, None)
        return target

    def trash_linked(self, path: str, folder: str, key: str) -> None:
        """Delete the notes in a folder whose property names this note, by its whole name or id."""
        own = lookup(read_note(path, self.read(path) or b"").properties, "id")
        names = {name.casefold() for name in (stem(path), *link_targets(own))}
        location = self.vault.locate(folder)
        listed = {posixpath.join(folder, f.name) for f in location.glob("*") if f.is_file()}
        for other in sorted(listed | {p for p in self.planned if posixpath.dirname(p) == folder}):
            if is_note(other) and other != path:
                linked = lookup(read_note(other, self.read(other) or b"").properties, key)
                targets = (posixpath.basename(t).removesuffix(".md") for t in link_targets(linked))
                if names.intersection(map(str.casefold, targets)):
                    self.put(other, None)

    def digest(self, path: str, data: bytes | None) -> str:
        """The digest that a scan would give this content."""
        return "" if data is None else digest(path, data, self.config.ignored_properties)

    def put_beside(self, path: str, name: str, data: bytes | None) -> None:
        """Keep a version that cannot be merged into `path` under a free name like `name`."""
        if data is not None and data != self.read(path):
            self.outputs.append(name := self.free_name(name))
            self.put(name, data)

    def find_moves(self) -> None:
        """A run that deletes a file and makes one with the same content has moved it."""
        made = {
            data: path for path, data in self.planned.items() if data and self.current[path] is None
        }
        for path, data in self.current.items():
            if data in made and self.planned[path] is None and path not in self.moves:
                self.moves[path] = made.pop(data)

    def writes(self) -> tuple[Write, ...]:
        """The files that differ. Deletions come last, so a crash can lose nothing."""
        self.find_moves()
        sources = {target: source for source, target in self.moves.items()}
        keys = partial(markers.keys_in, patterns=self.config.marker_patterns)
        removed = (
            keys(path, data) for path, data in self.current.items() if self.planned[path] is None
        )
        carried = set[str]().union(*removed)  # markers of the user's, in a note that was refiled
        writes = []
        for path, data in self.planned.items():
            if data != self.current[path]:
                earlier = self.current[sources.get(path, path)]
                write = Write(
                    path,
                    hash_bytes(self.current[path]),
                    hash_bytes(data),
                    digest_before=self.digest(path, earlier),
                    digest_after=self.digest(path, data),
                    moved_to=self.moves.get(path, ""),
                    output=path in self.owned,
                    markers=tuple(sorted(keys(path, data) - keys(path, earlier) - carried)),
                )
                writes.append(write)
        return tuple(sorted(writes, key=lambda write: not write.result))

    def blobs(self) -> dict[str, bytes]:
        """Every content that the writes name."""
        return {
            hash_bytes(d): d
            for d in (*self.current.values(), *self.planned.values())
            if d is not None
        }


def as_change_set(writes: tuple[Write, ...]) -> ChangeSet:
    """Writes in the form that `show` and `undo` read."""
    return ChangeSet(tuple(Change(write.path, write.expected, write.result) for write in writes))


def _would_replace(claim: Claim, path: str, base: bytes | None, new: bytes) -> bool:
    owner = claim.owner_of(path)
    return base is None or (owner not in ("", claim.owner) and not only_inserts(base, new))


def _without_run(note: bytes) -> bytes:
    """A task note that an agent writes is a request. It cannot speak for a run."""
    try:
        return edit.set_properties(note, {"run": None})
    except edit.CannotEdit:
        return note


def _is_mergeable(path: str, data: bytes | None) -> bool:
    return is_text(path) and len(data or b"") <= TEXT_LIMIT
