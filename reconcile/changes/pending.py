"""What a job is about to write, worked out in memory.

A change set says what a run did to its copy of the vault. What that comes to in the vault itself
takes several steps: each change is merged with the file as it is now, an output may need another
name, and then the node's finishing edits set properties or move the input. Any step may find an
overlap, and then nothing at all must have been written.

So the steps work on `PendingWrites`, a layer over the vault. It reads a file once, when the file
is first touched, and from then on holds two versions: `current`, as it was read, and `planned`, as
the steps so far have left it. Each step sees the work of those before it. At the end, `writes` is
the difference between the two, which is stored and then carried out by `apply.py`.
"""

import posixpath
from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from reconcile.changes.merge import Overlap, is_mergeable, merge, only_inserts
from reconcile.changes.store import BlobReader
from reconcile.config.reader import Reader
from reconcile.config.types import Config
from reconcile.model.changes import UNKNOWN, Change, ChangeSet
from reconcile.model.patterns import inside
from reconcile.model.records import Provenance, Write
from reconcile.model.text import link_targets, lookup
from reconcile.vault import edit, markers
from reconcile.vault.encoding import is_note
from reconcile.vault.files import hash_bytes, is_disk_failure
from reconcile.vault.names import alternatives, stem
from reconcile.vault.note import digest, read_note


class Claim(Struct, frozen=True):
    """Which of a run's files are outputs, and whose.

    Two inputs can lead an agent to the same name for its output. The second must not replace the
    first, while a rerun for the same input should replace its own earlier output.
    """

    owner: str  # as in `Provenance.owner`
    outputs: frozenset[str]
    provenance: Mapping[str, Provenance]  # the ledger's, by path

    def owner_of(self, path: str) -> str:
        """Whose output the path is so far; empty if nobody's."""
        provenance = self.provenance.get(path)
        return provenance.owner if provenance else ""


