"""What the lock holder does with each request."""

from collections.abc import Callable
from functools import partial

from reconcile.changes.merge import Overlap
from reconcile.changes.pending import PendingWrites
from reconcile.changes.store import APPLIED, ChangesLost
from reconcile.commands.mailbox import Command, Reply
from reconcile.config.types import Config, Node
from reconcile.manifest.history import find_run
from reconcile.model.changes import Change
from reconcile.model.errors import Refused, nearest, suggest
from reconcile.model.jobs import Job, JobKey
from reconcile.model.patterns import inside
from reconcile.model.records import (
    Action,
    Applying,
    Backlog,
    Closed,
    Decided,
    Paused,
    Record,
    Reopened,
)
from reconcile.model.text import count
from reconcile.observe.scan import find_input
from reconcile.plan import release
from reconcile.plan.requests import route
from reconcile.survey import Survey
from reconcile.tick.advance import advance
from reconcile.tick.desk import Desk
from reconcile.tick.land import record_writes


def nodes_named(config: Config, name: str) -> list[Node]:
    """The node, or its workers. Raises Refused."""
    if nodes := config.named(name):
        return nodes
    for other, why in config.set_aside.items():
        if other.casefold() == name.casefold():
            raise Refused(f"{other} is set aside: {why}.")
    raise Refused(f'There is no node "{name}". {suggest(name, config.nodes)}')


def requested_jobs(view: Survey, request: Command) -> list[Job]:
    """The jobs that `run` or `ask` stands for. Raises Refused."""
    config, rule, path = view.config, "", ""
    if request.target:
        nodes = nodes_named(config, request.target)
    else:
        nodes, rule = route(config, request.text)
        if not nodes:
            raise Refused(f"Not routed: {rule}. Use `reconcile run NODE --question TEXT`.")
    if request.paths and not (path := find_input(config, view.reader, request.paths[0])):
        raise Refused(f'The input "{request.paths[0]}" is no file in the vault, or is private.')
    return [
        Job(
            node.id,
            f"request:{request.id}",
            "manual",
            path=path,
            inputs=() if path else release.batch_of(view.snapshot, view.plan, node),
            question=request.text,
            vars=request.vars or None,
            routed=rule,
            by_hand=True,
        )
        for node in nodes
    ]


def backfill_jobs(view: Survey, request: Command) -> list[Job]:
    """The jobs that `backfill` would release."""
    jobs: list[Job] = []
    plan, files = view.plan, view.snapshot.files
    for node in nodes_named(view.config, request.target):
        found = release.stale(plan, node) if request.stale else release.held(plan, node)
        if (since := request.since) is not None:
            found = [
                job for job in found if job.path not in files or files[job.path].mtime >= since
            ]
            found += release.skipped_slots(view.config, plan, node, (since - 1, view.moment.now))
        jobs += found[: request.limit]
    return jobs


def _commit(desk: Desk, request: Command, *records: Record) -> None:
    """Append the records with the command's id, so that it counts once."""
    desk.manifest.append(*records, Decided(desk.clock.now(), "", "", request.id, "other"))


def _run(desk: Desk, request: Command) -> Reply:
    jobs = requested_jobs(desk.view, request)
    asked = [(job.node, job.path, job.question, job.vars) for job in jobs]
    for number, entry in enumerate(desk.view.plan.jobs):
        old = entry.job
        idle = old.by_hand and old.kind == "request" and not desk.state(old.key).in_flight
        if idle and (old.node, old.path, old.question, old.vars) in asked:
            name, reason = f"{request.id}-{number}", "the same request was made again"
            desk.manifest.append(Decided(desk.clock.now(), *old.key, name, "cancel", reason))
    desk.manifest.append(
        *(Decided(desk.clock.now(), *j.key, request.id, "request", job=j) for j in jobs)
    )
    routed = f"Routed by {jobs[0].routed}." if jobs[0].routed else ""
    return Reply(True, routed, tuple(job.key for job in jobs))


def _open_job(desk: Desk, run: str) -> JobKey:
    keys = [k for k in desk.ledger.open_jobs if any(r.startswith(run) for r in desk.state(k).runs)]
    if len(keys) != 1 or len(run) < 3:
        if close := nearest(run, desk.config.nodes):
            raise Refused(f'No open job has the run "{run}". Did you mean the node "{close}"?')
        if not keys and len(run) > 2 and any(known.startswith(run) for known in desk.ledger.runs):
            raise Refused(f"The job of run {run} is settled already.")
        raise Refused(f'No one open job has the run "{run}". `reconcile status` lists them.')
    return keys[0]


def _decide(action: Action, desk: Desk, request: Command) -> Reply:
    key = _open_job(desk, request.target)
    state = desk.state(key)
    if not state.runs[-1].startswith(request.target):
        raise Refused(f"That job has gone on to run {state.runs[-1]}. Look at that one first.")
    if action != "reject" and (state.held is None or state.held.kind == "failed"):
        raise Refused(f"Run {state.runs[-1]} is not waiting for a decision.")
    if state.step == "recover":
        raise Refused("Its changes are being applied. `reconcile undo` takes them back.")
    desk.manifest.append(Decided(desk.clock.now(), *key, request.id, action, request.text))
    advance(desk, key)
    after = desk.state(key)
    if action == "reject":
        return Reply(True, f"Rejected: {key[0]} is cancelled, and nothing of it is applied.")
    if key not in desk.ledger.open_jobs:
        return Reply(True, "Approved, and applied.")
    if after.held:
        return Reply(True, f"Noted, but it waits again: {after.held.reason}")
    return Reply(True, f"Noted: {key[0]} runs at the next tick.")


