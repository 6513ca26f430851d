"""A year of use, made by multiplying real runs.

Each generated note gets a copy of all that a real run left: its records, task note, output, log
and change set, with the note's own path, id and digests, a new run id, and a time in the past
year. The ids and digests are those that reconcile gave the notes.
"""

import json
import os
import re
import time
from dataclasses import astuple, dataclass
from datetime import datetime
from pathlib import PurePosixPath

from benchmarks import notes
from benchmarks.measure import check
from benchmarks.vault import Record, Vault
from reconcile.vault.files import hash_bytes

YEAR = 365 * 86400
REAL_RUNS = 3
# The output is the input, so its digest is known without a run.
NODE_KEYS = {"command": ["cat", "{input}"], "output_from": "stdout", "output_path": "Outputs"}

# A date, perhaps with a time: after a T in properties, a space in text, or a dash in a log's name.
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?P<time>[T ]\d\d:\d\d:\d\d|-\d{6})?")
_FORMATS_BY_SEPARATOR = {
    "": "%Y-%m-%d",
    "T": "%Y-%m-%dT%H:%M:%S",
    " ": "%Y-%m-%d %H:%M:%S",
    "-": "%Y-%m-%d-%H%M%S",
}


@dataclass(frozen=True)
class _Names:
    """What differs between the traces of two runs, besides the times and the note's text."""

    path: str  # before `title`, since it contains the title and must be replaced first
    title: str
    file_id: str
    output_id: str
    digest: str
    content_hash: str
    run: str


@dataclass(frozen=True)
class _RealRun:
    """All that a run left, as text."""

    names: _Names
    note: str
    records: str  # a JSON list
    files: dict[str, str]  # by path


def live_a_year(vault: Vault) -> int:
    """Give each note a run, then let a real tick prune and compact. Returns the number of runs."""
    vault.reconcile()  # the generated notes get their ids, and are held as a backlog
    for _ in range(REAL_RUNS):
        vault.new_note_tick()
    records = vault.records()
    recent = _after_backlog(records)
    real_runs = [_real_run(vault, recent, started) for started in _of_kind("started", recent)]
    old_notes = [
        seen for seen in _of_kind("seen", records) if seen["path"].startswith(notes.FOLDER)
    ]

    began = time.time() - YEAR - 3600
    year = [node | {"at": began, "watching": began} for node in _of_kind("node", records)]
    for number, seen in enumerate(old_notes):
        real = real_runs[number % len(real_runs)]
        at = began + YEAR * number / len(old_notes)
        year += _copy_run(vault, real, seen, run=f"a{number:07x}", at=at)
    year += recent
    for serial, closed in enumerate(_of_kind("settled", year), start=1):
        closed["serial"] = serial
    _replace_records(vault, year)

    # Both are due only once a day. The second makes the lineage of each copied change set.
    (vault.cache / "pruned").unlink()
    (vault.cache / "lineage").unlink()
    vault.new_note_tick()
    runs = len(old_notes) + REAL_RUNS + 1
    _check_history(vault, runs)
    return runs


def _of_kind(kind: str, records: list[Record]) -> list[Record]:
    return [record for record in records if record["record"] == kind]


def _after_backlog(records: list[Record]) -> list[Record]:
    """The records that came after the first tick's, which end with the backlog."""
    last = max(index for index, record in enumerate(records) if record["record"] == "backlog")
    return records[last + 1 :]


def _read(vault: Vault, path: str) -> str:
    return (vault.root / path).read_bytes().decode()


def _names(seen: Record, *, note: str, run: str, output_id: str) -> _Names:
    return _Names(
        path=seen["path"],
        title=PurePosixPath(seen["path"]).stem,
        file_id=seen["id"],
        output_id=output_id,
        digest=seen["digest"],
        content_hash=hash_bytes(note.encode()),
        run=run,
    )


def _real_run(vault: Vault, records: list[Record], started: Record) -> _RealRun:
    run = started["run"]
    path = started["job"]["path"]
    seen = next(seen for seen in _of_kind("seen", records) if seen["path"] == path)
    of_run = [record for record in records if run in json.dumps(record)]

    closed = of_run[-1]
    [output] = closed["outputs"]
    note = _read(vault, path)
    check(_read(vault, output) == note, "a run's output is not its input")
    output_seen = next(seen for seen in _of_kind("seen", records) if seen["path"] == output)

    left = [started["task"], started["log"], output]
    left += [str(file.relative_to(vault.root)) for file in vault.state.glob(f"applied/{run}/*")]
    return _RealRun(
        names=_names(seen, note=note, run=run, output_id=output_seen["id"]),
        note=note,
        records=json.dumps([seen, output_seen, *of_run]),
        files={file: _read(vault, file) for file in left},
    )


def _copy_run(vault: Vault, real: _RealRun, seen: Record, *, run: str, at: float) -> list[Record]:
    """Write the files that the real run would have left for this note, and return its records."""
    note = _read(vault, seen["path"])
    names = _names(seen, note=note, run=run, output_id=f"0000{run}")
    replacements = list(zip(astuple(real.names), astuple(names), strict=True))
    when = datetime.fromtimestamp(at)

    def translate(text: str) -> str:
        for old, new in replacements:
            text = text.replace(old, new)
        return _DATE.sub(lambda date: when.strftime(_format_of(date)), text)

    for path, text in real.files.items():
        # The note's own text goes in untranslated, or its dates and so its digest would change.
        around_note = [translate(part) for part in text.split(real.note)]
        file = vault.root / translate(path)
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(note.join(around_note).encode())
        os.utime(file, (at, at))
    os.utime(vault.state / "applied" / run, (at, at))
    return [record | {"at": at} for record in json.loads(translate(real.records))]


def _format_of(date: re.Match[str]) -> str:
    time_of_day = date["time"] or ""
    return _FORMATS_BY_SEPARATOR[time_of_day[:1]]


def _replace_records(vault: Vault, records: list[Record]) -> None:
    header, _, _ = vault.manifest.read_bytes().partition(b"\n")
    lines = [json.dumps(record, separators=(",", ":"), ensure_ascii=False) for record in records]
    vault.manifest.write_bytes("\n".join([header.decode(), *lines, ""]).encode())


def _check_history(vault: Vault, runs: int) -> None:
    status = json.loads(vault.reconcile("status", "--json").output)
    check(status["nodes"][0]["done"] == runs, "status does not count every run as done")
    check(not status["jobs"] and not status["warnings"], "status finds fault with the history")
