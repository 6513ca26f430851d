"""A spare copy of the records that say which stored text is a node's version of which file.

Task notes make up for a manifest that is lost or set back, but they do not tell who wrote what.
Without that, the next refresh would write over a person's corrections, or beside them.
"""

from collections.abc import Iterable

import msgspec
from msgspec import Struct, structs

from reconcile.changes.versions import VersionStore
from reconcile.lifecycle.journal import Journal
from reconcile.model.ledger import Ledger
from reconcile.model.records import Provenance
from reconcile.survey import Survey
from reconcile.vault.eviction import Evicted
from reconcile.vault.files import read_if_there
from reconcile.vault.json_lines import readable_lines
from reconcile.vault.writing import replace


class _Spare(Struct, frozen=True):
    record: Provenance
    input: str  # the path of the file whose output it is, since ids are lost with the manifest


def save(survey: Survey, ledger: Ledger, records: Iterable[Provenance]) -> None:
    """Make these the spare copy."""
    spares = []
    for record in sorted(records, key=lambda record: record.path):
        _, _, file_id = record.owner.partition("/")
        path = ledger.place_of(file_id) or ""
        spares.append(_Spare(record, input="" if survey.config.is_private(path) else path))
    data = msgspec.json.Encoder().encode_lines(spares)
    location = VersionStore(survey.config, survey.vault).records
    if read_if_there(location) != data:
        replace(location, data)


def restore(survey: Survey, journal: Journal) -> None:
    """Record those that the ledger has lost. Call it before a tick writes any file."""
    spares = _read(survey)
    if not spares:
        return
    ledger = journal.ledger
    # A record that has followed its file to another path is not lost.
    known = {_last_write(record) for record in ledger.provenance.values()}
    lost = []
    for spare in spares:
        record = spare.record
        if not record.edits or _last_write(record) in known:
            continue
        present = ledger.provenance.get(record.path)
        if (present is None or present.at < record.at) and survey.vault.exists(record.path):
            lost.append(structs.replace(record, owner=_owner(ledger, spare)))
    if lost:
        journal.record(*lost)


def _read(survey: Survey) -> list[_Spare]:
    """Those on the lines that git or a sync tool has not garbled, the oldest first."""
    try:
        data = read_if_there(VersionStore(survey.config, survey.vault).records) or b""
    except (OSError, Evicted):
        return []
    spares = readable_lines(data, msgspec.json.Decoder(_Spare))
    # A merge conflict leaves two for one path, and the one that is recorded last counts.
    return sorted(spares, key=lambda spare: spare.record.at)


def _last_write(record: Provenance) -> tuple[str, str]:
    edit = record.edits[-1]
    return edit.run, edit.digest


def _owner(ledger: Ledger, spare: _Spare) -> str:
    node, _, _ = spare.record.owner.partition("/")
    file_id = ledger.file_ids.get(spare.input)
    return f"{node}/{file_id}" if file_id else ""
