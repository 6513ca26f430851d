"""A record as it would read if its node had always had the new id.

This is the one list of the places in which a record names a node. A field that holds an id and is
missing here would be left behind by `was`.
"""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from msgspec import structs

from reconcile.model.jobs import Chain, Job
from reconcile.model.records import (
    Applying,
    Closed,
    Decided,
    FileSeen,
    Held,
    NodeSeen,
    Noticed,
    Provenance,
    Record,
    Renamed,
    Started,
    TrialApproved,
    Write,
)

_R = TypeVar("_R", bound=Record)
_V = TypeVar("_V")


def renamed(record: _R, rename: Renamed) -> _R:
    """The record with the heir in the former node's place."""
    fields = _fields_with_ids(record, rename)
    if getattr(record, "node", None) == rename.node:
        fields["node"] = rename.heir
    return structs.replace(record, **fields) if fields else record


def _fields_with_ids(record: Record, rename: Renamed) -> dict[str, Any]:
    """Their new values, but for `node`."""
    match record:
        case Closed() if record.chain:
            return {"chain": _chain(record.chain, rename)}
        case FileSeen() if record.flips or record.causes:
            return _of_file(record, rename)
        case Provenance():
            return _of_provenance(record, rename)
        case NodeSeen():
            return {"wait_for": with_heirs(record.wait_for, rename)}
        case Noticed() | Held():
            return {"job": _job(record.job, rename)}
        case Started():
            return {"job": _job(record.job, rename), "executor": executor(record.executor, rename)}
        case Decided():
            return {
                "job": record.job and _job(record.job, rename),
                "executors": tuple(executor(name, rename) for name in record.executors),
            }
        case TrialApproved():
            runs = tuple(renamed(each, rename) for each in record.runs)
            return {"job": _job(record.job, rename), "runs": runs}
        case Applying():
            return {
                "hold": record.hold and renamed(record.hold, rename),
                "writes": tuple(_write(write, rename) for write in record.writes),
            }
    return {}


def with_heirs(ids: Iterable[str], rename: Renamed) -> tuple[str, ...]:
    """The ids, with all that the former node has become in its place."""
    present: list[str] = []
    for node in ids:
        present += rename.to if node == rename.node else [node]
    return tuple(dict.fromkeys(present))


def executor(name: str, rename: Renamed) -> str:
    """A script's executor is named after its node, as in `FET's command`."""
    node, apostrophe, kind = name.rpartition("'s ")
    return f"{rename.heir}{apostrophe}{kind}" if node == rename.node else name


def _chain(chain: Chain, rename: Renamed) -> Chain:
    """A visit counts for each worker. The heir comes last, since a chain's end names the writer."""
    present: list[str] = []
    for node in chain:
        present += reversed(rename.to) if node == rename.node else [node]
    return tuple(present)


def _job(job: Job, rename: Renamed) -> Job:
    node = rename.heir if job.node == rename.node else job.node
    return structs.replace(job, node=node, chain=_chain(job.chain, rename))


def _write(write: Write, rename: Renamed) -> Write:
    if not write.versions:
        return write
    return structs.replace(write, versions=_by_heirs(write.versions, rename))


def _of_file(seen: FileSeen, rename: Renamed) -> dict[str, Any]:
    causes = {node: _chain(chain, rename) for node, chain in (seen.causes or {}).items()}
    return {"flips": _by_heirs(seen.flips or {}, rename), "causes": _by_heirs(causes, rename)}


def _by_heirs(by_node: Mapping[str, _V], rename: Renamed) -> dict[str, _V] | None:
    """A value that one of them has already is newer, and stays."""
    present = dict(by_node)
    if rename.node in present:
        present = dict.fromkeys(rename.to, present.pop(rename.node)) | present
    return present or None


def _owner(owner: str, rename: Renamed) -> str:
    node, slash, about = owner.partition("/")
    return f"{rename.heir}{slash}{about}" if node == rename.node else owner


def _of_provenance(provenance: Provenance, rename: Renamed) -> dict[str, Any]:
    edits = [structs.replace(edit, chain=_chain(edit.chain, rename)) for edit in provenance.edits]
    markers = {
        key: structs.replace(origin, chain=_chain(origin.chain, rename))
        for key, origin in (provenance.markers or {}).items()
    }
    return {
        "owner": _owner(provenance.owner, rename),
        "former_owner": _owner(provenance.former_owner, rename),
        "edits": tuple(edits),
        "markers": markers or None,
        "versions": _by_heirs(provenance.versions or {}, rename),
    }
