"""Triggers say which jobs a node owes. `base.py` has the questions that each one answers."""

from reconcile.config.types import Config, Node
from reconcile.model import subjects
from reconcile.model.jobs import Job
from reconcile.model.ledger import Ledger
from reconcile.model.records import Closed
from reconcile.model.subjects import Subject
from reconcile.plan.triggers import (
    batch,
    deletions,
    files,
    markers,
    schedule,
    task_notes,
    upstream,
)
from reconcile.plan.triggers.base import Trigger

TRIGGERS: tuple[Trigger, ...] = (
    files.FileTrigger(),
    deletions.DeletionTrigger(),
    markers.MarkerTrigger(),
    batch.BatchTrigger(),
    schedule.ScheduleTrigger(),
)
# These two stand apart: see `of_node`.
_UPSTREAM = upstream.UpstreamTrigger()
_REQUESTS = task_notes.RequestTrigger()

_BY_SUBJECT_WORD = {
    trigger.subject_word: trigger
    for trigger in (*TRIGGERS, _UPSTREAM, _REQUESTS)
    if trigger.subject_word
}
_NO_TRIGGER = Trigger()


def of_node(node: Node) -> list[Trigger]:
    """The triggers that the node's keys turn on. Any node can also be asked for a run."""
    own = [trigger for trigger in TRIGGERS if trigger.applies_to(node)]
    # Beside another trigger, `trigger_wait_for` only delays that one's jobs.
    if not own and _UPSTREAM.applies_to(node):
        own = [_UPSTREAM]
    return [*own, _REQUESTS]


def runs_on_upstream_work(node: Node) -> bool:
    """Whether new work by the nodes in its `trigger_wait_for` is what starts the node."""
    return _UPSTREAM in of_node(node)


def of_subject(subject: Subject) -> Trigger:
    """The trigger that answers for jobs with this subject. An undo gets the default answers."""
    return _BY_SUBJECT_WORD.get(subjects.first_word(subject), _NO_TRIGGER)


def dismissal(config: Config, ledger: Ledger, job: Job, closed: Closed) -> Closed:
    """The record for a job that closes with nothing applied, as its trigger wants it."""
    node = config.nodes.get(job.node)
    if node is None:
        return closed
    return of_subject(job.subject).dismissal(ledger, node, job, closed)


def describe(node: Node) -> str:
    """A node's triggers in a few words, for `status` and the graph."""
    parts = [trigger.describe(node) for trigger in of_node(node)]
    if node.trigger_wait_for:
        parts.append(f"after {', '.join(node.trigger_wait_for)}")
    return ", ".join(filter(None, parts)) or "manual"
