"""`blame` and `retract --dry-run` in the vault of a year, against `status`."""

import json
from collections.abc import Iterator

from msgspec import structs

from benchmarks.measure import Contender, Sample, check, race
from benchmarks.table import Row, ratio_row, versus
from benchmarks.vault import Vault
from reconcile.lineage.entries import Entry, FileEntry, Hunk
from reconcile.lineage.keys import EDGE, key_of
from reconcile.lineage.store import LineageStore

LOG = "Log.md"


def measure(vault: Vault, status: Contender) -> Iterator[Row]:
    """First each run has one output. Then each has also added a line to a note that all share."""
    store = LineageStore(vault.state)
    entries = store.entries()
    check(len(entries) >= vault.count, f"the lineage has only {len(entries)} entries")
    entry = entries[len(entries) // 2]

    yield from _commands(vault, status, entry, entry.files[0].path, "its output")
    written = sum(file.stat().st_size for file in (vault.root / "Outputs").iterdir())
    stored = sum(file.stat().st_size for file in store.folder.iterdir())
    sizes = (f"{stored / 1e6:.1f} MB", f"the text that the runs wrote, {written / 1e6:.1f} MB")
    yield ratio_row("a year: lineage", *sizes, stored / written, most=1)

    _add_log(vault, store, entries)
    yield from _commands(vault, status, entry, LOG, "a log of all runs")


def _commands(vault: Vault, status: Contender, entry: Entry, note: str, what: str) -> Iterator[Row]:
    [source] = entry.sources

    def blame() -> Sample:
        sample = vault.reconcile("blame", note)
        check(entry.run in sample.output, f"blame printed: {sample.output[:500]}")
        return sample

    def retract() -> Sample:
        sample = vault.reconcile("retract", source.path, "--dry-run", "--json")
        changed = [change["path"] for change in json.loads(sample.output)["changes"]]
        check(note in changed, f"retract would change only {changed}")
        return sample

    results = race({"status": (status, 7), "blame": (blame, 7), "retract": (retract, 7)})
    for name, command in (("blame", "`blame`"), ("retract", "`retract --dry-run`")):
        case = f"a year: {command}, {what}"
        yield versus(case, results[name], "`status`", results["status"], most=2)


def _add_log(vault: Vault, store: LineageStore, entries: list[Entry]) -> None:
    """As `append_to` would have left it, with a line of a person's after every hundredth."""
    lines: list[str] = []
    steps = {}
    for number, entry in enumerate(entries):
        above = key_of(lines[-1]) if lines else EDGE
        line = f"- Read [[{entry.sources[0].path}]]"
        hunk = Hunk(len(lines), around=above + EDGE, added=key_of(line))
        steps[entry.run] = FileEntry(LOG, body=(hunk,))
        lines.append(line)
        if number % 100 == 0:
            lines.insert(len(lines) // 2, f"A thought of mine, number {number}.")
    (vault.root / LOG).write_text("\n".join(lines) + "\n")
    store.rewrite(lambda entry: structs.replace(entry, files=(*entry.files, steps[entry.run])))
