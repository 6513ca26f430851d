"""Keeps a job's task note in step with its story.

A note is written before the record that it reflects, so that a crash repeats the write instead of
losing it.
"""

from typing import Any

from reconcile.config.types import Node
from reconcile.model.errors import Problem
from reconcile.model.jobs import Job
from reconcile.model.plan import NoteCorrection
from reconcile.model.secrets import hide
from reconcile.model.snapshot import TaskNote
from reconcile.model.text import as_text, one_line
from reconcile.plan.job_state import JobState
from reconcile.plan.markers import key_of
from reconcile.tasks import read, write
from reconcile.tick.desk import Desk
from reconcile.vault.files import is_disk_failure
from reconcile.vault.names import alternatives, wiki_link
from reconcile.vault.note import read_note


def path_of(desk: Desk, state: JobState) -> str:
    """The job's note, also if a person has renamed it; empty if it has none."""
    path = state.task or (state.job.task if state.job else "")
    if not path or desk.vault.exists(path):
        return path
    notes = desk.view.snapshot.tasks.items()
    return next((p for p, file in notes if file.task and file.task.run in state.runs), path)


def new_path(desk: Desk, job: Job, run: str = "") -> str:
    """A free name for a job's note, or the note that a crash has left for `run`."""
    when = desk.config.local(desk.clock.now())
    for path in alternatives(write.path_for(desk.config.settings.tasks_dir, job, when)):
        if not desk.vault.exists(path) or (
            run and (note := current(desk, path)) and note.run == run
        ):
            return path
    raise AssertionError


def current(desk: Desk, path: str) -> TaskNote | None:
    """What a note says at this moment."""
    try:
        data = desk.vault.read(path) if path else None
    except OSError:
        return None
    return None if data is None else read.read(read_note(path, data))


def blank(desk: Desk, job: Job, node: Node | None) -> bytes:
    """The job's note before anything has happened."""
    properties = {
        "archived": bool(node and node.task_archived),
        "worker": node.executor if node else "",
        "status": "IN_PROGRESS",
        "priority": node.task_priority if node else "medium",
        "output": "",
        "task_type": job.node,
        "generation_log": "",
        "worker_label": (node and node.label) or None,
        "agent_params": hide(as_text(node.agent_params), desk.config.secrets)
        if node and node.agent_params
        else None,
    }
    instructions = ""
    if node and node.prompt_file:
        instructions = f"The prompt is {wiki_link(node.prompt_file)}."
    elif node:
        instructions = write.quoted(hide(node.body or " ".join(node.command), desk.config.secrets))
    return write.new(job, desk.config.local(desk.clock.now()), properties, instructions)


def for_agent(desk: Desk, path: str, job: Job, node: Node) -> bytes:
    """The note as a run finds it in its workspace, with no outcome of an earlier run in it."""
    change = write.Update(properties={"status": "IN_PROGRESS", "message": None})
    data = desk.vault.read(path) or blank(desk, job, node)
    return write.update(data, change, desk.config.local(desk.clock.now()))


def _properties(desk: Desk, state: JobState, job: Job) -> dict[str, Any]:
    properties: dict[str, Any] = {
        "task_type": job.node,
        "trigger_file": desk.input_of(job) or None,
        "slot": job.slot or None,
        "marker": key_of(job) if job.kind == "marker" else None,
        "run": state.runs[-1] if state.runs else None,
        "attempts": state.attempts or None,
        "cost_usd": None if state.cost is None else round(state.cost, 6),
        "tokens": state.tokens,
        "error": None,
        "completed": None,
    }
    if work := state.work:
        properties["worker"] = (
            work.executor if work.executor in desk.config.executors else "command"
        )
        properties["started"] = desk.config.local(work.at).isoformat(timespec="seconds")
        properties["generation_log"] = wiki_link(work.log.removesuffix(".log")) if work.log else ""
    return properties


def update(desk: Desk, path: str, state: JobState, status: str, change: write.Update) -> None:
    """Bring the note up to date. An IGNORE that a person has just set is not overwritten."""
    if not path or (job := state.job) is None:
        return
    final = status in ("COMPLETED", "IGNORE")
    when = desk.config.local(desk.clock.now())
    ours = {"completed": when.isoformat(timespec="seconds")} if final else {}
    properties = _properties(desk, state, job) | {"status": status} | ours | change.properties
    if properties["error"]:
        properties["error"] = one_line(properties["error"])

    def changed(data: bytes | None) -> bytes:
        data = data or blank(desk, job, desk.node(job.key))
        note = read.read(read_note(path, data))
        ignored = note.status == "IGNORE" and note.run in state.runs and not final
        change.properties = properties | ({"status": "IGNORE"} if ignored else {})
        return write.update(data, change, when)

    try:
        desk.vault.edit(path, changed)
    except OSError as error:
        _warn(desk, path, error)


def mend(desk: Desk, order: NoteCorrection) -> bool:
    """Answer a QUEUED note that starts no run. Returns whether it no longer says QUEUED."""
    note = current(desk, order.path)
    if note and note.status == "QUEUED":
        properties: dict[str, Any] = {"status": order.status}
        properties |= {"run": order.run} if order.run else {"error": one_line(order.reason)}
        change = write.Update(properties=properties, log=order.reason)
        when = desk.config.local(desk.clock.now())
        try:
            desk.vault.edit(order.path, lambda data: write.update(data or b"", change, when))
        except OSError as error:
            _warn(desk, order.path, error)
    return (note := current(desk, order.path)) is not None and note.status != "QUEUED"


def _warn(desk: Desk, path: str, error: OSError) -> None:
    if is_disk_failure(error):
        raise error
    desk.view.reader.watch.complete = False
    cause = f"this task note cannot be written ({error.strerror})"
    desk.warnings.append(Problem(path, cause, "Check its permissions."))
