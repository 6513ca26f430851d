"""What a `Renamed` record does to the ledger. Afterwards no other code need know the former id.

The heir gets all that the former node had. Any further worker gets what says that no run is owed:
the closed jobs, the backlog, and since when the triggers apply. A run, an open job and an output
can have only one owner, and a serial must tell a waiting node of its work only once.

An heir may have a past of its own, if `was` came only after a tick had seen the new id, or if two
nodes become one. The two pasts are then joined, so that what either has done stays done.
"""

from typing import TYPE_CHECKING

from msgspec import structs

from reconcile.model import renaming, subjects
from reconcile.model.jobs import Job
from reconcile.model.records import Closed, Finished, JobRecord, Renamed, Started
from reconcile.model.renaming import renamed
from reconcile.model.subjects import Subject, SubjectKind

if TYPE_CHECKING:
    from reconcile.model.ledger import JobHistory, Ledger

# Only one node was ever asked for these.
_NOT_SHARED = (SubjectKind.REQUEST, SubjectKind.UNDO)


def hand_over(ledger: "Ledger", rename: Renamed) -> None:
    """Fold the record in."""
    former = rename.node
    closed = dict(ledger.closed_by(former))
    for node in rename.to:
        if node == former:
            continue  # it stays, and has only gained workers
        _continue_flips(ledger, former, node)
        own_closed = closed if node == rename.heir else _closed_for_worker(ledger, rename)
        _join_backlogs(ledger, former, node)
        _join_closed(ledger, node, own_closed)
        _take_settings(ledger, former, node)

    if rename.heir != former:
        _move_open_jobs(ledger, rename)
        _move_serial(ledger, rename)
        _forget(ledger, former)
    _rename_records(ledger, rename)
    _remember(ledger, rename)


# For the heir and for each further worker.


def _closed_for_worker(ledger: "Ledger", rename: Renamed) -> dict[Subject, Closed]:
    closed = {
        subject: structs.replace(record, serial=0, outputs=())
        for subject, record in ledger.closed_by(rename.node).items()
    }
    for (node, subject), history in ledger.open_jobs.items():
        runs = [record for record in history if isinstance(record, Started)]
        if node != rename.node or not runs:
            continue
        # It is paid for once already, and the heir sees it through.
        job = runs[-1].job
        if subject in closed and job.event == "modified" and _is_created_node(ledger, node):
            # It is a refresh, and the worker is to follow the file's later changes.
            closed[subject] = structs.replace(closed[subject], handled_digests=(job.digest,))
        else:
            closed[subject] = Closed(
                rename.at,
                node,
                subject,
                "skipped",
                version=job.version,
                reason=f"{rename.heir} had begun it before this worker was added",
                upstream_serial=runs[-1].upstream_serial,
            )
    return {
        subject: record
        for subject, record in closed.items()
        if subjects.kind_of(subject) not in _NOT_SHARED
    }


def _is_created_node(ledger: "Ledger", node: str) -> bool:
    seen = ledger.nodes.get(node)
    return seen is not None and seen.selector is not None and seen.selector.kind == "created"


def _join_closed(ledger: "Ledger", node: str, inherited: dict[Subject, Closed]) -> None:
    closed = ledger.closed.setdefault(node, {})
    for subject, record in inherited.items():
        own = closed.get(subject)
        if own is None or _says_more(record, than=own):
            closed[subject] = structs.replace(record, node=node)
        if record.upstream_serial > ledger.upstream_serials.get(node, 0):
            ledger.upstream_serials[node] = record.upstream_serial


def _says_more(record: Closed, *, than: Closed) -> bool:
    if record.version == than.version and bool(record.run) != bool(than.run):
        return bool(record.run)  # a `skip` does not know with which prompt the work was done
    return record.at > than.at


def _join_backlogs(ledger: "Ledger", former: str, node: str) -> None:
    """What was held only because the id was new is no backlog if the former node had got to it."""
    closed = ledger.closed_by(former)
    own = {
        subject: (version, state)
        for subject, (version, state) in ledger.backlog.get(node, {}).items()
        if subject not in closed and (former, subject) not in ledger.open_jobs
    }
    inherited = {
        subject: standing
        for subject, standing in ledger.backlog.get(former, {}).items()
        if subject not in ledger.closed_by(node)
    }
    released = {subject: standing for subject, standing in own.items() if standing[1] == "released"}
    if own or inherited or node in ledger.backlog:
        ledger.backlog[node] = own | inherited | released


def _take_settings(ledger: "Ledger", former: str, node: str) -> None:
    if seen := ledger.nodes.get(former):
        # The next plan compares this with the config, as after any other change of the node.
        ledger.nodes[node] = structs.replace(seen, node=node)
    if former in ledger.paused:
        ledger.paused.add(node)
    if ledger.upstream_serials.get(former, 0) > ledger.upstream_serials.get(node, 0):
        ledger.upstream_serials[node] = ledger.upstream_serials[former]


