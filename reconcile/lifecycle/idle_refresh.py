"""A refresh that changes no file is no new work for the nodes that wait for its node.

Its record takes the place of the one that told of the input's earlier work. A waiting node may not
have had that yet, so the new record goes on telling of it, under the old serial.
"""

from msgspec import structs

from reconcile.config.types import Config
from reconcile.lifecycle import refreshing
from reconcile.model import subjects
from reconcile.model.jobs import Job
from reconcile.model.ledger import Ledger
from reconcile.model.records import Applying, Closed
from reconcile.model.tracking import FormerPlaces
from reconcile.plan import refreshes


def is_idle_refresh(config: Config, ledger: Ledger, job: Job, applying: Applying) -> bool:
    """Ask while the job is open."""
    node = config.nodes.get(job.node)
    # What a run does in a `workdir` is not among the writes.
    if node is None or node.workdir or applying.writes:
        return False
    return refreshes.is_refresh(node, job) or (node.refresh and refreshing.is_refresh(ledger, job))


def as_earlier_work(ledger: Ledger, job: Job, closed: Closed) -> Closed:
    """The job's record, with no news of its own."""
    earlier = ledger.closed_by(job.node).get(subjects.of_file(job.file_id))
    if earlier is None:
        # `backfill --stale` has taken it away. With the node's newest serial, the outputs are news
        # only to a node that is owed a run anyway.
        own = tuple(provenance.path for provenance in refreshing.own_outputs(ledger, job))
        serial = ledger.serials.get(job.node, 0)
        return structs.replace(closed, serial=serial, outputs=closed.outputs or own)

    places = FormerPlaces(ledger, closed.at)
    outputs = tuple(places.present_path(path, since=earlier.at) for path in earlier.outputs)
    return structs.replace(
        closed,
        serial=earlier.serial,
        outputs=outputs or closed.outputs,
        chain=earlier.chain if earlier.serial else closed.chain,
    )
