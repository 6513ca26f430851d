"""The commands that change what is owed or may start: backfill, skip, pause and resume."""

from typing import Annotated

import typer
from msgspec import structs

from reconcile.cli import exit_codes
from reconcile.cli.arguments import NodeArgument, vault_path
from reconcile.cli.sending import new_command, send
from reconcile.cli.surveys import take_survey
from reconcile.cli.terminal import Terminal
from reconcile.cli.times import parse_since
from reconcile.commands import targets
from reconcile.model.errors import FatalError, Refused
from reconcile.model.jobs import Job
from reconcile.model.records import WHOLE_VAULT
from reconcile.model.text import count
from reconcile.plan.backfill import runs_for
from reconcile.plan.costs import estimate_cost
from reconcile.survey import read_config
from reconcile.tick.client import submit


def backfill(
    terminal: Terminal,
    node: NodeArgument,
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="At most so many.")] = None,
    since: Annotated[str, typer.Option(metavar="TIME", help="Files and slots from then on.")] = "",
    stale: Annotated[
        bool, typer.Option("--stale", help="Those whose prompt or input has changed.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
) -> int:
    """Release a node's held jobs to the next tick."""
    vault = terminal.vault
    command = structs.replace(new_command("backfill", target=node), limit=limit, stale=stale)
    if since:
        earliest = parse_since(read_config(vault), since)
        command = structs.replace(command, since=earliest)

    # A backlog can cost real money, so the price comes before the question.
    survey = take_survey(vault)
    jobs = targets.backfill_jobs(survey, command)
    runs = runs_for(survey.config, survey.snapshot, survey.plan, jobs)
    estimate = estimate_cost(survey.config, survey.plan.ledger, runs)
    work, in_runs = _in_words(jobs, runs)
    offer = f"{node}: {work} to release{in_runs}."
    outlook = {"likely_runs": len(runs), "likely_cost_usd": estimate.dollars}
    if not jobs:
        terminal.say(offer)
        terminal.result(message=offer, released=0, **outlook)
        return exit_codes.OK
    _offer_release(terminal, f"{offer} {estimate.words}", yes=yes)

    reply, _ = submit(vault, command, lambda _: None)
    released = len(jobs) if reply.ok else 0
    message = f"Released {work} to the next tick." if reply.ok and in_runs else reply.message
    terminal.say(message)
    terminal.result(message=message, released=released, **outlook)
    return exit_codes.OK if reply.ok else exit_codes.FAILED


def _in_words(jobs: list[Job], runs: list[Job]) -> tuple[str, str]:
    """The work and, of a batch, its runs. A batch's jobs are files and slots, which make no sum."""
    batched = {item.file_id for run in runs for item in run.inputs}
    if batched or len(runs) != len(jobs):
        return count(len(batched), "file"), f", in {count(len(runs), 'run')}"
    return count(len(jobs), "job"), ""


def skip(
    terminal: Terminal,
    node: NodeArgument,
    paths: Annotated[list[str] | None, typer.Argument(metavar="PATH")] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="All that it owes and is not running.")
    ] = False,
) -> int:
    """Mark a node's held jobs as done, or those that it owes for some files."""
    if everything and paths:
        raise FatalError("--all", "it cannot be combined with a path", "Give one or the other.")
    files = tuple(vault_path(terminal.vault, path) for path in paths or ())
    command = structs.replace(new_command("skip", target=node), paths=files, everything=everything)
    return send(terminal, command)


def pause(terminal: Terminal, node: NodeArgument = WHOLE_VAULT) -> int:
    """Start no more runs, of one node or of all. Work stays owed."""
    return send(terminal, new_command("pause", target=node))


def resume(terminal: Terminal, node: NodeArgument = WHOLE_VAULT) -> int:
    """End a pause."""
    return send(terminal, new_command("resume", target=node))


def _offer_release(terminal: Terminal, offer: str, *, yes: bool) -> None:
    """Say what would be released. Raises Refused unless the answer is yes."""
    terminal.say(offer)
    if yes or terminal.confirm("Release them?"):
        return
    if terminal.json:
        # The offer was not printed, so the error has to carry it.
        raise Refused(f"Nothing was released. {offer} Add --yes to release them.")
    raise Refused("Nothing was released. Add --yes to release them.")
