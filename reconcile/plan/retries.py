"""Whether anything has changed since a run failed, so that another try could end differently.

Each run and each hold is recorded with a retry key: a hash of the job's input and of its node's
fingerprint (see `config/fingerprint.py`). While the key is the same, a failed job stays failed, a
retry keeps its delay, and an executor in trouble is left alone.

Records of the first release have only a key made from another fingerprint. The first tick after
the upgrade notes both fingerprints of the node, and the old key then stands for the new one.
"""

from reconcile.config.types import Node
from reconcile.model.jobs import Job
from reconcile.model.ledger import Ledger
from reconcile.model.records import Held, Started, Upgrade
from reconcile.model.text import short_hash


def retry_key(node: Node, job: Job) -> str:
    """Changes when a failed job deserves another try."""
    return _key(node.fingerprint, job)


def first_release_key(node: Node, job: Job) -> str:
    """The same as the first release made it, to compare a run with one of that release's."""
    return _key(node.first_release_fingerprint, job)


def _key(fingerprint: str, job: Job) -> str:
    # A marker's job is about the marker. Typing elsewhere in its note must not rerun it.
    content = "" if job.marker else job.digest_before_failure or job.digest
    # A modified file's version is its digest, which our own `on_failure` edits change.
    version = "" if job.event == "modified" else job.version
    return short_hash(fingerprint, content, version)


def is_unchanged(ledger: Ledger, node: Node, job: Job, *, since: Started | Held) -> bool:
    """Whether the job's input and its node are as they were when the record was made."""
    if since.retry_key:
        return since.retry_key == retry_key(node, job)

    seen = ledger.nodes.get(node.id)
    upgrade = (seen and seen.upgrade) or Upgrade(node.first_release_fingerprint, node.fingerprint)
    if upgrade.fingerprint != node.fingerprint:
        return False
    if not upgrade.first_release_fingerprint:
        # The old key cannot be made again, so only the input can be compared.
        return retry_key(node, since.job) == retry_key(node, job)

    # A record does not say which Python wrote it. An upgrade may be noted without this one.
    misread = upgrade.misread_fingerprint or node.misread_fingerprint
    old_keys = (_key(upgrade.first_release_fingerprint, job), _key(misread, job))
    return since.first_release_key in old_keys


def have_same_key(earlier: Started, later: Started) -> bool:
    """Whether two runs of a job had the same input and the same settings."""
    if earlier.retry_key and later.retry_key:
        return earlier.retry_key == later.retry_key
    return earlier.first_release_key == later.first_release_key


def upgrade_to_note(ledger: Ledger, node: Node, noted: Upgrade | None) -> Upgrade | None:
    """What to note of a node, if the first release has written of its open jobs since `noted`."""
    times = [
        record.at
        for (node_id, _), history in ledger.open_jobs.items()
        if node_id == node.id
        for record in history
        if isinstance(record, Started | Held) and not record.retry_key
    ]
    if not times or (noted and max(times) <= noted.newest_record):
        return None
    return Upgrade(
        node.first_release_fingerprint,
        node.fingerprint,
        newest_record=max(times),
        misread_fingerprint=node.misread_fingerprint,
    )
