"""The manifest file: a version line, then one JSON record a line."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from reconcile.model.errors import FatalError
from reconcile.model.ledger import Ledger
from reconcile.model.records import Record
from reconcile.vault.files import STATE_FOLDER, read_if_there, replace, write_all

FORMAT = 1
NAME = f"{STATE_FOLDER}/manifest.jsonl"
HEADER = b'{"reconcile_manifest":%d}\n' % FORMAT
REPAIR = "Run `reconcile doctor --repair`: it keeps every readable record, and a backup."

_decoder: "msgspec.json.Decoder[Record]" = msgspec.json.Decoder(Record)
_encoder = msgspec.json.Encoder()


class _Header(msgspec.Struct):
    reconcile_manifest: int


def encode(records: Sequence[Record]) -> bytes:
    """Records as lines."""
    return _encoder.encode_lines(records)


def decode_line(line: bytes) -> Record | None:
    """One record, or None if the line is none."""
    try:
        return _decoder.decode(line)
    except (msgspec.MsgspecError, ValueError, RecursionError):
        return None


def format_of(line: bytes) -> int | None:
    """The format version, if this is a version line. A newer one than ours stops everything."""
    try:
        version = msgspec.json.decode(line.removeprefix(b"\xef\xbb\xbf"), type=_Header)
    except (msgspec.MsgspecError, ValueError, RecursionError):
        return None
    if version.reconcile_manifest > FORMAT:
        cause = f"it has format {version.reconcile_manifest}; this reconcile reads up to {FORMAT}"
        raise FatalError(NAME, cause, "Upgrade reconcile on this machine.", 1)
    return version.reconcile_manifest


def parse(data: bytes) -> tuple[list[Record], int]:
    """The records, and how many bytes hold them. A torn last line is left out."""
    end = data.rfind(b"\n") + 1
    if decode_line(data[end:]) is not None:  # whole, but an editor took its line end
        end = len(data)
    start = data.find(b"\n") + 1
    if not start:
        return [], 0
    if format_of(data[:start]) is None:
        raise _damaged(data[:start], 1)
    try:
        return _decoder.decode_lines(memoryview(data)[start:end]), end
    except (msgspec.MsgspecError, ValueError, RecursionError):
        lines = enumerate(data[start:end].split(b"\n"), 2)
        number, line = next((n, x) for n, x in lines if x.strip() and decode_line(x) is None)
        raise _damaged(line, number) from None


def _damaged(line: bytes, number: int) -> FatalError:
    conflict = line.startswith((b"<<<<<<<", b"=======", b">>>>>>>", b"|||||||"))
    cause = "git left conflict marks here" if conflict else "this line is damaged"
    return FatalError(NAME, cause, REPAIR, number)


class ManifestReplaced(Exception):
    """Someone else, git for one, has replaced the file since it was read."""


class Manifest:
    """The file and its ledger, kept in step. Only the lock holder may write."""

    def __init__(self, state: Path) -> None:
        self.path = state / "manifest.jsonl"
        self.history = state / "history"
        self.ledger = Ledger()
        self.length = 0  # in records
        self._end = 0
        self._identity: tuple[int, ...] | None = None
        self.refresh()

    def _look(self) -> tuple[int, ...]:
        try:
            status = self.path.stat()
        except FileNotFoundError:
            return ()
        return status.st_ino, status.st_size, status.st_mtime_ns

    def refresh(self) -> None:
        """Read the file if it is not as we left it."""
        identity = self._look()
        if identity != self._identity:
            records, self._end = parse(read_if_there(self.path) or b"")
            self.ledger = Ledger()
            self.ledger.extend(records)
            self.length, self._identity = len(records), identity

    def append(self, *records: Record) -> None:
        """Add records, on disk first. The file is opened anew each time: git may replace it."""
        if not records:
            return
        if self._look() != self._identity:
            raise ManifestReplaced
        data = encode(records)
        if not self._end:
            data = HEADER + data
            replace(self.path, data)
        else:
            descriptor = os.open(self.path, os.O_RDWR | os.O_APPEND)
            try:
                if os.fstat(descriptor).st_size > self._end:
                    os.ftruncate(descriptor, self._end)
                if os.pread(descriptor, 1, self._end - 1) != b"\n":
                    data = b"\n" + data
                write_all(descriptor, data)
            finally:
                os.close(descriptor)
        self._end += len(data)
        self._identity = self._look()
        self.length += len(records)
        self.ledger.extend(records)

    def rewrite(self, records: Sequence[Record]) -> None:
        """Replace the file with these records, unless it is no longer the one that was read."""
        if not replace(self.path, HEADER + encode(records), lambda: self._look() == self._identity):
            raise ManifestReplaced
        self.refresh()

    def audit_trail(self) -> Iterator[list[Record]]:
        """Every record still kept, a file at a time, the newest file first."""
        for path in [self.path, *sorted(self.history.glob("*.jsonl"), reverse=True)]:
            lines = (read_if_there(path) or b"").split(b"\n")
            yield [record for line in lines if (record := decode_line(line)) is not None]
