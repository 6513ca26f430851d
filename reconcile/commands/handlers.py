"""Hands each command to its handler."""

import logging

from reconcile.commands import answers, queue, requests, undo
from reconcile.commands.mailbox import Command, Reply
from reconcile.lifecycle.active_runs import ActiveRuns
from reconcile.lifecycle.journal import Journal
from reconcile.model.errors import Refused
from reconcile.plan.job_state import state_of
from reconcile.survey import Survey

logger = logging.getLogger(__name__)


def carry_out(survey: Survey, journal: Journal, runs: ActiveRuns, command: Command) -> Reply:
    """Do what the command says, once. Each handler records the command's id with its effect."""
    logger.debug("carrying out the command %s, id %s", command.name, command.id)
    if command.id in journal.ledger.counted_ids:
        # A tick has carried it out, and died before it could reply.
        states = [state_of(survey.config, journal.ledger, key) for key in journal.ledger.open_jobs]
        jobs = [state.job.key for state in states if state.job and state.job.is_of(command.id)]
        return Reply(True, "Done.", tuple(jobs))
    try:
        return _handle(survey, journal, runs, command)
    except Refused as refusal:
        return Reply(False, str(refusal))


def _handle(survey: Survey, journal: Journal, runs: ActiveRuns, command: Command) -> Reply:
    match command.name:
        case "approve" | "reject" as action if command.everything:
            return answers.decide_all(survey, journal, runs, command, action)
        case "approve" | "revise" | "reject" as action:
            return answers.decide(survey, journal, runs, command, action)
        case "retry":
            return answers.retry(survey, journal, command)
        case "undo":
            return undo.undo(survey, journal, runs, command)
        case "retract":
            from reconcile.commands import retract  # every tick would else load the lineage

            return retract.retract(survey, journal, runs, command)
        case "run":
            return requests.run(survey, journal, command)
        case "try":
            return requests.try_out(survey, journal, command)
        case "backfill":
            return queue.release(survey, journal, command)
        case "skip":
            return queue.skip(survey, journal, command)
        case "pause":
            return queue.pause(survey, journal, command)
        case "resume":
            return queue.resume(survey, journal, command)
