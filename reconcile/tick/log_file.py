"""Keeps orchestrator.log in step with the manifest, and within its size.

A bookmark in the cache says how much of the manifest has been told. It is moved after the lines
are written, so a kill loses none, and those that the log already has are not written again.

The bookmark fails once the cache is lost or the manifest is another: compacted, mended, or brought
by git. The newest time in the log then stands in for it.
"""

import contextlib
import os
import zlib
from pathlib import Path

import msgspec

from reconcile.manifest.file import MANIFEST_FILE, readable_records
from reconcile.model.ledger import Ledger
from reconcile.model.records import Record, Summary
from reconcile.places import write_cache_file
from reconcile.plan.builder import CLOCK_SLACK
from reconcile.report import log_lines
from reconcile.survey import Survey
from reconcile.vault.files import read_if_there
from reconcile.vault.writing import write_all

LARGEST_FILE = 2**20  # in bytes
OLDER_FILES = 3

_BOOKMARK_FILE = "logged"


class _Bookmark(msgspec.Struct, frozen=True):
    """The manifest's first bytes."""

    length: int = 0
    checksum: int = 0

    def moved_past(self, data: bytes | memoryview) -> "_Bookmark":
        return _Bookmark(self.length + len(data), zlib.crc32(data, self.checksum))


def catch_up(survey: Survey, ledger: Ledger, log: Path, now: float) -> None:
    """Add the lines that the log lacks. Raises OSError or Evicted."""
    vault = survey.vault
    data = vault.read(MANIFEST_FILE) or b""
    # A torn line will be cut off. A manifest can have tens of megabytes, so it is not copied.
    whole_lines = memoryview(data)[: data.rfind(b"\n") + 1]
    bookmark_file = vault.cache / _BOOKMARK_FILE
    told = _bookmark_in(whole_lines, bookmark_file)
    untold = bytes(whole_lines[told.length :])
    if not untold:
        return

    present = read_if_there(log) or b""
    written = _lines_in(read_if_there(_older(log, 1)) or b"") | _lines_in(present)
    records = readable_records(untold)
    if not told.length:
        records = _since_the_newest_line(records, written, now)
    lines = log_lines.render(survey.config, ledger, records)
    # Compaction repeats the records of an open job.
    fresh = [line for line in dict.fromkeys(lines) if line not in written]
    if fresh:
        _append(log, present, fresh)
    write_cache_file(str(bookmark_file), msgspec.json.encode(told.moved_past(untold)))


def _bookmark_in(data: memoryview, bookmark_file: Path) -> _Bookmark:
    """How much has been told. It is at the beginning if that is not known."""
    beginning = _Bookmark()
    try:
        bookmark = msgspec.json.decode(bookmark_file.read_bytes(), type=_Bookmark)
    except (OSError, ValueError, msgspec.MsgspecError):
        return beginning
    return bookmark if bookmark == beginning.moved_past(data[: bookmark.length]) else beginning


def _lines_in(data: bytes) -> set[str]:
    return set(data.decode(errors="replace").splitlines())


def _since_the_newest_line(records: list[Record], lines: set[str], now: float) -> list[Record]:
    # A line from the future was written while the clock was ahead.
    times = [time for time in map(log_lines.time_of, lines) if time <= now + CLOCK_SLACK]
    newest = max(times, default=0.0)
    # Compaction makes up records, such as a pause that still holds. They have its summary's time.
    compacted_at = {record.at for record in records if isinstance(record, Summary)}
    return [record for record in records if record.at >= newest and record.at not in compacted_at]


def _append(log: Path, present: bytes, lines: list[str]) -> None:
    """`present` is what the log holds."""
    data = "".join(f"{line}\n" for line in lines).encode()
    if len(data) > LARGEST_FILE:
        # As when the log is begun for a vault with a long past. The newest lines matter most.
        _, _, data = data[-LARGEST_FILE:].partition(b"\n")
    # A full disk or a power cut may have torn the last line. Mostly, that is the first of ours.
    _, _, torn = present.rpartition(b"\n")
    addition = data.removeprefix(torn) if data.startswith(torn) else b"\n" + data
    if len(present) + len(addition) > LARGEST_FILE:
        _rotate(log)
        addition = data

    log.parent.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(log, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o666)
    try:
        write_all(descriptor, addition)
    finally:
        os.close(descriptor)


def _rotate(log: Path) -> None:
    for number in range(OLDER_FILES, 0, -1):
        newer = _older(log, number - 1) if number > 1 else log
        with contextlib.suppress(FileNotFoundError):
            os.replace(newer, _older(log, number))


def _older(log: Path, number: int) -> Path:
    return log.with_name(f"{log.name}.{number}")
