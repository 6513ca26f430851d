"""The commands that change what is owed or may start: backfill, skip, pause and resume."""

from reconcile.commands import targets
from reconcile.commands.mailbox import Command, Reply
from reconcile.lifecycle.journal import Journal
from reconcile.model import boxes
from reconcile.model.errors import Refused
from reconcile.model.records import WHOLE_VAULT, Backlog, Closed, Decided, Paused, Record, Reopened
from reconcile.model.subjects import UPSTREAM
from reconcile.model.text import count
from reconcile.plan import backfill, triggers
from reconcile.survey import Survey

RESUME_WORD = "resume"  # in the token of the dashboard's box


def release(survey: Survey, journal: Journal, command: Command) -> Reply:
    """`backfill`: let held, stale or missed jobs run."""
    jobs = targets.backfill_jobs(survey, command)
    now = journal.now()
    records: list[Record] = []
    for node in dict.fromkeys(job.node for job in jobs):
        versions = {job.subject: job.slot or job.version for job in jobs if job.node == node}
        records.append(Backlog(now, node, "released", versions))
        # A stale file or a superseded slot is closed, and has to be owed again first.
        closed = tuple(
            job.subject
            for job in jobs
            if job.node == node and job.subject in journal.ledger.closed_by(node)
            if backfill.needs_reopening(survey.config, job)
        )
        if closed:
            records.append(Reopened(now, node, closed))
    _record_once(journal, command, records)
    return Reply(True, f"Released {count(len(jobs), 'job')} to the next tick.")


def skip(survey: Survey, journal: Journal, command: Command) -> Reply:
    """Close jobs without running them."""
    jobs = targets.skipped_jobs(survey, command)
    now = journal.now()
    reason = "a person skipped it"
    records: list[Record] = []
    for number, job in enumerate(jobs):
        if job.key in journal.ledger.open_jobs:
            # It takes the way of a cancellation, which also brings its task note up to date.
            decision_id = f"{command.id}-{number}"
            records.append(Decided(now, *job.key, decision_id, "cancel", reason, job=job))
        else:
            closed = Closed(
                now,
                *job.key,
                outcome="skipped",
                version=job.version,
                digest=job.digest,
                reason=reason,
                task=job.task,
                # Or the next run would be told of the work that was skipped.
                upstream_serial=int(job.version) if job.subject == UPSTREAM else 0,
            )
            records.append(triggers.dismissal(survey.config, journal.ledger, job, closed))
    _record_once(journal, command, records)
    message = f"Marked {count(len(jobs), 'job')} as done."
    if command.everything and (running := _running_jobs(survey, command)):
        message += f" Left to finish: {count(running, 'running job')}."
    return Reply(True, message)


def _running_jobs(survey: Survey, command: Command) -> int:
    nodes = survey.config.ids([command.target])
    return sum(each.job.node in nodes and each.state == "running" for each in survey.plan.jobs)


def pause(survey: Survey, journal: Journal, command: Command) -> Reply:
    """Start no more runs, of one node or of all."""
    nodes = _nodes_or_whole_vault(survey, command)
    pauses = [Paused(journal.now(), node, True) for node in nodes]
    # A tick in the box that was offered for an earlier pause must not end this one.
    earlier_box = boxes.unused(journal.ledger.counted_ids, RESUME_WORD)
    _record_once(journal, command, [journal.counted(earlier_box.command_id), *pauses])
    return Reply(True, f"Paused {_in_words(nodes)}. Work stays owed.")


def resume(survey: Survey, journal: Journal, command: Command) -> Reply:
    """End a pause."""
    nodes = _nodes_or_whole_vault(survey, command)
    if command.target and WHOLE_VAULT in journal.ledger.paused:
        raise Refused("The whole vault is paused. `reconcile resume` ends that.")
    _record_once(journal, command, [Paused(journal.now(), node, False) for node in nodes])
    return Reply(True, f"Resumed {_in_words(nodes)}.")


def _nodes_or_whole_vault(survey: Survey, command: Command) -> list[str]:
    if not command.target:
        return [WHOLE_VAULT]
    return [node.id for node in targets.nodes_named(survey.config, command.target)]


def _in_words(nodes: list[str]) -> str:
    return "every node" if nodes == [WHOLE_VAULT] else ", ".join(nodes)


def _record_once(journal: Journal, command: Command, records: list[Record]) -> None:
    """Append the records together with the command's id, so that it is not carried out again."""
    journal.record(*records, journal.counted(command.id))