def _continue_flips(ledger: "Ledger", former: str, node: str) -> None:
    """Where the node has counted a file's flips from nought, count on from the former node's.

    The count is the version of a created node's job, so the node's own records go along.
    """
    has_counted_versions = _is_created_node(ledger, node)
    for seen in ledger.files.values() if has_counted_versions else ():
        earlier = seen.flips_for(former)
        own = seen.flips_for(node)
        # If the file still matched, its first match with the node was its last with the former.
        offset = earlier - earlier % 2
        if not own or not offset or own == earlier:  # the last: two workers counted side by side
            continue
        flips = {**(seen.flips or {}), node: own + offset}
        ledger.files[seen.id] = structs.replace(seen, flips=flips)
        _raise_versions(ledger, node, subjects.of_file(seen.id), offset)


def _raise_versions(ledger: "Ledger", node: str, subject: Subject, offset: int) -> None:
    def raised(version: str) -> str:
        # A first match has no version: see `plan/triggers/files.py`.
        return str(offset + (int(version) if version.isdecimal() else 1))

    def with_raised_job(record: JobRecord) -> JobRecord:
        job: Job | None = getattr(record, "job", None)
        if job is None:
            return record
        return structs.replace(record, job=structs.replace(job, version=raised(job.version)))

    if closed := ledger.closed_by(node).get(subject):
        ledger.closed[node][subject] = structs.replace(closed, version=raised(closed.version))
    if subject in ledger.backlog.get(node, {}):
        version, state = ledger.backlog[node][subject]
        is_of_refresh = bool(version) and not version.isdecimal()  # that has the file's digest
        ledger.backlog[node][subject] = (version if is_of_refresh else raised(version), state)
    if history := ledger.history_of((node, subject)):
        ledger.open_jobs[node, subject] = tuple(map(with_raised_job, history))


# For the heir alone.


def _move_open_jobs(ledger: "Ledger", rename: Renamed) -> None:
    for node, subject in list(ledger.open_jobs):
        if node == rename.node:
            inherited = ledger.open_jobs.pop((node, subject))
            own = ledger.history_of((rename.heir, subject))
            ledger.open_jobs[rename.heir, subject] = max(own, inherited, key=_worth)


def _worth(history: "JobHistory") -> tuple[bool, bool, float]:
    """A job can have one history. Of two, that with paid work goes on, and else the newer."""
    runs = [record for record in history if isinstance(record, Started | Finished)]
    is_running = bool(runs) and isinstance(runs[-1], Started)
    has_changes = any(isinstance(record, Finished) and record.has_changes for record in runs)
    return is_running or has_changes, bool(runs), history[-1].at if history else -1.0


def _move_serial(ledger: "Ledger", rename: Renamed) -> None:
    if serial := ledger.serials.pop(rename.node, 0):
        ledger.serials[rename.heir] = max(serial, ledger.serials.get(rename.heir, 0))


def _forget(ledger: "Ledger", former: str) -> None:
    """A node that gets the id later starts afresh."""
    ledger.nodes.pop(former, None)
    ledger.closed.pop(former, None)
    ledger.backlog.pop(former, None)
    ledger.upstream_serials.pop(former, None)
    ledger.paused.discard(former)


# The id within records, also those of other nodes.


def _rename_records(ledger: "Ledger", rename: Renamed) -> None:
    ledger.nodes = {node: renamed(seen, rename) for node, seen in ledger.nodes.items()}
    ledger.files = {file_id: renamed(seen, rename) for file_id, seen in ledger.files.items()}
    ledger.departed = {file_id: ledger.files[file_id] for file_id in ledger.departed}
    ledger.provenance = {path: renamed(each, rename) for path, each in ledger.provenance.items()}
    for node, closed in ledger.closed.items():
        ledger.closed[node] = {subject: renamed(each, rename) for subject, each in closed.items()}
    for key, history in ledger.open_jobs.items():
        ledger.open_jobs[key] = tuple(renamed(record, rename) for record in history)
    for run_id, run in ledger.runs.items():
        ledger.runs[run_id] = structs.replace(
            run,
            started=renamed(run.started, rename),
            finished=run.finished and renamed(run.finished, rename),
        )
    ledger.backoffs_ended_for = {
        renaming.executor(name, rename): time for name, time in ledger.backoffs_ended_for.items()
    }


def _remember(ledger: "Ledger", rename: Renamed) -> None:
    for former, earlier in ledger.renames.items():
        ledger.renames[former] = structs.replace(
            earlier, to=renaming.with_heirs(earlier.to, rename)
        )
    if rename.heir != rename.node:
        ledger.renames[rename.node.casefold()] = rename
