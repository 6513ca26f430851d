"""Task notes as the remote control: requests, commands and ticked boxes."""

import re
from collections.abc import Iterator

from msgspec import structs

from reconcile.config.types import Config, Node
from reconcile.model.errors import suggest
from reconcile.model.jobs import Job, JobKey
from reconcile.model.ledger import ignore_id, queued_id
from reconcile.model.plan import NoteCorrection
from reconcile.model.records import Action, Decided, Noticed
from reconcile.model.snapshot import File, TaskNote
from reconcile.model.text import short_hash
from reconcile.plan.builder import PlanBuilder
from reconcile.plan.job_state import JobState, progress

LONGEST_SETTLE = 20.0
UNROUTED = "no node's keywords match it, and there is no router"

_TICKS: dict[str, Action] = {"approve": "approve", "revise": "revise", "reject": "reject"}


def route(config: Config, text: str, chain: tuple[str, ...] = ()) -> tuple[list[Node], str]:
    """The node for a request that names none, and the rule that chose it."""
    hits = {
        node.group: [
            w for w in node.keywords if re.search(rf"(?<!\w){re.escape(w)}(?!\w)", text, re.I)
        ]
        for node in config.nodes.values()
    }
    most = max(map(len, hits.values()), default=0)
    best = [name for name, words in hits.items() if most and len(words) == most]
    if len(best) == 1:
        return config.named(best[0]), f"keywords of {best[0]}: {', '.join(hits[best[0]])}"
    routers = [node for node in config.named(config.settings.router) if node.id not in chain]
    if routers:
        return routers, "the router, as no node's keywords match best"
    return [], f"the keywords of {' and '.join(best)} match equally" if best else UNROUTED


def _command(world: PlanBuilder, key: JobKey, state: JobState, file: File, note: TaskNote) -> None:
    """Take what the note of an open job says."""
    node = world.config.nodes.get(key[0])
    action: Action
    if state.step in ("recover", "cancel"):
        return
    if note.status == "IGNORE":
        name, action = ignore_id(note.run), "cancel"
    elif note.status == "QUEUED" and state.step in ("work", "held") and note.run == state.runs[-1]:
        name, action = queued_id(note.run), "retry"
    elif state.held and note.asked == state.token and len(note.ticked) == 1:
        settle = min(node.settle, LONGEST_SETTLE) if node else 0
        if world.is_being_typed(file.since, settle):  # the comment may follow the tick
            return
        name, action = state.token, _TICKS[note.ticked[0]]
    else:
        return
    if name not in world.ledger.decided:
        world.record(Decided(world.now, *key, name, action, note.comment))


def _restore(world: PlanBuilder, path: str, note: TaskNote, name: str) -> None:
    """A QUEUED that has been carried out: put the note back as its last run left it."""
    if any(subject == f"request:{name}" for _, subject in world.ledger.open_jobs):
        return
    everything = (done for jobs in world.ledger.closed.values() for done in jobs.values())
    mine = [done for done in everything if done.task == path or done.subject == f"request:{name}"]
    if mine:
        done = max(mine, key=lambda done: done.at)
        status = "COMPLETED" if done.outcome == "done" else "IGNORE"
        reason = "This request has been carried out already. Set QUEUED again for another run."
        run = done.run
        if not run or queued_id(run) in world.ledger.decided:
            run = short_hash(name, world.now)[:8]
        world.mends.append(NoteCorrection(path, status, reason, run))


def _template(world: PlanBuilder, path: str, note: TaskNote, name: str) -> Job | None:
    """The job that a QUEUED note asks for, but for its node."""
    ledger, file = world.ledger, world.snapshot.tasks[path]
    wrote = ledger.provenance.get(path)
    chain = wrote.edits[-1].chain if wrote and wrote.edits[-1].digest == file.digest else ()
    job = Job("", f"request:{name}", "manual", chain=chain, slot=note.slot, question=note.question)
    target = world.snapshot.requested_inputs.get(note.input, "")
    if earlier := ledger.runs.get(note.run):
        old = earlier.started.job
        job = structs.replace(
            job,
            question=note.question or old.question,
            marker=old.marker,
            inputs=old.inputs,
            vars=old.vars,
        )
        if old.event == "deleted":
            return structs.replace(job, event="deleted", path=old.path, task=path)
        if (seen := ledger.files.get(old.file_id)) and seen.path in world.snapshot.files:
            target = seen.path
    if note.input and not target:
        reason = f'The input "{note.input}" is not in the vault, or is private.'
        world.mends.append(NoteCorrection(path, "FAILED", reason))
        return None
    return structs.replace(job, path=target, task=path)


def _request(world: PlanBuilder, path: str, note: TaskNote) -> Iterator[Job]:
    config = world.config
    name = (
        queued_id(note.run) if note.run else short_hash(path, note.node, note.input, note.question)
    )
    if name in world.ledger.decided:
        _restore(world, path, note, name)
        return
    if not (job := _template(world, path, note, name)):
        return
    nodes, rule = config.named(note.node), ""
    if not note.node:
        title = path.rpartition("/")[2].removesuffix(".md")
        nodes, rule = route(config, f"{title}\n{note.question}", job.chain)
    if not nodes:
        typing = world.is_being_typed(world.snapshot.tasks[path].since, LONGEST_SETTLE)
        if not typing and note.node.casefold() not in map(str.casefold, config.set_aside):
            unknown = f'There is no node "{note.node}". {suggest(note.node, config.nodes)}'
            unrouted = f"Not routed: {rule}. It needs a task_type."
            mend = (
                NoteCorrection(path, "FAILED", unknown)
                if note.node
                else NoteCorrection(path, "NEEDS_INPUT", unrouted)
            )
            world.mends.append(mend)
        return
    for number, node in enumerate(nodes):  # of several workers, only one can have this note
        yield structs.replace(job, node=node.id, routed=rule, task="" if number else path)


def read_notes(world: PlanBuilder) -> list[Job]:
    """Record the commands on open jobs, and return the new requests."""
    states = {
        key: progress(story, world.config.nodes.get(key[0]))
        for key, story in world.ledger.open_jobs.items()
    }
    owners = {run: key for key, state in states.items() for run in state.runs}
    jobs: list[Job] = []
    for path, file in world.snapshot.tasks.items():
        note = file.task
        if note and note.run in owners:
            key = owners[note.run]
            _command(
                world,
                key,
                progress(world.ledger.open_jobs[key], world.config.nodes.get(key[0])),
                file,
                note,
            )
        elif note and note.status == "QUEUED":
            jobs += _request(world, path, note)
    for job in jobs:
        # A request counts once, so the workers that share it must all be recorded together.
        if not job.task:
            shared = [other for other in jobs if other.subject == job.subject]
            world.record(
                *(
                    Noticed(world.now, *j.key, j)
                    for j in shared
                    if j.key not in world.ledger.open_jobs
                )
            )
    return jobs
