"""The manifest file: a version line, then one JSON record a line. See docs/state.md.

Records are only ever appended, so the worst that a crash can leave is a torn last line. That line
was never acted on: it is ignored when read, and cut off before the next append. Damage anywhere
else is someone else's doing, and stops the tick, since a lost record could mean a run paid twice.
"""

import os
from collections.abc import Iterator, Sequence
from functools import reduce
from pathlib import Path

import msgspec

from reconcile import system
from reconcile.model.errors import FatalError
from reconcile.model.ledger import Ledger
from reconcile.model.records import Record, Renamed
from reconcile.model.renaming import renamed
from reconcile.system.cloud import behind_stub
from reconcile.vault import eviction
from reconcile.vault.files import STATE_FOLDER, read_if_there
from reconcile.vault.json_lines import DECODING_ERRORS
from reconcile.vault.writing import replace, write_all

FORMAT = 2
FILE_NAME = "manifest.jsonl"
MANIFEST_FILE = f"{STATE_FOLDER}/{FILE_NAME}"  # as messages give it
HEADER = b'{"reconcile_manifest":%d}\n' % FORMAT
REPAIR = "Run `reconcile doctor --repair`: it keeps every readable record, and a backup."

_BYTE_ORDER_MARK = b"\xef\xbb\xbf"  # some editors add one on saving
_CONFLICT_MARKS = (b"<<<<<<<", b"=======", b">>>>>>>", b"|||||||")
_JSON_WHITESPACE = b" \t\r\n"

_decoder: "msgspec.json.Decoder[Record]" = msgspec.json.Decoder(Record)
_encoder = msgspec.json.Encoder()


class _Header(msgspec.Struct):
    format: int = msgspec.field(name="reconcile_manifest")


def encode(records: Sequence[Record]) -> bytes:
    """Records as lines."""
    return _encoder.encode_lines(records)


def decode_line(line: bytes) -> Record | None:
    """The record on a line, or None if the line is no record."""
    try:
        return _decoder.decode(line)
    except DECODING_ERRORS:
        return None


def is_blank(line: bytes) -> bool:
    """Whether the decoder passes over the line. It does not pass a form feed, as `strip` would."""
    return not line.strip(_JSON_WHITESPACE)


def readable_records(data: bytes) -> list[Record]:
    """The records of a file that may be damaged. Every other line is passed over."""
    decoded = [decode_line(line) for line in data.split(b"\n")]
    return [record for record in decoded if record is not None]


def format_of(line: bytes) -> int | None:
    """The format's number, if this is a version line. Raises FatalError if it is too new."""
    try:
        header = msgspec.json.decode(line.removeprefix(_BYTE_ORDER_MARK), type=_Header)
    except DECODING_ERRORS:
        return None
    if header.format > FORMAT:
        cause = f"it has format {header.format}; this reconcile reads up to {FORMAT}"
        raise FatalError(MANIFEST_FILE, cause, "Upgrade reconcile on this machine.", line=1)
    return header.format


def parse(data: bytes) -> tuple[list[Record], int]:
    """The records, and the file's length without a torn last line. Raises FatalError."""
    start = data.find(b"\n") + 1
    if start == 0:
        # Not even the version line is whole.
        return [], 0
    version_line = data[:start]
    if format_of(version_line) is None:
        raise _damage(version_line, number=1)

    end = data.rfind(b"\n") + 1
    if decode_line(data[end:]) is not None:
        # The last line is whole, and an editor has only taken its line end.
        end = len(data)

    try:
        # Every full tick comes through here, so it is one call and no copy.
        return _decoder.decode_lines(memoryview(data)[start:end]), end
    except DECODING_ERRORS:
        # msgspec does not say which line it was.
        for number, line in enumerate(data[start:end].split(b"\n"), start=2):
            if not is_blank(line) and decode_line(line) is None:
                raise _damage(line, number) from None
        raise


def _damage(line: bytes, number: int) -> FatalError:
    if line.startswith(_CONFLICT_MARKS):
        return FatalError(MANIFEST_FILE, "git left conflict marks here", REPAIR, line=number)
    return FatalError(MANIFEST_FILE, "this line is damaged", REPAIR, line=number)


def history_number(history_file: Path) -> int:
    """The number that ends its name, and gives the order. The date may be from a wrong clock."""
    _, _, number = history_file.stem.rpartition("-")
    return int(number) if number.isdecimal() else 0  # such as a copy that sync has made


class ManifestReplaced(Exception):
    """Someone else, git for one, has replaced the file since it was read."""