def _retry(desk: Desk, request: Command) -> Reply:
    name, now = request.target, desk.clock.now()
    keys = list(desk.ledger.open_jobs)
    if nodes := {node.id for node in desk.config.named(name)}:
        keys = [key for key in keys if key[0] in nodes]
    elif name:
        keys = [_open_job(desk, name)]
    states = {key: desk.state(key) for key in keys}
    failed = [
        key
        for key, state in states.items()
        if (state.step == "work" and state.failed_at)
        or (state.held and state.held.kind == "failed")
    ]
    rests = desk.view.plan.backoffs
    if not failed and not rests:
        raise Refused("Nothing there has failed, and no executor is resting.")
    retried = (Decided(now, *key, f"{request.id}-{n}", "retry") for n, key in enumerate(failed))
    desk.manifest.append(*retried, Decided(now, "", "", request.id, "retry"))
    woken = f" {', '.join(rests)} will be tried again." * bool(rests)
    return Reply(True, f"{count(len(failed), 'failed job')} will run at the next tick.{woken}")


def _undo(desk: Desk, request: Command) -> Reply:
    past = find_run(desk.manifest, request.target)
    run, node = past.applied or past.started.run, past.started.node
    job = Job(node, f"undo:{run}", "manual")
    earlier = desk.ledger.closed_by(node).get(job.subject)
    if earlier and earlier.outcome == "done":
        raise Refused(f"Run {run} has been undone already.")
    draft = PendingWrites(desk.view.reader, desk.config)
    try:
        for change in desk.store.load(run, APPLIED).changes:
            reverse = Change(change.path, change.after, change.before)
            if not inside(
                change.path, desk.config.settings.tasks_dir
            ):  # a request has its own life
                draft.take(reverse, partial(desk.store.blob, run), change.path)
    except ChangesLost:
        causes = "it changed nothing, ran with isolation: none, or is older than keep_days"
        raise Refused(f"Run {run} has no applied changes to take back: {causes}.") from None
    except Overlap as overlap:
        raise Refused(f"Nothing was undone, as it overlaps with a later edit: {overlap}.") from None
    desk.manifest.append(Decided(desk.clock.now(), *job.key, request.id, "undo", job=job))
    record_writes(desk, draft, Applying(desk.clock.now(), *job.key, request.id, ()))
    advance(desk, job.key)
    flaw = desk.ledger.closed_by(node)[job.subject].reason
    paths = ", ".join(write.path for write in draft.writes()) or "nothing was left to change"
    return Reply(not flaw, f"Undid run {run}: {paths}. {flaw}".strip())


def _backfill(desk: Desk, request: Command) -> Reply:
    jobs, now = backfill_jobs(desk.view, request), desk.clock.now()
    records: list[Record] = []
    for node in dict.fromkeys(job.node for job in jobs):
        mine = {job.subject: job.slot or job.version for job in jobs if job.node == node}
        done = tuple(mine.keys() & desk.ledger.closed_by(node).keys())
        records += [
            Backlog(now, node, "released", mine),
            *([Reopened(now, node, done)] if done else []),
        ]
    _commit(desk, request, *records)
    return Reply(True, f"Released {count(len(jobs), 'job')} to the next tick.")


def _skip(desk: Desk, request: Command) -> Reply:
    paths = tuple(map(desk.view.reader.path, request.paths))
    nodes = nodes_named(desk.config, request.target)
    jobs = [job for node in nodes for job in release.skippable(desk.view.plan, node, paths)]
    if not jobs:
        raise Refused(
            f"{request.target} {'owes nothing there' if paths else 'has no held backlog'}."
        )
    now, reason = desk.clock.now(), "a person skipped it"
    records = (
        Decided(now, *job.key, f"{request.id}-{number}", "cancel", reason)
        if job.key in desk.ledger.open_jobs
        else Closed(now, *job.key, "skipped", job.version, job.digest, reason, task=job.task)
        for number, job in enumerate(jobs)
    )
    _commit(desk, request, *records)
    return Reply(True, f"Marked {count(len(jobs), 'job')} as done.")


def _pause(paused: bool, desk: Desk, request: Command) -> Reply:
    names = [n.id for n in nodes_named(desk.config, request.target)] if request.target else [""]
    if not paused and request.target and "" in desk.ledger.paused:
        raise Refused("The whole vault is paused. `reconcile resume` ends that.")
    _commit(desk, request, *(Paused(desk.clock.now(), name, paused) for name in names))
    what = ", ".join(names) or "every node"
    return Reply(True, f"Paused {what}. Work stays owed." if paused else f"Resumed {what}.")


_HANDLERS: dict[str, Callable[[Desk, Command], Reply]] = {
    "run": _run,
    "approve": partial(_decide, "approve"),
    "revise": partial(_decide, "revise"),
    "reject": partial(_decide, "reject"),
    "retry": _retry,
    "undo": _undo,
    "backfill": _backfill,
    "skip": _skip,
    "pause": partial(_pause, True),
    "resume": partial(_pause, False),
}


def carry_out(desk: Desk, request: Command) -> Reply:
    """Do what the request says, once."""
    if request.id in desk.ledger.decided:
        jobs = tuple(key for key in desk.ledger.open_jobs if key[1] == f"request:{request.id}")
        return Reply(True, "Done.", jobs)
    try:
        return _HANDLERS[request.name](desk, request)
    except Refused as refusal:
        return Reply(False, str(refusal))
