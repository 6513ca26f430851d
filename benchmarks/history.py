"""A year of use, made by multiplying real runs.

Each generated note gets a copy of all that a real run left: its records, task note, output, log
and change set, with the note's own path, id and digests, a new run id, and a time in the past
year. The ids and digests are those that reconcile gave the notes.
"""

import json
import os
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePosixPath
from typing import Any

from benchmarks import notes
from benchmarks.measure import check
from benchmarks.vault import Vault
from reconcile.vault.files import hash_bytes

YEAR = 365 * 86400
REAL_RUNS = 3
# The output is the input, so its digest is known without a run.
NODE_KEYS = {"command": ["cat", "{input}"], "output_from": "stdout", "output_path": "Outputs"}

Record = dict[str, Any]
_TIME = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d:\d\d|-\d{6})?")
_FORMATS = {"": "%Y-%m-%d", "T": "%Y-%m-%dT%H:%M:%S", " ": "%Y-%m-%d %H:%M:%S"}


@dataclass(frozen=True)
class _RealRun:
    """All that a run left, as text."""

    names: tuple[str, ...]
    note: str
    records: str
    files: dict[str, str]


def _names(seen: Record, note: str, run: str) -> tuple[str, ...]:
    """What differs between the traces of two runs, besides the times and the note's text."""
    path = PurePosixPath(seen["path"])
    return str(path), path.stem, seen["id"], seen["digest"], hash_bytes(note.encode()), run


def _read(vault: Vault, path: str) -> str:
    return (vault.root / path).read_bytes().decode()


def _real_run(vault: Vault, records: list[Record], started: Record) -> _RealRun:
    run, path = started["run"], started["job"]["path"]
    seen = next(r for r in records if r["record"] == "seen" and r["path"] == path)
    own = [seen, *(record for record in records if run in json.dumps(record))]
    note, (output,) = _read(vault, path), own[-1]["outputs"]
    check(_read(vault, output) == note, "a run's output is not its input")
    stored = [str(file.relative_to(vault.root)) for file in vault.state.glob(f"applied/{run}/*")]
    files = {
        name: _read(vault, name) for name in [started["task"], started["log"], output, *stored]
    }
    return _RealRun(_names(seen, note, run), note, json.dumps(own), files)


def _translator(real: _RealRun, names: tuple[str, ...], at: float) -> Callable[[str], str]:
    when = datetime.fromtimestamp(at)

    def retime(match: re.Match[str]) -> str:
        return when.strftime(_FORMATS.get(match[0][10:11], "%Y-%m-%d-%H%M%S"))

    def translate(text: str) -> str:
        for old, new in zip(real.names, names, strict=True):
            text = text.replace(old, new)
        return _TIME.sub(retime, text)

    return translate


def _copy(vault: Vault, real: _RealRun, seen: Record, run: str, at: float) -> list[Record]:
    note = _read(vault, seen["path"])
    translate = _translator(real, _names(seen, note, run), at)
    for name, text in real.files.items():
        file = vault.root / translate(name)
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(note.join(map(translate, text.split(real.note))).encode())
        os.utime(file, (at, at))
    os.utime(vault.state / "applied" / run, (at, at))
    return [record | {"at": at} for record in json.loads(translate(real.records))]


def live_a_year(vault: Vault) -> int:
    """Give each note a run, then let a real tick prune and compact. Returns the number of runs."""
    vault.reconcile()
    for _ in range(REAL_RUNS):
        vault.new_note_tick()
    records, began = vault.records(), time.time() - YEAR - 3600
    old = [r for r in records if r["record"] == "seen" and r["path"].startswith(notes.FOLDER)]
    recent = records[max(n for n, r in enumerate(records) if r["record"] == "backlog") + 1 :]
    real = [_real_run(vault, recent, r) for r in recent if r["record"] == "started"]

    year = [r | {"at": began, "watching": began} for r in records if r["record"] == "node"]
    for number, seen in enumerate(old):
        at = began + YEAR * number / len(old)
        year += _copy(vault, real[number % len(real)], seen, f"a{number:07x}", at)
    year += recent
    for serial, settled in enumerate((r for r in year if r["record"] == "settled"), 1):
        settled["serial"] = serial
    header = vault.manifest.read_bytes().partition(b"\n")[0].decode()
    lines = (json.dumps(record, separators=(",", ":"), ensure_ascii=False) for record in year)
    vault.manifest.write_bytes("\n".join([header, *lines, ""]).encode())

    (vault.cache / "pruned").unlink()  # it is due once a day
    vault.new_note_tick()
    runs = len(old) + REAL_RUNS + 1
    status = json.loads(vault.reconcile("status", "--json").output)
    check(status["nodes"][0]["done"] == runs, "status does not count every run as done")
    check(not status["jobs"] and not status["warnings"], "status finds fault with the history")
    return runs
