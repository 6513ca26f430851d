"""Why a node does or does not run on a file."""

from msgspec import Struct

from reconcile.config.types import Config, Node
from reconcile.model.plan import Plan
from reconcile.model.records import Closed
from reconcile.model.selector import matcher, unmet
from reconcile.model.snapshot import File, Snapshot, TaskNote
from reconcile.plan.files import version_of


class Verdict(Struct, frozen=True):
    """`state` is that of an owed job, or `done`, or `not matching`."""

    node: str
    state: str
    reason: str
    input: str | None = None


def _done(config: Config, plan: Plan, node: Node, done: Closed) -> str:
    when = f"{config.local(done.at):%Y-%m-%d %H:%M}" if done.at else "an earlier day"
    if done.outcome != "done":
        return f"{done.outcome} on {when}: {done.reason}"
    by = f"by run {done.run}" if done.run else f"({done.reason})"
    outputs = f", giving {', '.join(done.outputs)}" if done.outputs else ""
    outputs = ", and undone" if f"undo:{done.run}" in plan.ledger.closed_by(node.id) else outputs
    stale = "; the prompt has changed since" * (done.prompt not in ("", node.prompt_digest))
    return f"processed on {when} {by}{outputs}{stale}"


def _unowed(
    config: Config, plan: Plan, node: Node, path: str, file: File | None
) -> tuple[str, str]:
    if node.selector is None:
        return "not matching", "the node has no file trigger"
    if mismatch := matcher(node.selector.paths).mismatch(path):
        return "not matching", mismatch
    settled, file_id = plan.ledger.closed_by(node.id), plan.file_ids.get(path, "")
    if file is None:
        gone = (settled.get(f"gone:{s.id}") for s in plan.ledger.files.values() if s.path == path)
        done = next(filter(None, gone), None)
        return (
            ("done", _done(config, plan, node, done))
            if done
            else ("not matching", "there is no such file")
        )
    if file.flaw and (node.when or node.file_trigger == "marker"):
        return "not matching", file.flaw
    if lacks := unmet(node.when, file.properties or {}):
        return "not matching", f"when: {lacks}"
    if node.file_trigger == "deleted":
        return "not matching", "the node runs when the file is deleted"
    if node.file_trigger == "marker":
        keys = (m.key for m in (file.markers or {}).get(node.trigger_content_pattern, ()))
        found = [settled[s] for key in keys if (s := f"marker:{file_id}:{key}") in settled]
        if not found:
            return (
                "not matching",
                f"it holds no marker ({node.trigger_content_pattern}) outside code",
            )
        return "done", "; ".join(
            f"a marker was {_done(config, plan, node, done)}" for done in found
        )
    done = settled.get(f"file:{file_id}")
    if done and (
        node.file_trigger != "batch" or done.version == version_of(node, plan.ledger.files[file_id])
    ):
        return "done", _done(config, plan, node, done)
    return (
        "waiting",
        f"it goes into the slot of {config.local(plan.next_slots[node.id]):%Y-%m-%d %H:%M}",
    )


def _about_task(plan: Plan, path: str, note: TaskNote) -> list[Verdict]:
    mine = (e for e in plan.jobs if e.job.task == path or (e.run and e.run == note.run))
    if owed := [Verdict(e.job.node, e.state, e.reason, path) for e in mine]:
        return owed
    refusal = next((mend.reason for mend in plan.corrections if mend.path == path), note.refused)
    status = f"its status is {note.status_text or 'empty'}; set it to QUEUED for a run"
    state = "done" if bool(note.status and note.status.is_final) else "not matching"
    return [Verdict(note.node or "-", state, refusal or status, path)]


def about_path(config: Config, snapshot: Snapshot, plan: Plan, path: str) -> list[Verdict]:
    """What each node makes of a file."""
    if path in snapshot.tasks:
        return _about_task(plan, path, snapshot.tasks[path].task or TaskNote())
    verdicts = []
    for node in config.nodes.values():
        owed = [
            Verdict(node.id, entry.state, entry.reason, path)
            for entry in plan.jobs
            if entry.job.node == node.id
            if path == entry.job.path or any(path == item.path for item in entry.job.inputs)
        ]
        verdicts += owed or [
            Verdict(node.id, *_unowed(config, plan, node, path, snapshot.files.get(path)), path)
        ]
    return verdicts + [
        Verdict(name, "set aside", why, path) for name, why in config.set_aside.items()
    ]


def about_node(config: Config, plan: Plan, node: Node) -> list[Verdict]:
    """What a node owes, or why it owes nothing."""
    mine = (entry for entry in plan.jobs if entry.job.node == node.id)
    if owed := [Verdict(node.id, e.state, e.reason, e.job.path or None) for e in mine]:
        return owed
    settled = plan.ledger.closed_by(node.id)
    reasons = [f"nothing is owed; jobs settled: {len(settled)}"]
    if node.selector:
        reasons.append(
            f"it watches {', '.join(node.input_path) or 'the whole vault'} ({node.file_trigger})"
        )
    if node.cron:
        reasons.append(f"its next slot is {config.local(plan.next_slots[node.id]):%Y-%m-%d %H:%M}")
    elif not node.selector:
        upstream = f"new work by {', '.join(node.trigger_wait_for)}"
        reasons.append(f"it runs on {upstream if node.trigger_wait_for else 'request only'}")
    return [Verdict(node.id, "done", "; ".join(reasons))]
