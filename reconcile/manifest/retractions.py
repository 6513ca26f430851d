"""A retraction starts no process. To `log`, `show` and `undo` it is a run all the same."""

from collections.abc import Iterator

from msgspec import structs

from reconcile.model.jobs import Job
from reconcile.model.records import Applying, Decided, Finished, Record, Started


def with_retractions_as_runs(records: list[Record]) -> list[Record]:
    """The records, with those that a script's run would have had ahead of each one's writes."""
    return list(_with_runs(records))


def _with_runs(records: list[Record]) -> Iterator[Record]:
    begun: dict[str, Job] = {}  # by id
    for record in records:
        if isinstance(record, Decided) and record.job and record.job.retraction:
            begun[record.id] = structs.replace(record.job, path=record.job.retraction.path)
        elif isinstance(record, Applying) and (job := begun.pop(record.run, None)):
            yield Started(record.at, *job.key, record.run, job, "work", "", False, "", "")
            yield Finished(record.at, *job.key, record.run, "ok")
        yield record
