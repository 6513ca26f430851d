"""Finds a note that was both renamed and edited, by the lines that runs have written into it.

The ledger follows a rename by the file's content. Outside the watched folders it does not see
edits, and so takes a page that was corrected in May and renamed in June for deleted.
"""

import posixpath
from collections.abc import Iterable, Iterator

from reconcile.changes.source_properties import SOURCES
from reconcile.lineage.entries import Step
from reconcile.lineage.history import FileKey, History
from reconcile.lineage.keys import BLANK, key_of, unpacked
from reconcile.lineage.parts import header_key, parts_of, split
from reconcile.vault.encoding import is_note, plain
from reconcile.vault.files import Vault

# Not counting headings, which many notes have in common.
FEWEST_LINES = 2
# So many of a note's longest lines are looked for in the entries of all other files.
LINES_TRIED = 12


def is_lost(history: History, vault: Vault, key: FileKey) -> bool:
    """Whether the file is not where it was last known to be, and no run has deleted it."""
    steps = history.steps.get(key)
    if steps and steps[-1].file.deleted:
        return False
    place = history.place_of(key)
    return place is None or not vault.exists(place)


def successors(
    history: History, lost: Iterable[FileKey], notes: Iterable[tuple[str, bytes]]
) -> dict[FileKey, str]:
    """For each lost file, the path of the one note that has most of its lines, if there is one."""
    wanted = {key: _last_lines(history.steps[key]) for key in lost}
    wanted = {key: lines for key, lines in wanted.items() if len(lines) >= FEWEST_LINES}
    if not wanted:
        return {}

    found: dict[FileKey, list[str]] = {key: [] for key in wanted}
    for path, data in notes:
        own_key = history.key_at(path)
        own_lines = _last_lines(history.steps.get(own_key, []))
        texts = split(plain(data))
        unexplained = set(map(key_of, texts)) - own_lines
        headings = {key_of(line) for line in texts if line.startswith("#")}
        for key, lines in wanted.items():
            shared = lines & unexplained
            has_most = len(shared - headings) >= FEWEST_LINES and 2 * len(shared) >= len(lines)
            # An output may well quote its input.
            if has_most and own_key not in _sources(history, key):
                found[key].append(path)
    return {key: paths[0] for key, paths in found.items() if len(paths) == 1}


def is_beyond_doubt(history: History, key: FileKey, path: str, data: bytes) -> bool:
    """Whether a successor is surely the file itself, and no note from which one run has quoted."""
    steps = history.steps[key]
    if posixpath.basename(path) == posixpath.basename(history.last_path(key)):
        return True
    parts = parts_of(path, data, ignored=frozenset())
    found = set(map(key_of, parts.body)) - {BLANK}
    if _last_lines(steps) <= found:
        return True
    writers = {step.run for step in steps if not found.isdisjoint(_last_lines([step]))}
    if len(writers) > 1:
        return True

    # A link to the run's source is no part of a note that was there before.
    cited = {header_key(line) for line in parts.properties.get(SOURCES, [])}
    hunks = (hunk for step in steps for hunk in step.file.header)
    return any(not cited.isdisjoint(unpacked(hunk.added)) for hunk in hunks)


def may_be_earlier_selves(history: History, lines: list[str]) -> Iterator[FileKey]:
    """The files that were given one of these lines. This spares a look at each file on disk."""
    keys = [key_of(line) for line in sorted(lines, key=len, reverse=True)[:LINES_TRIED]]
    keys = [key for key in keys if key != BLANK]
    for file, steps in history.steps.items():
        added = "".join(hunk.added for step in steps for hunk in step.file.body)
        if any(map(added.__contains__, keys)) and is_note(history.last_path(file)):
            yield file


def _last_lines(steps: list[Step]) -> set[str]:
    """The keys of the lines that runs have written, and not removed again."""
    keys: set[str] = set()
    for step in steps:
        for removed in (hunk.removed for hunk in step.file.body):
            keys -= set(unpacked(removed) if isinstance(removed, str) else map(key_of, removed))
        for hunk in step.file.body:
            keys.update(unpacked(hunk.added))
    return keys - {BLANK}


def _sources(history: History, key: FileKey) -> set[FileKey]:
    return {source for step in history.steps[key] for source in history.sources_of(step.entry)}
