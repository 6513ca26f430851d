"""The files that a job's work was drawn from, for its lineage and for `sources`."""

from reconcile.config.types import Config, Node
from reconcile.model import subjects
from reconcile.model.jobs import Job
from reconcile.model.ledger import Ledger
from reconcile.model.records import Closed, Started
from reconcile.model.tracking import FormerPlaces
from reconcile.plan.triggers.new_files import taken_along
from reconcile.plan.triggers.upstream import told_up_to


def sources_of(
    config: Config, ledger: Ledger, job: Job, work: Started | None, now: float
) -> list[str]:
    """Their present paths: the job's inputs, or else the upstream work that it was told of.

    Ask while the job is open. Once it is closed, none of them is news to its node any more.
    """
    paths = [ledger.path_of(job)] if job.path else []
    for item in job.inputs:
        seen = ledger.files.get(item.file_id)
        paths.append(seen.path if seen else item.path)

    node = config.nodes.get(job.node)
    if node and work:
        paths += [seen.path for seen in taken_along(ledger, node, work.at)]
        paths = paths or _upstream_results(ledger, node, work, now)
    return list(dict.fromkeys(paths))


def _upstream_results(ledger: Ledger, node: Node, work: Started, now: float) -> list[str]:
    known = told_up_to(ledger, node)
    if work.upstream_serial <= known:
        return []  # spares a look at each of the upstreams' closed jobs
    closings = (
        closed for name in node.trigger_wait_for for closed in ledger.closed_by(name).values()
    )
    # What has been retracted since the run began, it has read all the same.
    done = ((closed.unretracted and closed.unretracted.closed) or closed for closed in closings)
    told = [closed for closed in done if known < closed.serial <= work.upstream_serial]
    told.sort(key=lambda closed: closed.serial)
    if not told:
        return []
    places = FormerPlaces(ledger, now)
    return [path for closed in told for path in _results_of(ledger, places, closed)]


def _results_of(ledger: Ledger, places: FormerPlaces, closed: Closed) -> list[str]:
    """Work that has only edited other notes has no output, and is known by its input."""
    if closed.outputs:
        return [places.present_path(path, since=closed.at) for path in closed.outputs]
    seen = ledger.files.get(subjects.file_id_in(closed.subject) or "")
    return [seen.path] if seen else []
