"""What a run has printed, saved in its workspace as if the run had written it there."""

from reconcile.changes.workspaces.base import Workspace
from reconcile.config.types import API, SCRIPT
from reconcile.model.changes import ChangeSet
from reconcile.run.process import Process
from reconcile.run.receipt import Receipt
from reconcile.run.replies import Slot
from reconcile.run.spec import Conclusion
from reconcile.vault.encoding import plain
from reconcile.vault.files import hash_bytes, read_if_there


def save(workspace: Workspace, stored: Receipt, process: Process, message: str) -> bool:
    """Returns whether there was something to save, and a place for it. It can be repeated."""
    if not message.strip():
        return False
    if stored.reply_slot:
        return _fill_slot(workspace, stored.reply_slot, stored.input_hash, message)
    if not stored.terms.prints_output or not stored.output:
        return False
    workspace.put(stored.output, _output_note(stored, process, message))
    return True


def _output_note(stored: Receipt, process: Process, message: str) -> bytes:
    if stored.executor_kind == SCRIPT:
        printed = process.output("stdout")
        if plain(printed).strip() == message:
            return printed  # byte for byte, unless a model's reasoning was taken out
    # A CLI prints events, among which its last message is the note.
    return f"{message}\n".encode() if stored.terms.only_replies else message.encode()


def _fill_slot(workspace: Workspace, slot: Slot, hash_at_start: str, reply: str) -> bool:
    filled = slot.filled(reply)
    if hash_in(workspace, slot) not in (hash_at_start, hash_bytes(filled)):
        return False  # a command has edited the input itself, and what it printed is a remark
    workspace.put(slot.path, filled)
    return True


def hash_in(workspace: Workspace, slot: Slot | None) -> str:
    """Of the slot's file as the workspace has it; empty if there is none."""
    return hash_bytes(read_if_there(workspace.locate(slot.path))) if slot else ""


def lack_of_reply(stored: Receipt, message: str, changes: ChangeSet) -> Conclusion | None:
    """The failure of a model that has said nothing. A command may have written files instead."""
    if not stored.terms.only_replies or message:
        return None
    if stored.executor_kind != API and changes.changes:
        return None
    return Conclusion("failed", "its reply is empty")
