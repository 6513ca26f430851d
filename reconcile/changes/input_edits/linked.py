"""`trash_linked`, and the finding of the notes that belong to an input."""

import posixpath

from reconcile.changes.input_edits.base import EditedJob
from reconcile.changes.input_edits.paths import PathFiller
from reconcile.changes.pending import PendingWrites
from reconcile.config.keys import Linked
from reconcile.model.links import name_key
from reconcile.model.placeholders import Values, fill, placeholders_in
from reconcile.model.references import Reference, Targets, references_in
from reconcile.model.text import caseless, lookup
from reconcile.system.cloud import behind_stub
from reconcile.vault.catalogue import catalogue_of
from reconcile.vault.encoding import is_note
from reconcile.vault.names import nfc, stem
from reconcile.vault.note import read_note


def trash_linked(edited: EditedJob) -> None:
    """Put the notes that belong to the input into the trash."""
    rule = edited.node.trash_linked
    assert rule is not None
    for note in linked_notes(edited.pending, rule, edited.path, edited.values):
        edited.pending.put(note, None)


def linked_notes(pending: PendingWrites, rule: Linked, path: str, values: Values) -> list[str]:
    """The notes that point to the input at `path`, by property or name. Raises CannotFinish."""
    folder = PathFiller(pending, values, path).folder(rule.folder or "{{folder}}")
    if folder is None:
        return []

    # If the run has renamed the input, the links to it are yet to follow.
    own_paths = {path, pending.origins.get(path, path)}
    ids = [each.written for each in _references(pending, path, "id")]
    name_start = _name_start(rule, values)
    if _shares_its_id(pending, own_paths):
        # What goes by that id may be the other note's, as when the input is a copy of it.
        ids = []
        name_start = ""
    files = _input_and_namesakes(pending, own_paths, ids)
    linked = []
    for note in _notes_in(pending, folder):
        if note == path:
            continue
        # A summary may have the name of its source, and does not mean itself by that.
        targets = Targets({other: names for other, names in files.items() if other != note})
        references = _references(pending, note, rule.property)
        is_linked = any(own_paths.intersection(targets.of(each, note)) for each in references)
        # A note that says whose it is does not go by its name.
        is_named = name_start and not references and caseless(stem(note)).startswith(name_start)
        if is_linked or is_named:
            linked.append(note)
    return linked


def _shares_its_id(pending: PendingWrites, own_paths: set[str]) -> bool:
    """Whether another note that a node watches has the input's `id_property`."""
    if not pending.config.settings.id_property:
        return False  # which spares a walk through all tracked files
    files = [seen for seen in pending.ledger.files.values() if seen.own_id and not seen.gone]
    own_ids = {seen.own_id for seen in files if seen.path in own_paths}
    return any(seen.own_id in own_ids and seen.path not in own_paths for seen in files)


def _name_start(rule: Linked, values: Values) -> str:
    """Empty if a value is missing, since what is left could begin any note's name."""
    names = placeholders_in(rule.name_starts)
    if not all((values.get(name) or "").strip() for name in names):
        return ""
    return caseless(nfc(fill(rule.name_starts, values)))


def _input_and_namesakes(
    pending: PendingWrites, own_paths: set[str], ids: list[str]
) -> dict[str, list[str]]:
    """The files to which a link with one of the input's names may lead, with their other names."""
    namesakes = catalogue_of(pending.vault).named(map(name_key, [*own_paths, *ids]))
    files: dict[str, list[str]] = {path: [] for path in namesakes}
    for path in own_paths:
        without_extension, _ = posixpath.splitext(path)  # `talk` will do for `talk.txt`
        files[path] = [*ids, without_extension, stem(path)]
    return files


def _references(pending: PendingWrites, path: str, key: str) -> list[Reference]:
    note = read_note(path, pending.read(path) or b"")
    return references_in(lookup(note.properties, key))


def _notes_in(pending: PendingWrites, folder: str) -> list[str]:
    """The notes directly in a folder, with those that are only planned."""
    paths = {path for path in pending.planned if posixpath.dirname(path) == folder}
    for location in pending.vault.locate(folder).glob("*"):
        if location.is_file():
            paths.add(posixpath.join(folder, nfc(behind_stub(location.name))))
    return sorted(path for path in paths if is_note(path))