class PendingWrites:
    """Files as they are, and as they are to be. Nothing here writes to the vault.

    A content of None means no file. A method that reads a file raises Overlap if it cannot.
    """

    def __init__(self, reader: Reader, config: Config) -> None:
        self.reader = reader
        self.vault = reader.vault
        self.config = config

        # By path. Both have the same keys: every file that has been touched.
        self.current: dict[str, bytes | None] = {}
        self.planned: dict[str, bytes | None] = {}
        self.moves: dict[str, str] = {}  # from where a file is now to where it ends up

        self.outputs: list[str] = []  # under the names that they really get
        self.owned: set[str] = set()  # the outputs that are the job's own, not merely added to
        self.remarks: list[str] = []  # for the task note
        self.removes_marker = False  # the job's marker leaves its note

    # Single files.

    def read(self, path: str) -> bytes | None:
        """A file as it is planned so far."""
        self._load(path)
        return self.planned[path]

    def put(self, path: str, data: bytes | None) -> None:
        """Plan a file's content; None deletes it."""
        self._load(path)
        self.planned[path] = data

    def _load(self, path: str) -> None:
        if path in self.current:
            return
        try:
            data = self.vault.read(path)
        except OSError as error:
            if is_disk_failure(error):
                raise
            # A folder has taken the name, say, or the permissions have changed.
            raise Overlap(f"{path}: it cannot be read ({error.strerror})") from None
        self.current[path] = data
        self.planned[path] = data

    def digest(self, path: str, data: bytes | None) -> str:
        """The digest that a scan would give this content; empty for no file."""
        if data is None:
            return ""
        return digest(path, data, self.config.ignored_properties)

    def free_name(self, path: str, claim: Claim | None = None) -> str:
        """The first name like `path` that nothing has, or that holds the claim's earlier output."""
        return next(name for name in alternatives(path) if self._is_free(name, claim))

    def _is_free(self, path: str, claim: Claim | None) -> bool:
        if self.planned.get(path) is None and not self.vault.exists(path):
            return True
        if claim is None or path not in claim.provenance:
            return False
        return claim.provenance[path].is_own(claim.owner, self.digest(path, self.read(path)))

    # The run's changes.

    def merge_change(
        self, change: Change, blob: BlobReader, path: str, claim: Claim | None = None
    ) -> None:
        """Merge one change into the file at `path`. Raises Overlap or ChangesLost.

        `path` differs from the change's own if the file was renamed during the run.
        """
        present = self.read(path)
        new = blob(change.after)
        if hash_bytes(present) == change.before:
            # Nobody else has touched the file, which is the usual case.
            base = present
        elif _has_base(change, path, present):
            base = blob(change.before)
        elif new == present:
            return
        else:
            raise Overlap(f"{path}: it was changed in the vault, and it is no text")

        if new and self._is_task_note(path):
            new = _as_request(new)
            if present is not None:
                path = self.free_name(path)
        elif new is not None and claim and path in claim.outputs:
            if present is not None and _would_replace_another(claim, path, base=base, new=new):
                path = self.free_name(path, claim)
                base = self.read(path)
            self.outputs.append(path)
            if base is None or claim.owner_of(path) == claim.owner:
                self.owned.add(path)
        self._merge_into(path, base=base, new=new)

    def _is_task_note(self, path: str) -> bool:
        return is_note(path) and inside(path.lower(), self.config.settings.tasks_dir.lower())

    def _merge_into(self, path: str, *, base: bytes | None, new: bytes | None) -> None:
        ignored = self.config.ignored_properties
        try:
            merged = merge(path, base=base, vault=self.read(path), run=new, ignored=ignored)
        except Overlap as overlap:
            raise Overlap(f"{path}: {overlap}") from None
        self.put(path, merged)

    def put_beside(self, path: str, name: str, data: bytes | None) -> None:
        """Keep a version that cannot be merged into `path` under a free name like `name`."""
        if data is None or data == self.read(path):
            return
        copy = self.free_name(name)
        self.outputs.append(copy)
        self.put(copy, data)

    def find_moves(self) -> None:
        """Add the run's own moves to `moves`, so that the finishing edits can follow the input."""
        self.moves = self._all_moves()

    def _all_moves(self) -> dict[str, str]:
        """The known moves, and one for each deleted file whose very content is in a new file."""
        # A new file comes from one place. A second deleted file like it is a deletion.
        known_targets = set(self.moves.values())
        new_files = {}
        for path, data in self.planned.items():
            # Empty files are all alike, so their content proves nothing.
            if data and self.current[path] is None and path not in known_targets:
                new_files[data] = path

        moves = dict(self.moves)
        for path, data in self.current.items():
            if data in new_files and self.planned[path] is None and path not in moves:
                moves[path] = new_files.pop(data)
        return moves

    # Finishing edits.

    def remove_marker(self, path: str, pattern: str, key: str) -> None:
        """Take out the marker that was answered."""
        data = self.read(path)
        if data is None:
            return
        try:
            without_marker = markers.remove(data, pattern, key)
        except TimeoutError:
            # The user's pattern is too slow on this note. The work counts, and the marker stays.
            return
        self.put(path, without_marker)
        self.removes_marker = True

    def set_properties(self, path: str, properties: Mapping[str, Any]) -> None:
        """Edit a note's frontmatter. If that cannot be done, a remark says so."""
        if not properties or not is_note(path):
            return
        data = self.read(path)
        if data is None:
            return
        try:
            self.put(path, edit.set_properties(data, properties))
        except edit.CannotEdit as cause:
            self.remarks.append(f"The properties of {path} were not set: {cause}.")

    def move(self, path: str, folder: str) -> str:
        """Move a file into a folder, under a free name. Returns where it is then."""
        wanted = posixpath.join(folder, posixpath.basename(path))
        if wanted == path:
            return path
        data = self.read(path)
        if data is None:
            return path

        target = self.free_name(wanted)
        self.moves[self._origin_of(path)] = target
        self.put(target, data)
        self.put(path, None)
        return target

    def _origin_of(self, path: str) -> str:
        """Where the file stands in the vault, which differs if the run has moved it already."""
        for source, target in self.moves.items():
            if target == path:
                return source
        return path

    def trash_linked(self, path: str, folder: str, key: str) -> None:
        """Delete the notes in a folder whose property names this note, by its whole name or id."""
        names = [stem(path), *self._links_in(path, "id")]
        own_names = {name.casefold() for name in names}
        for other in self._notes_in(folder):
            if other == path:
                continue
            linked_names = {_name_in(link).casefold() for link in self._links_in(other, key)}
            if own_names & linked_names:
                self.put(other, None)

    def _links_in(self, path: str, key: str) -> list[str]:
        note = read_note(path, self.read(path) or b"")
        return link_targets(lookup(note.properties, key))

    def _notes_in(self, folder: str) -> list[str]:
        """The notes directly in a folder, with those that are only planned."""
        paths = {path for path in self.planned if posixpath.dirname(path) == folder}
        for location in self.vault.locate(folder).glob("*"):
            if location.is_file():
                paths.add(posixpath.join(folder, location.name))
        return sorted(path for path in paths if is_note(path))

    # The result.

    def writes(self) -> tuple[Write, ...]:
        """A write for each file that is to differ from what it is."""
        moves = self._all_moves()
        origins = {target: source for source, target in moves.items()}
        refiled_markers = self._markers_of_deleted_files()

        writes = []
        for path, data in self.planned.items():
            if data == self.current[path]:
                continue
            # A moved file is compared with what it was at its old place.
            earlier = self.current[origins.get(path, path)]
            new_markers = self._markers(path, data) - self._markers(path, earlier) - refiled_markers
            write = Write(
                path=path,
                expected=hash_bytes(self.current[path]),
                result=hash_bytes(data),
                digest_before=self.digest(path, earlier),
                digest_after=self.digest(path, data),
                moved_to=moves.get(path, ""),
                output=path in self.owned,
                markers=tuple(sorted(new_markers)),
            )
            writes.append(write)

        # Deletions come last, so that a crash in the middle of a move can lose nothing.
        replacements = [write for write in writes if write.result]
        deletions = [write for write in writes if not write.result]
        return (*replacements, *deletions)

    def _markers(self, path: str, data: bytes | None) -> set[str]:
        return markers.keys_in(path, data, self.config.marker_patterns)

    def _markers_of_deleted_files(self) -> set[str]:
        """These stay the user's if they turn up elsewhere, as in a note moved and edited too."""
        keys: set[str] = set()
        for path, data in self.current.items():
            if self.planned[path] is None:
                keys |= self._markers(path, data)
        return keys

    def blobs(self) -> dict[str, bytes]:
        """By hash, every content that the writes name."""
        contents = [*self.current.values(), *self.planned.values()]
        return {hash_bytes(data): data for data in contents if data is not None}


