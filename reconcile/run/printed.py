"""What a run has printed, saved in its workspace as an agent would have written it itself.

From then on it is a change like any other, which is guarded and merged, and can be undone.
"""

import contextlib

from reconcile.changes.workspaces.base import Workspace
from reconcile.config.types import SCRIPT
from reconcile.model.changes import ChangeSet
from reconcile.run.process import Process
from reconcile.run.receipt import Receipt
from reconcile.run.replies import Slot, status_in
from reconcile.run.spec import Conclusion
from reconcile.vault.edit import CannotEdit, set_properties
from reconcile.vault.encoding import plain


def save(workspace: Workspace, stored: Receipt, process: Process, message: str) -> bool:
    """Returns whether it has gone into a note. It can be repeated."""
    if not message.strip():
        return False
    slot = stored.reply.slot
    if stored.reply.may_be_status and (reported := status_in(message, slot)):
        _report(workspace, stored.status_path, *reported)
        return False
    if slot:
        return _fill_slot(workspace, slot, message)
    if not stored.terms.prints_output or not stored.output:
        return False
    workspace.put(stored.output, _output_note(stored, process, message))
    return True


def _report(workspace: Workspace, task: str, status: str, reason: str) -> None:
    data = workspace.read(task)
    with contextlib.suppress(CannotEdit):  # the run then fails, since it has no work to show
        if data is not None:
            workspace.put(task, set_properties(data, {"status": status, "message": reason}))


def _output_note(stored: Receipt, process: Process, message: str) -> bytes:
    if stored.executor_kind == SCRIPT:
        printed = process.output("stdout")
        if plain(printed).strip() == message.strip():
            return printed  # byte for byte, unless a reply had to be cleaned
    # A CLI prints events, among which its last message is the note.
    return f"{message}\n".encode() if stored.terms.only_replies else message.encode()


def _fill_slot(workspace: Workspace, slot: Slot, reply: str) -> bool:
    filled = slot.filled(reply)
    if workspace.read(slot.path) not in (slot.data, filled):
        return False  # a command has edited the input itself, and what it printed is a remark
    workspace.put(slot.path, filled)
    return True


def fault_of_reply(stored: Receipt, message: str, changes: ChangeSet) -> Conclusion | None:
    """The failure of a model that has said nothing, or nothing of its own."""
    if not stored.terms.only_replies:
        return None
    slot = stored.reply.slot
    if slot and slot.is_only_repeated_by(message):
        return Conclusion("failed", "its reply only repeats the request, or its note")
    if not message and not _may_say_nothing(stored, changes):
        return Conclusion("failed", "its reply is empty")
    return None


def _may_say_nothing(stored: Receipt, changes: ChangeSet) -> bool:
    """A command may have written files instead."""
    if stored.executor_kind != SCRIPT:
        return False
    if stored.terms.prints_output:
        return True  # `outcome.py` then asks for its output, unless the job has no input
    # The task note is always among them, unchanged.
    return any(each.path != stored.status_path or each.alters_file for each in changes.changes)
