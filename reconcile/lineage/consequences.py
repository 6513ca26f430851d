"""All that a source has caused, down the chain.

A run is the source's if the source was its only input. So is one whose only input is a file that
those runs have made, unless other runs have written text into that file too. Any other run that has
read the source's words is *mixed*: only a model could tell which of its lines come from there.
"""

from collections import defaultdict
from collections.abc import Collection

from msgspec import Struct

from reconcile.lineage.entries import Entry, Step
from reconcile.lineage.history import FileKey, History


class Consequences(Struct, frozen=True, kw_only=True):
    """Entries have the oldest first."""

    own: list[Entry]
    derived: set[FileKey]  # the files that only those have written text into
    mixed: list[Entry]


def consequences_of(history: History, source: Collection[FileKey]) -> Consequences:
    """A source has several keys if its path has held one deleted file after another."""
    by_only_input = defaultdict(list)
    for entry in history.entries:
        if len(entry.sources) == 1:
            [key] = history.sources_of(entry)
            by_only_input[key].append(entry)

    # Whether a file is shared depends on which runs are the source's, and the other way round.
    shared: set[FileKey] = set()
    while True:
        runs, derived = _chain(history, by_only_input, source, shared)
        found = {key for key in derived if _is_shared(history, key, runs)}
        if not found:
            break
        shared |= found

    own = [entry for entry in history.entries if entry.run in runs]
    return Consequences(own=own, derived=derived, mixed=_mixed(history, source, runs))


def _chain(
    history: History,
    by_only_input: dict[FileKey, list[Entry]],
    source: Collection[FileKey],
    shared: set[FileKey],
) -> tuple[set[str], set[FileKey]]:
    runs = set()
    derived: set[FileKey] = set()
    waiting = list(source)
    while waiting:
        key = waiting.pop()
        for entry in by_only_input.get(key, ()):
            if entry.asked and key not in source:
                continue  # a person has caused it
            runs.add(entry.run)
            made = {key for key, step in history.files_of(entry) if _has_made(step)}
            new = made - derived - shared - set(source)
            derived |= new
            waiting += new
    return runs, derived


def _has_made(step: Step) -> bool:
    return step.file.made and not step.file.is_frame


def _is_shared(history: History, key: FileKey, own_runs: set[str]) -> bool:
    others = (step for step in history.steps[key] if step.run not in own_runs)
    return any(
        writes_text(step) and history.stands(step.entry) and history.sources_of(step.entry) != [key]
        for step in others
    )


def writes_text(step: Step) -> bool:
    """A property, a move or a deletion carries nobody's claims."""
    return step.file.is_opaque or any(hunk.added for hunk in step.file.body)


def _mixed(history: History, source: Collection[FileKey], own_runs: set[str]) -> list[Entry]:
    mixed = []
    with_its_words = set(source)
    for entry in history.entries:
        if entry.run not in own_runs:
            if with_its_words.isdisjoint(history.sources_of(entry)):
                continue
            if history.stands(entry):
                mixed.append(entry)
        with_its_words.update(key for key, step in history.files_of(entry) if writes_text(step))
    return mixed
