"""Finds an output that a person has both corrected and renamed.

No scan looks at outputs, so the two are often seen at once, and `plan/identity/` knows a renamed
file only by its digest. But of a node with `refresh` we have the text, and can look for its like.
The search walks the whole vault, and is made only for an output that is missing.
"""

import contextlib
import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator
from stat import S_ISREG

from msgspec import Struct, structs

from reconcile.changes.versions import VersionStore, as_bytes
from reconcile.config.privacy import leads_to_private
from reconcile.lifecycle.journal import Journal
from reconcile.model.ledger import Ledger
from reconcile.model.records import FileSeen, Provenance, Record, TextSample
from reconcile.model.selector import matcher
from reconcile.observe.search import everywhere_like
from reconcile.observe.walk import Walk
from reconcile.plan.triggers.base import watches
from reconcile.survey import Survey
from reconcile.system.cloud import is_evicted
from reconcile.vault.encoding import TEXT_LIMIT, plain
from reconcile.vault.likeness import Words, sample_of
from reconcile.vault.note import digest

# A note that is so many times as long, and more, only quotes the output.
MOST_GROWTH = 4
MORE_BYTES = 2000


class _Missing(Struct, frozen=True, eq=False, kw_only=True):
    provenance: Provenance
    seen: FileSeen
    node: str
    text: bytes  # the node's version
    sample: TextSample


def follow_strayed(survey: Survey, journal: Journal, written: Iterable[Provenance]) -> None:
    """Record where those of these files have gone that are missing, if that is beyond doubt."""
    ledger = journal.ledger
    missing = list(_missing(survey, ledger, written))
    if not missing:
        return

    places = defaultdict(list)
    claims = defaultdict(list)
    for output, path in _lookalikes(survey, ledger, missing):
        places[output].append(path)
        claims[path].append(output)
    for output, (path, *other_paths) in places.items():
        if not other_paths and len(claims[path]) == 1:
            journal.record(*_records_of_move(ledger, output, path, journal.now()))


def _missing(survey: Survey, ledger: Ledger, written: Iterable[Provenance]) -> Iterator[_Missing]:
    store = VersionStore(survey.config, survey.vault)
    for provenance in written:
        path = provenance.path
        if not provenance.versions or not provenance.edits[-1].digest or survey.vault.exists(path):
            continue
        node, name = next(iter(provenance.versions.items()))
        version = store.version(name)
        if version and (seen := ledger.last_seen_at(path)):
            text = as_bytes(version)
            sample = sample_of(path, text)
            yield _Missing(provenance=provenance, seen=seen, node=node, text=text, sample=sample)


def _lookalikes(
    survey: Survey, ledger: Ledger, missing: list[_Missing]
) -> Iterator[tuple[_Missing, str]]:
    """Each missing output with each file that may be it."""
    config = survey.config
    # Words are slow to compare, so a file must first have one of these in common with an output.
    by_name = defaultdict(set)
    by_folder = defaultdict(set)
    by_line = defaultdict(set)
    for output in missing:
        folder, name = posixpath.split(output.seen.path)
        by_name[name].add(output)
        by_folder[folder].add(output)
        for line in filter(str.strip, plain(output.text).splitlines()):
            by_line[line].add(output)
    oldest = min(output.seen.mtime for output in missing)

    alike = everywhere_like(config, [output.seen.path for output in missing])
    for found in Walk(survey.reader, pruned=config.everywhere).files([""], matcher(alike)):
        folder, name = posixpath.split(found.path)
        status = found.status
        # A rename stamps its file, though not the files in a folder.
        is_untouched = status.st_ctime < oldest and name not in by_name
        is_readable = S_ISREG(status.st_mode) and status.st_size <= TEXT_LIMIT
        if is_untouched or not is_readable or found.path in ledger.provenance:
            continue
        data = _read(survey, found.path)
        suspects = by_name.get(name, set()) | by_folder.get(folder, set())
        for line in plain(data).splitlines():
            suspects.update(by_line.get(line, ()))
        if not suspects:
            continue

        words = Words(found.path, data)
        its_digest = digest(found.path, data, config.ignored_properties)
        for output in suspects:
            has_its_size = len(data) <= MOST_GROWTH * len(output.text) + MORE_BYTES
            is_like_it = has_its_size and words.are_a_version(output.sample)
            is_as_written = its_digest == output.seen.latest_digest
            if (is_like_it or is_as_written) and not _is_an_input(
                survey, ledger, output, found.path
            ):
                yield output, found.path


def _read(survey: Survey, path: str) -> bytes:
    """Nothing, of a file that is private, unreadable or not downloaded."""
    vault = survey.vault
    with contextlib.suppress(OSError):
        if not leads_to_private(survey.config, vault, path) and not is_evicted(vault.locate(path)):
            return vault.read(path) or b""
    return b""


def _is_an_input(survey: Survey, ledger: Ledger, output: _Missing, path: str) -> bool:
    """An output may well repeat its input."""
    node = survey.config.nodes.get(output.node)
    is_its_own = output.provenance.owner == f"{output.node}/{ledger.file_ids.get(path)}"
    return is_its_own or (node is not None and watches(node, path))


def _records_of_move(ledger: Ledger, output: _Missing, path: str, now: float) -> list[Record]:
    provenance = output.provenance
    # As after any rename by a person, the chains end: see `plan/identity/renames.py`.
    edits = tuple(structs.replace(edit, chain=()) for edit in provenance.edits)
    records: list[Record] = [
        structs.replace(provenance, path=path, edits=edits),
        Provenance(now, provenance.path, base="", edits=()),
    ]
    # Where another node watches, it has been taken for a new note, and has an id already.
    if path not in ledger.file_ids:
        records.append(output.seen.moved_to(path, now))
    return records
