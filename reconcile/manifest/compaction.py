"""Compaction and repair: the two ways in which the manifest is written anew."""

from collections import Counter, defaultdict
from datetime import UTC, datetime
from pathlib import Path

from reconcile.manifest.file import HEADER, Manifest, decode_line, encode, format_of
from reconcile.model.ledger import Ledger, Run
from reconcile.model.records import (
    Backlog,
    BacklogState,
    Closed,
    Paused,
    Record,
    Reopened,
    Summary,
)
from reconcile.vault.files import read_if_there, replace

SLOTS_KEPT = 1000  # per node
RUNS_KEPT = 20  # per node, beyond the recent ones: enough for a likely cost
RECENT = 2 * 86400.0
HISTORY_KEPT = 400 * 86400.0
SLACK = 2000


def _runs_that_count(ledger: Ledger, now: float) -> list[Run]:
    kept, newer = [], Counter[str]()
    for run in reversed(ledger.runs.values()):
        newer[run.started.node] += 1
        if run.started.at > now - RECENT or newer[run.started.node] <= RUNS_KEPT:
            kept.append(run)
    return kept[::-1]


def essentials(ledger: Ledger, now: float) -> list[Record]:
    """The fewest records that give the same plans as the ledger does."""
    records: list[Record] = [
        *ledger.nodes.values(),
        *ledger.files.values(),
        *ledger.provenance.values(),
    ]
    records += [Paused(now, node, True) for node in sorted(ledger.paused)]
    # Old runs come first, and their stories are closed again before the open ones are told.
    closed: dict[str, set[str]] = defaultdict(set)
    for run in _runs_that_count(ledger, now):
        records += [run.started, *([run.finished] if run.finished else [])]
        closed[run.started.node].add(run.started.subject)
    for node, subjects in closed.items():
        unsettled = tuple(sorted(subjects - ledger.closed_by(node).keys()))
        records += [Closed(now, node, subject, "skipped") for subject in unsettled]
        records += [Reopened(now, node, unsettled)] if unsettled else []
    for node, settled in ledger.closed.items():
        slots = sorted(subject for subject in settled if subject.startswith("slot:"))
        old = set(slots[:-SLOTS_KEPT]) - closed[node]
        records += [record for subject, record in settled.items() if subject not in old]
    for node, backlog in ledger.backlog.items():
        by_state: dict[BacklogState, dict[str, str]] = defaultdict(dict)
        for subject, (version, state) in backlog.items():
            by_state[state][subject] = version
        records += [Backlog(now, node, state, jobs) for state, jobs in by_state.items()]
    records += [record for story in ledger.open_jobs.values() for record in story]
    decided = tuple(sorted(ledger.decided))
    return [
        *records,
        Summary(
            now,
            ledger.serials,
            ledger.upstream_serials,
            decided,
            ledger.last_closed_at,
            ledger.backoffs_ended_at,
        ),
    ]


def is_bloated(manifest: Manifest, now: float) -> bool:
    """Whether compaction would take out a third of the records, and enough to matter."""
    ledger = manifest.ledger
    state = len(ledger.files) + len(ledger.provenance) + sum(map(len, ledger.closed.values()))
    if manifest.length < SLACK + state // 2:
        return False
    needed = (
        state + 4 * len(_runs_that_count(ledger, now)) + sum(map(len, ledger.open_jobs.values()))
    )
    slots = (sum(s.startswith("slot:") for s in jobs) for jobs in ledger.closed.values())
    needed -= sum(max(0, number - SLOTS_KEPT) for number in slots)
    return manifest.length - needed > max(SLACK, needed // 2)


def compact(manifest: Manifest, now: float) -> None:
    """Keep the essentials, and move all else to the history folder, which keeps over a year."""
    records = essentials(manifest.ledger, now)
    kept = set(encode(records).split(b"\n"))
    lines = (read_if_there(manifest.path) or b"").split(b"\n")[1:-1]
    moved = b"".join(line + b"\n" for line in lines if line not in kept)
    earlier = sorted(manifest.history.glob("????-??-??-[0-9][0-9][0-9][0-9][0-9].jsonl"))
    number = max((int(path.stem[-5:]) for path in earlier), default=0) + 1
    name = f"{datetime.fromtimestamp(now, UTC):%Y-%m-%d}-{number:05}.jsonl"
    replace(manifest.history / name, HEADER + moved)
    manifest.rewrite(records)
    for path in earlier:
        if path.name < f"{datetime.fromtimestamp(now - HISTORY_KEPT, UTC):%Y-%m-%d}":
            path.unlink()


def repair(state: Path, now: float) -> tuple[int, Path | None]:
    """Drop the lines that are no records. Returns their number, and the backup if any."""
    path = state / "manifest.jsonl"
    data = read_if_there(path) or b""
    lines = [line for line in data.split(b"\n") if line.strip()]
    records = [record for line in lines if (record := decode_line(line)) is not None]
    headers = [
        n for n, line in enumerate(lines) if b"reconcile_manifest" in line and format_of(line)
    ]
    if not lines or (headers == [0] and len(records) == len(lines) - 1):
        return 0, None
    backup = state / f"manifest-{datetime.fromtimestamp(now, UTC):%Y%m%d-%H%M%S}.bak"
    replace(backup, data)
    replace(path, HEADER + encode(records))
    return len(lines) - len(records) - len(headers), backup
