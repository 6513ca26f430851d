"""From the writes of a commit, to what its entry says of each file."""

import contextlib
from collections.abc import Iterator, Sequence

from msgspec import structs

from reconcile.changes.merge import is_mergeable
from reconcile.changes.store import APPLIED, ChangesLost, ChangeStore
from reconcile.config.types import Config
from reconcile.lineage.entries import Entry, FileEntry
from reconcile.lineage.parts import parts_of
from reconcile.lineage.tracing import Keep, traced
from reconcile.model.jobs import Job
from reconcile.model.records import Write
from reconcile.model.secrets import holds_any
from reconcile.vault.encoding import plain
from reconcile.vault.eviction import Evicted
from reconcile.vault.files import Vault, hash_bytes
from reconcile.vault.note import digest


def with_files(
    entry: Entry, job: Job, writes: Sequence[Write], config: Config, vault: Vault
) -> Entry:
    """The entry, with the files of these writes."""
    recorder = _Recorder(entry, job, config, vault)
    return structs.replace(entry, files=tuple(recorder.files(writes)))


class _Recorder:
    def __init__(self, entry: Entry, job: Job, config: Config, vault: Vault) -> None:
        self._entry = entry
        self._config = config
        self._vault = vault
        self._store = ChangeStore(vault.state)
        self._taken_out = job.retraction.taken_out if job.retraction else {}

    def files(self, writes: Sequence[Write]) -> Iterator[FileEntry]:
        departures = {write.moved_to: write for write in writes if write.moved_to}
        frames = self._frames() if writes else {}
        for write in writes:
            departure = departures.get(write.path)
            if write.moved_to or not self._is_followed(write.path):
                continue
            if write.links_only and departure is None:
                continue  # `former_links.py` sees through that
            if write.expected == write.result:
                yield self._made_in_place(write)
            else:
                yield from self._written(write, departure, frames.get(write.path, ""))

    def _is_followed(self, path: str) -> bool:
        """Task notes and logbooks tell of what has happened, and no retraction changes that."""
        config = self._config
        is_a_record = config.is_in_tasks_folder(path) or config.is_in_a_logbook(path)
        return not is_a_record and not config.is_private(path)

    def _frames(self) -> dict[str, str]:
        try:
            changes = self._store.load(self._entry.run, APPLIED).changes
        except ChangesLost:
            return {}  # all was written in place
        return {change.path: change.frame for change in changes}

    def _written(self, write: Write, departure: Write | None, frame: str) -> list[FileEntry]:
        before = departure.expected if departure else write.expected
        file = FileEntry(
            write.path,
            write.file_id,
            made=not before,
            deleted=not write.result,
            moved_from=departure.path if departure else "",
        )
        if before == write.result:
            return [file]
        try:
            earlier = self._text(file, before)
            framed = self._text(file, frame or before)
            later = self._text(file, write.result)
        except ChangesLost:
            return [structs.replace(file, is_opaque=True, digest=write.digest_after)]
        if framed == earlier:
            return [self._traced(structs.replace(file, is_appended=bool(frame)), earlier, later)]
        return [
            self._traced(structs.replace(file, is_frame=True), earlier, framed),
            self._traced(FileEntry(write.path, write.file_id, is_appended=True), framed, later),
        ]

    def _text(self, file: FileEntry, content_hash: str) -> bytes | None:
        """Raises ChangesLost, also if the file is no text."""
        if not is_mergeable(file.path, b""):
            raise ChangesLost
        data = self._store.blob(self._entry.run, content_hash)
        if not is_mergeable(file.path, data):
            raise ChangesLost
        return data

    def _made_in_place(self, write: Write) -> FileEntry:
        """No earlier bytes are kept with `isolation: none`, but a new file has had none."""
        path = write.path
        file = FileEntry(path, made=not write.digest_before, deleted=not write.digest_after)
        if file.made and is_mergeable(path, b""):
            with contextlib.suppress(OSError, Evicted):
                data = self._vault.read(path) or b""
                present = digest(path, data, self._config.ignored_properties)
                if present == write.digest_after and is_mergeable(path, data):
                    return self._traced(file, None, data)
        return structs.replace(file, is_opaque=True, digest=write.digest_after)

    def _traced(self, file: FileEntry, before: bytes | None, after: bytes | None) -> FileEntry:
        ignored = self._config.ignored_properties
        return traced(
            file,
            before=parts_of(file.path, before, ignored),
            after=parts_of(file.path, after, ignored),
            keep=Keep.NONE if self._has_secret(before) else self._keep(file),
            taken_out=self._taken_out.get(hash_bytes(before), ()),
        )

    def _has_secret(self, data: bytes | None) -> bool:
        """The lineage is committed, and would keep one that a run has rightly taken out."""
        secrets = self._config.secrets
        return bool(secrets) and holds_any(plain(data or b""), secrets)

    def _keep(self, file: FileEntry) -> Keep:
        """Only what a retraction could need. A report that is written anew each hour adds none."""
        sources = self._entry.sources
        if self._entry.reverses:
            return Keep.REWORDED
        if len(sources) != 1:
            return Keep.NONE
        [source] = sources
        # A source is never changed back, but it may have lines that other sources have caused.
        return Keep.REWORDED if source.path in (file.path, file.moved_from) else Keep.ALL