class _Signature(msgspec.Struct, frozen=True):
    """Differs once anyone has written or replaced the file."""

    inode: int
    size: int
    mtime_ns: int


def history_files(state: Path) -> list[Path]:
    """Also those that iCloud has evicted. The oldest first."""
    listed = {Path(behind_stub(str(path))) for path in (state / "history").glob("*")}
    return sorted((path for path in listed if path.suffix == ".jsonl"), key=history_number)


class Manifest:
    """The file and its ledger, kept in step. Only the holder of the vault's lock may write."""

    def __init__(self, state: Path) -> None:
        self.path = state / FILE_NAME
        self.history_folder = state / "history"  # the folder to which compaction moves old records
        self.ledger = Ledger()
        self.length = 0  # in records
        self._end = 0  # in bytes: where the next record goes
        self._is_of_older_format = False
        self._signature: _Signature | None = None  # as we left the file; None if there was none
        self.refresh()

    def _present_signature(self) -> _Signature | None:
        """None if there is no manifest. One that is evicted is not lost: this raises Evicted."""
        eviction.require(self.path, name=MANIFEST_FILE)
        try:
            status = self.path.stat()
        except FileNotFoundError:
            return None
        return _Signature(inode=status.st_ino, size=status.st_size, mtime_ns=status.st_mtime_ns)

    def _is_as_we_left_it(self) -> bool:
        return self._present_signature() == self._signature

    def refresh(self) -> None:
        """Read the file if it is not as we left it. Raises FatalError if it is damaged."""
        # Taken before reading, so that a change in between is noticed the next time.
        signature = self._present_signature()
        if signature == self._signature:
            return
        data = read_if_there(self.path) or b""
        records, self._end = parse(data)
        self._is_of_older_format = format_of(data[: data.find(b"\n") + 1]) != FORMAT
        self.ledger = Ledger()
        self.ledger.extend(records)
        self.length = len(records)
        self._signature = signature

    def append(self, *records: Record) -> None:
        """Add records: to the disk first, and only then to the ledger. Raises ManifestReplaced."""
        if not records:
            return
        if not self._is_as_we_left_it():
            raise ManifestReplaced

        if self._end == 0:
            self._create(encode(records))
        elif self._is_of_older_format:
            self._create(self._present_lines() + encode(records))
        else:
            self._append_lines(encode(records))
        # Too slow for every write, but it also stores the notes and blobs written before.
        system.flush_drive(self.path)
        self._signature = self._present_signature()
        self.length += len(records)
        self.ledger.extend(records)

    def _create(self, lines: bytes) -> None:
        data = HEADER + lines
        replace(self.path, data)
        self._end = len(data)
        self._is_of_older_format = False

    def _present_lines(self) -> bytes:
        """The records of format 1 are all valid still. Only its version line has to go."""
        data = (read_if_there(self.path) or b"")[: self._end]
        _, _, lines = data.partition(b"\n")
        if lines and not lines.endswith(b"\n"):
            lines += b"\n"
        return lines

    def _append_lines(self, lines: bytes) -> None:
        # Opened anew each time: a descriptor that was kept would miss git's replacing the file.
        descriptor = os.open(self.path, os.O_RDWR | os.O_APPEND)
        try:
            has_torn_line = os.fstat(descriptor).st_size > self._end
            if has_torn_line:
                os.ftruncate(descriptor, self._end)
            last_byte = os.pread(descriptor, 1, self._end - 1)
            if last_byte != b"\n":
                lines = b"\n" + lines
            write_all(descriptor, lines)
        finally:
            os.close(descriptor)
        self._end += len(lines)

    def rewrite(self, records: Sequence[Record]) -> None:
        """Replace the file with these records. Raises ManifestReplaced."""
        was_written = replace(self.path, HEADER + encode(records), self._is_as_we_left_it)
        if not was_written:
            raise ManifestReplaced
        self.refresh()

    def audit_trail(self) -> Iterator[list[Record]]:
        """Every record still kept, a file at a time: the manifest, then ever older history.

        The records name each node by its present id.
        """
        later_renames: list[Renamed] = []  # the oldest first
        for path in [self.path, *reversed(history_files(self.path.parent))]:
            records = readable_records(read_if_there(path) or b"")
            for position in reversed(range(len(records))):
                record = records[position]
                if isinstance(record, Renamed):
                    later_renames.insert(0, record)
                elif later_renames:
                    records[position] = reduce(renamed, later_renames, record)
            yield records