def as_change_set(writes: tuple[Write, ...]) -> ChangeSet:
    """Writes in the form that `show` and `undo` read."""
    changes = [Change(write.path, before=write.expected, after=write.result) for write in writes]
    return ChangeSet(tuple(changes))


def _has_base(change: Change, path: str, present: bytes | None) -> bool:
    """Whether there is a version to merge from. The earlier bytes of an attachment are not kept."""
    if change.before == UNKNOWN:
        return False
    return change.is_creation or is_mergeable(path, present)


def _would_replace_another(claim: Claim, path: str, *, base: bytes | None, new: bytes) -> bool:
    """Whether an output needs another name, because the file at `path` is not its to replace."""
    if base is None:
        # The run took the name for free, so it has never seen what stands there.
        return True
    if claim.owner_of(path) in ("", claim.owner):
        return False
    # Adding to another input's output is fine, as in a list that every run appends to.
    return not only_inserts(base, new)


def _as_request(task_note: bytes) -> bytes:
    """A task note that an agent writes, without a `run` by which it could speak for another job."""
    try:
        return edit.set_properties(task_note, {"run": None})
    except edit.CannotEdit:
        # Frontmatter that cannot be edited cannot be read either, and so names no run.
        return task_note


def _name_in(link: str) -> str:
    """The name of the note that a link leads to, without folder and extension."""
    return posixpath.basename(link).removesuffix(".md")
