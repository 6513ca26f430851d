"""The files of `.reconcile/lineage/`: one JSON entry a line.

Entries are appended to the file with the highest number. No plan rests on them, so a line that
cannot be read, such as a torn one or a conflict mark of git's, is passed over.
"""

import heapq
import os
from collections.abc import Callable, Iterable
from pathlib import Path

import msgspec

from reconcile.lineage.entries import Entry
from reconcile.system.cloud import behind_stub
from reconcile.vault import eviction
from reconcile.vault.files import read_if_there
from reconcile.vault.json_lines import readable_lines
from reconcile.vault.writing import replace, write_all

# A sync service sends a whole file for each change, and git stores one.
FULL_FILE = 512 * 1024

# Entries that were made afterwards, from change sets. Only their times give their order.
_RECOVERED = "recovered.jsonl"

_decoder = msgspec.json.Decoder(Entry)
_encoder = msgspec.json.Encoder()


class LineageStore:
    """Any method may raise Evicted. Only the holder of the vault's lock may write."""

    def __init__(self, state: Path) -> None:
        self.folder = state / "lineage"

    def entries(self) -> list[Entry]:
        """The oldest first."""
        appended = [entry for file in self._numbered_files() for entry in _read(file)]
        in_order = with_recovered(appended, _read(self.folder / _RECOVERED))
        # A commit that a crash has cut short is made again, and adds its entry again.
        return list({(entry.run, entry.at): entry for entry in in_order}.values())

    def append(self, entry: Entry) -> None:
        file = self._open_file()
        descriptor = os.open(file, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o666)
        try:
            size = os.fstat(descriptor).st_size
            is_torn = size > 0 and os.pread(descriptor, 1, size - 1) != b"\n"
            write_all(descriptor, (b"\n" if is_torn else b"") + _encoder.encode_lines([entry]))
        finally:
            os.close(descriptor)

    def add_recovered(self, entries: list[Entry]) -> None:
        file = self.folder / _RECOVERED
        if entries:
            replace(file, _encoder.encode_lines([*_read(file), *entries]))

    def rewrite(self, change: Callable[[Entry], Entry | None]) -> None:
        """Replace each entry with what `change` makes of it. None drops it."""
        for file in self._files():
            entries = _read(file)
            changed = [entry for entry in map(change, entries) if entry]
            if entries and not changed:
                file.unlink()
            elif changed != entries:
                replace(file, _encoder.encode_lines(changed))

    def _files(self) -> list[Path]:
        """Also those that iCloud has evicted, and the copies that sync has made."""
        listed = {Path(behind_stub(str(path))) for path in self.folder.glob("*")}
        return sorted(path for path in listed if path.suffix == ".jsonl")

    def _numbered_files(self) -> list[Path]:
        return [file for file in self._files() if file.name != _RECOVERED]

    def _open_file(self) -> Path:
        """The newest, unless that is full. Nor does a commit wait for its download."""
        self.folder.mkdir(exist_ok=True)
        newest = max((int(file.stem) for file in self._files() if file.stem.isdecimal()), default=0)
        file = self._file_numbered(newest)
        has_room = file.exists() and file.stat().st_size < FULL_FILE
        if has_room and not eviction.fetch([file]):
            return file
        return self._file_numbered(newest + 1)

    def _file_numbered(self, number: int) -> Path:
        return self.folder / f"{number:05}.jsonl"


def with_recovered(entries: Iterable[Entry], recovered: Iterable[Entry]) -> Iterable[Entry]:
    """The former keep their order, even where a wrong clock has dated some."""
    return heapq.merge(sorted(recovered, key=_time_of), entries, key=_time_of)


def _time_of(entry: Entry) -> float:
    return entry.at


def _read(file: Path) -> list[Entry]:
    return readable_lines(read_if_there(file) or b"", _decoder)
