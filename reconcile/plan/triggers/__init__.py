"""Triggers say which jobs a node owes. `base.py` has the questions that each one answers."""

from reconcile.config.types import Node
from reconcile.model import subjects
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
    task_notes.RequestTrigger(),
    batch.BatchTrigger(),
    schedule.ScheduleTrigger(),
    upstream.UpstreamTrigger(),
)

_BY_SUBJECT_WORD = {trigger.subject_word: trigger for trigger in TRIGGERS if trigger.subject_word}
_NO_TRIGGER = Trigger()


def of_node(node: Node) -> list[Trigger]:
    """The triggers that the node's keys turn on."""
    return [trigger for trigger in TRIGGERS if trigger.applies_to(node)]


def of_subject(subject: Subject) -> Trigger:
    """The trigger that answers for jobs with this subject. An undo gets the default answers."""
    return _BY_SUBJECT_WORD.get(subjects.first_word(subject), _NO_TRIGGER)


def describe(node: Node) -> str:
    """A node's triggers in a few words, for `status` and the graph."""
    parts = [trigger.describe(node) for trigger in of_node(node)]
    if node.trigger_wait_for:
        parts.append(f"after {', '.join(node.trigger_wait_for)}")
    return ", ".join(filter(None, parts)) or "manual"
