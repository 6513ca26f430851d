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

import contextlib
from collections.abc import Iterator, Mapping
from enum import IntEnum

from msgspec import Struct

from reconcile.changes.folders import files_below, folders_above, is_folder
from reconcile.changes.merge import Overlap
from reconcile.config.reader import Reader
from reconcile.config.types import Config
from reconcile.model.changes import Change, ChangeSet
from reconcile.model.ledger import Ledger
from reconcile.model.patterns import inside
from reconcile.model.records import Write
from reconcile.model.text import caseless
from reconcile.model.twins import Surroundings
from reconcile.vault import markers
from reconcile.vault.files import hash_bytes, is_disk_failure
from reconcile.vault.letter_case import spellings_in
from reconcile.vault.names import alternatives
from reconcile.vault.note import digest


class _Turn(IntEnum):
    """The order in which writes are made."""

    WRITE = 0
    MAKE_ROOM = 1
    WRITE_INTO_ROOM = 2
    DELETE = 3


class PlannedMarkers(Struct, frozen=True, kw_only=True):
    """What one reading of a planned file finds."""

    by_key: dict[str, Surroundings]
    new: set[str]  # the keys of those that the file does not hold now


class PendingWrites:
    """Files as they are, and as they are to be. Nothing here writes to the vault.

    A content of None means no file. A method that reads a file raises Overlap if it cannot.
    """

    def __init__(
        self,
        reader: Reader,
        config: Config,
        ledger: Ledger,
        supposed: Mapping[str, bytes | None] | None = None,
    ) -> None:
        """`supposed` is for a dry run: by path, contents that count in place of the disk's."""
        self._supposed = supposed or {}
        self.reader = reader
        self.vault = reader.vault
        self.config = config
        self.ledger = ledger
        self.spellings = spellings_in(self.vault)  # of the files that are there, or are planned

        # By path. Both have the same keys: every file that has been touched.
        self.current: dict[str, bytes | None] = {}
        self.planned: dict[str, bytes | None] = {}
        # By planned path: where that file is now. A new file is not in here.
        self._origins: dict[str, str] = {}
        self._folders: set[str] = set()  # the touched paths at which a folder stands now
        self._folders_give_way = False
        self.restored: dict[str, str] = {}  # by path: the id of a deleted file that comes back
        # By present path: where the run had a file in the end, which is what its links go by.
        self.paths_in_workspace: dict[str, str] = {}
        self._before_relinking: dict[str, bytes | None] = {}  # by planned path

        self.outputs: list[str] = []  # under the names that they really get
        self.owned: set[str] = set()  # the outputs that are the job's own, not merely added to
        # Only of a node with `refresh`: see `Provenance.named` and `Provenance.versions`.
        self.named_output = ""
        self.versions: dict[str, str] = {}  # by planned path: the text of the node's next version
        self.remarks: list[str] = []  # for the task note
        self.links_left: list[str] = []  # those of the remarks that warn of broken links
        # By path: properties that a person was asked to set. Their values count over the run's.
        self.mended: dict[str, frozenset[str]] = {}
        self.frames: dict[str, bytes] = {}  # by path, as in `Change.frame`
        self.from_template: dict[str, bytes] = {}  # by path: the user's own text in a new note
        self.template_markers: set[str] = set()  # keys. They are the user's, though we write them.
        self.removes_marker = False  # the job's marker leaves its note
        # By present path, once a marker is taken out: the rest, so that no twin gets its key.
        self._markers_left: dict[str, dict[str, Surroundings]] = {}
        self._relinked_markers: dict[str, dict[str, Surroundings]] = {}  # by planned path

    # Single files.

    def read(self, path: str) -> bytes | None:
        """A file as it is planned so far."""
        self._load(path)
        return self.planned[path]

    def put(self, path: str, data: bytes | None) -> None:
        """Plan a file's content; None deletes it."""
        self._load(path)
        if data is not None and self.is_kept_by_folder(path):
            raise Overlap(f"{path}: a folder has that name")
        self.planned[path] = data
        if data is None:
            self._origins.pop(path, None)
        else:
            self.spellings.add(path)

    def leave(self, path: str) -> None:
        """Take back the deletion of a file."""
        self.put(path, self.current[path])
        self._origins[path] = path

    def _load(self, path: str) -> None:
        if path in self.current:
            return
        try:
            data = self._read_now(path)
        except OSError as error:
            if is_disk_failure(error):
                raise
            # The permissions have changed, say.
            raise Overlap(f"{path}: it cannot be read ({error.strerror})") from None
        self.current[path] = data
        self.planned[path] = data
        if data is not None:
            self._origins[path] = path

    def _read_now(self, path: str) -> bytes | None:
        if path in self._supposed:
            return self._supposed[path]
        if self.spellings.is_misspelled(path):
            return None
        if is_folder(self.vault.locate(path)):
            self._folders.add(path)
            return None
        return self.vault.read(path)

    def digest(self, path: str, data: bytes | None) -> str:
        """The digest that a scan would give this content; empty for no file."""
        if data is None:
            return ""
        return digest(path, data, self.config.ignored_properties)

    # Names and moves.

    def is_free(self, path: str) -> bool:
        """Whether nothing has the name in any letter case, neither now nor as planned."""
        if self._supposed.get(path) is not None:
            return False
        return not self.spellings.is_taken(path) and not self.vault.exists(path)

    def free_name(self, path: str) -> str:
        """The first name like `path` that is free."""
        return next(filter(self.is_free, alternatives(self.spellings.of_folders(path))))

    def vacant_name(self, path: str) -> str:
        """Like `free_name`, but the name of a file that is planned to leave will do."""
        listed = self.spellings.of(path)
        if is_folder(self.vault.locate(listed)):
            self._load(listed)
        is_vacant = self._is_gone(listed) and not self.is_kept_by_folder(listed)
        return listed if is_vacant else self.free_name(path)

    def _is_gone(self, path: str) -> bool:
        """Whether it is settled that no file will be there. Nothing is read for this."""
        known = self.planned if path in self.planned else self._supposed
        return path in known and known[path] is None

    def planned_path_of(self, path: str) -> str | None:
        """Where the file that is now at `path` is to be. None if it is deleted, or is not there."""
        self._load(path)
        return next((target for target, origin in self._origins.items() if origin == path), None)

    @property
    def origins(self) -> Mapping[str, str]:
        """By planned path, where each touched file is now. A new file is not in here."""
        return self._origins

    def move_all(self, wanted: Mapping[str, str]) -> list[str]:
        """Move files at once, so that they can swap names. Returns the names that they get."""
        lifted = []
        for path, target in wanted.items():
            data = self.read(path)
            lifted.append((target, data, self._origins.get(path)))
            self.put(path, None)

        names = []
        for target, data, origin in lifted:
            name = self.spellings.of_folders(target)
            if not self._is_only_respelled(origin, name):
                name = self.vacant_name(name)
            self.put(name, data)
            if origin is not None:
                self._origins[name] = origin
            names.append(name)
        return names

    def _is_only_respelled(self, origin: str | None, target: str) -> bool:
        """Whether the target is the file's own name in another letter case, and no other file's."""
        if origin is None or caseless(origin) != caseless(target):
            return False
        return len(self.spellings.names_like(target)) == 1 and self.read(target) is None

    def put_beside(self, path: str, name: str, data: bytes | None) -> None:
        """Keep a version that cannot be merged into `path` under a free name like `name`."""
        if data is None or data == self.read(path):
            return
        copy = self.free_name(name)
        self.outputs.append(copy)
        self.put(copy, data)

    # A folder and a file that want one name.

    @contextlib.contextmanager
    def with_folders_giving_way(self) -> Iterator[None]:
        """For a change set, whose run has removed the folder. To a finishing edit it is a slip."""
        self._folders_give_way = True
        try:
            yield
        finally:
            self._folders_give_way = False

    def is_kept_by_folder(self, path: str) -> bool:
        """Whether a folder stands at this touched path, and will stay."""
        if path not in self._folders or self.planned[path] is not None:
            return False
        if not self._folders_give_way:
            return True
        return not all(map(self._is_gone, files_below(self.vault, path)))

    def file_above(self, path: str) -> str:
        """The file that will stand where this path needs a folder. Empty if there is none."""
        for folder in folders_above(self.spellings.of_folders(path)):
            is_file_now = self.vault.exists(folder) and not self.vault.locate(folder).is_dir()
            is_planned = self.planned.get(folder) is not None
            if is_planned or (is_file_now and not self._is_gone(folder)):
                return folder
        return ""

    def _needs_room(self, path: str) -> bool:
        """Whether the file can be written only once a folder or another file has gone."""
        if path in self._folders:
            return True
        return any(self.current.get(folder) is not None for folder in folders_above(path))

    # Markers.

    def markers_in(self, path: str) -> PlannedMarkers:
        """The markers of a file as it is planned so far."""
        data = self.read(path)
        origin = self._origins.get(path, "")
        present = self._present_markers(origin)
        known = self._relinked_markers.get(path) or self._markers_left.get(origin, present)
        planned = markers.known_in(path, data, self.config.marker_patterns, known)
        return PlannedMarkers(by_key=planned, new=planned.keys() - present)

    def _present_markers(self, path: str) -> dict[str, Surroundings]:
        known = self.ledger.markers_of(self.ledger.file_ids.get(path, ""))
        return markers.known_in(path, self.current.get(path), self.config.marker_patterns, known)

    # Finishing edits.

    def remove_marker(self, path: str, pattern: str, key: str) -> None:
        """Take out the marker that was answered."""
        data = self.read(path)
        if data is None:
            return
        known = self.markers_in(path).by_key
        try:
            without_marker = markers.remove(data, pattern, key, path, known)
        except TimeoutError:
            # The user's pattern is too slow on this note. The work counts, and the marker stays.
            return
        if without_marker == data:
            return
        self.put(path, without_marker)
        self.removes_marker = True
        known.pop(key, None)
        self._markers_left[self._origins.get(path, "")] = known

    # Links.

    def put_relinked(self, path: str, data: bytes) -> None:
        """Plan a content that differs only in its links' paths. Its markers stay the same jobs."""
        keys = self.markers_in(path).by_key
        relinked = markers.known_in(path, data, self.config.marker_patterns, known=None)
        if len(keys) == len(relinked):
            self._relinked_markers[path] = dict(zip(keys, relinked.values(), strict=True))
        self._before_relinking.setdefault(path, self.read(path))
        self.put(path, data)

    def before_relinking(self, path: str) -> bytes | None:
        """A file as it is planned, but for the links that were rewritten."""
        return self._before_relinking.get(path, self.planned[path])

    def digest_once_relinked(self, earlier_digest: str) -> str:
        """The planned digest of the file that had this one before its links were rewritten."""
        for path, earlier in self._before_relinking.items():
            if self.digest(path, earlier) == earlier_digest:
                return self.digest(path, self.planned[path])
        return earlier_digest

    def is_only_relinked(self, path: str) -> bool:
        """Whether that is all that happens to the file's text. It may also get a free name."""
        origin = self._origins.get(path)
        if origin is None or path not in self._before_relinking:
            return False
        takes_anothers_place = origin != path and not self._can_be_renamed_to(path)
        return self._before_relinking[path] == self.current[origin] and not takes_anothers_place

    def _can_be_renamed_to(self, target: str) -> bool:
        return self.current[target] is None and not self._needs_room(target)

    # The result.

    def writes(self) -> tuple[Write, ...]:
        """A write for each file that is to differ from what it is."""
        targets = {origin: target for target, origin in self._origins.items()}
        refiled_markers = self._markers_of_deleted_files()

        writes = []
        for path, data in self.planned.items():
            if data == self.current[path]:
                continue
            if data is None:
                writes.append(self._removal(path, targets.get(path)))
            else:
                writes.append(self._replacement(path, data, refiled_markers))

        # A log tells of the other writes. So it follows them, and is not the first to be named.
        writes.sort(key=lambda write: self.config.is_in_a_logbook(write.path))
        return self._in_order(writes)

    def _in_order(self, writes: list[Write]) -> tuple[Write, ...]:
        """Deletions come last, so that a crash in the middle of a move can lose nothing.

        Those that make room cannot wait. Their text is in the trash, and with the stored writes.
        """
        waiting = {write.path for write in writes if write.result and self._needs_room(write.path)}

        def turn_of(write: Write) -> _Turn:
            if write.result:
                return _Turn.WRITE_INTO_ROOM if write.path in waiting else _Turn.WRITE
            gives_way = any(
                inside(write.path, path) or inside(path, write.path) for path in waiting
            )
            return _Turn.MAKE_ROOM if gives_way else _Turn.DELETE

        return tuple(sorted(writes, key=turn_of))

    def _replacement(self, path: str, data: bytes, refiled_markers: set[str]) -> Write:
        # A moved file is compared with what it was at its old place.
        origin = self._origins.get(path)
        earlier = None if origin is None else self.current[origin]
        digest_after = self.digest(path, data)
        planned_markers = self.markers_in(path)
        links_only = self.is_only_relinked(path)
        return Write(
            path=path,
            expected=hash_bytes(self.current[path]),
            result=hash_bytes(data),
            digest_before=self.digest(path, earlier),
            digest_after=digest_after,
            output=path in self.owned,
            markers=tuple(sorted(planned_markers.new - refiled_markers - self.template_markers)),
            known_markers=planned_markers.by_key or None,
            file_id=self._id_at(path, digest_after),
            links_only=links_only,
            private=links_only and origin == path and self.config.is_private(path),
            saved_at=self._saved_at(origin) if origin else 0.0,
        )

    def _saved_at(self, path: str) -> float:
        try:
            return self.vault.locate(path).stat().st_mtime
        except OSError:
            return 0.0  # it has just gone, which the commit will find

    def _removal(self, path: str, target: str | None) -> Write:
        # Onto another file nothing is renamed. That is overwritten, and this goes to the trash.
        # The same goes for a target that this very file may be in the way of.
        is_rename = target is not None and self._can_be_renamed_to(target)
        lives_on_elsewhere = target is not None and not is_rename
        return Write(
            path=path,
            expected=hash_bytes(self.current[path]),
            result="",
            digest_before=self.digest(path, self.current[path]),
            moved_to=target if target and is_rename else "",
            file_id="" if lives_on_elsewhere else self.ledger.file_ids.get(path, ""),
            saved_at=self._saved_at(path),
        )

    def _id_at(self, path: str, planned_digest: str) -> str:
        """The id of the file that is planned at a path."""
        if path in self._origins:
            return self.ledger.file_ids.get(self._origins[path], "")
        if self.config.is_in_tasks_folder(path):
            return ""  # a task note is known by the run that it names
        return self.restored.get(path) or self.ledger.new_file_id(path, planned_digest)

    def _markers_of_deleted_files(self) -> set[str]:
        """These stay the user's if they turn up elsewhere, as in a note that joins two others."""
        keys: set[str] = set()
        for path in self.current.keys() - self._origins.values():
            keys.update(self._present_markers(path))
        return keys

    def blobs(self) -> dict[str, bytes]:
        """By hash, every content that the writes name."""
        contents = [*self.current.values(), *self.planned.values(), *self.frames.values()]
        return {hash_bytes(data): data for data in contents if data is not None}


def as_change_set(writes: tuple[Write, ...], frames: Mapping[str, bytes]) -> ChangeSet:
    """Writes in the form that `show` and `undo` read."""
    targets = {write.moved_to for write in writes}
    changes = []
    for write in writes:
        # A move's target was not there before, even if it has had to be merged again since.
        before = "" if write.path in targets else write.expected
        frame = hash_bytes(frames.get(write.path))
        links_only = write.links_only and write.path not in targets
        changes.append(Change(write.path, before, write.result, write.file_id, links_only, frame))
    return ChangeSet(tuple(changes))
