"""The commands that change something.

Only the holder of the lock changes a vault. So each function here makes a `Command`, and `submit`
has it carried out: by the tick that holds the lock, or by this process if none does.
"""

from typing import Annotated

import typer
from msgspec import structs

from reconcile.cli import exit_codes
from reconcile.cli.arguments import NodeArgument, RunArgument, parse_time, vault_path
from reconcile.cli.costs import estimate_cost
from reconcile.cli.jobs import jobs_json
from reconcile.cli.preview import show_prompts
from reconcile.cli.progress import Progress
from reconcile.cli.surveys import take_survey
from reconcile.cli.terminal import Terminal
from reconcile.cli.tick import exit_code_of
from reconcile.commands import targets
from reconcile.commands.mailbox import Command, CommandName
from reconcile.model.errors import FatalError, Refused
from reconcile.model.jobs import Job
from reconcile.model.plan import PlannedJob
from reconcile.model.records import WHOLE_VAULT
from reconcile.model.runs import new_id
from reconcile.model.text import count
from reconcile.plan.backfill import runs_for
from reconcile.survey import read_config
from reconcile.tick.client import submit
from reconcile.vault.encoding import printable

CommentOption = Annotated[str, typer.Option(metavar="TEXT", help="Goes into the next prompt.")]
PreviewOption = Annotated[
    bool, typer.Option("--dry-run", help="Print the prompt, and start nothing.")
]


def run(
    terminal: Terminal,
    node: NodeArgument,
    assignments: Annotated[list[str] | None, typer.Argument(metavar="K=V")] = None,
    path: Annotated[str, typer.Option("--input", metavar="PATH", help="The file to work on.")] = "",
    question: Annotated[str, typer.Option(metavar="TEXT", help="Goes into the prompt.")] = "",
    var: Annotated[list[str] | None, typer.Option(metavar="K=V", help="Sets a variable.")] = None,
    dry_run: PreviewOption = False,
) -> int:
    """Run a node now, and wait for the result. `K=V` is short for `--var K=V`."""
    variables = _parse_variables(var or []) | _parse_bare_variables(assignments or [])
    command = structs.replace(_command("run", target=node, text=question), vars=variables)
    if path:
        command = structs.replace(command, paths=(vault_path(terminal.vault, path),))
    return _send_or_preview(terminal, command, dry_run=dry_run)


def ask(
    terminal: Terminal,
    text: Annotated[list[str], typer.Argument(metavar="TEXT")],
    dry_run: PreviewOption = False,
) -> int:
    """Give a question to the node whose keywords match it, or else to the router."""
    command = _command("run", target="", text=" ".join(text))
    return _send_or_preview(terminal, command, dry_run=dry_run)


def approve(terminal: Terminal, run: RunArgument, comment: CommentOption = "") -> int:
    """Say yes to a run that waits for you."""
    return _send(terminal, _command("approve", target=run, text=comment))


def revise(terminal: Terminal, run: RunArgument, comment: CommentOption = "") -> int:
    """Send a waiting run back to its agent."""
    return _send(terminal, _command("revise", target=run, text=comment))


def reject(terminal: Terminal, run: RunArgument) -> int:
    """Cancel a run's job. Nothing of it is applied."""
    return _send(terminal, _command("reject", target=run))


def retry(
    terminal: Terminal,
    target: Annotated[str, typer.Argument(metavar="RUN or NODE")] = "",
) -> int:
    """Have failed jobs run again, and end the rests of all executors, or of that node's."""
    return _send(terminal, _command("retry", target=target))


def undo(terminal: Terminal, run: RunArgument) -> int:
    """Take a run's changes back, keeping later edits."""
    return _send(terminal, _command("undo", target=run))


def backfill(
    terminal: Terminal,
    node: NodeArgument,
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="At most so many.")] = None,
    since: Annotated[str, typer.Option(metavar="DATE", help="Files and slots from then on.")] = "",
    stale: Annotated[
        bool, typer.Option("--stale", help="Those done with an older prompt.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
) -> int:
    """Release a node's held jobs to the next tick."""
    vault = terminal.vault
    command = structs.replace(_command("backfill", target=node), limit=limit, stale=stale)
    if since:
        earliest = parse_time(read_config(vault), since, option="--since")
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
    command = structs.replace(_command("skip", target=node), paths=files, everything=everything)
    return _send(terminal, command)


def pause(terminal: Terminal, node: NodeArgument = WHOLE_VAULT) -> int:
    """Start no more runs, of one node or of all. Work stays owed."""
    return _send(terminal, _command("pause", target=node))


def resume(terminal: Terminal, node: NodeArgument = WHOLE_VAULT) -> int:
    """End a pause."""
    return _send(terminal, _command("resume", target=node))


def _command(name: CommandName, *, target: str, text: str = "") -> Command:
    # A command travels as JSON, which cannot hold the stray bytes that an argument may have.
    return Command(id=new_id(), name=name, target=printable(target), text=printable(text))


def _parse_variables(assignments: list[str]) -> dict[str, str]:
    variables = {}
    for assignment in assignments:
        if assignment and "=" not in assignment:
            raise FatalError("--var", f'"{assignment}" has no value', "Write NAME=VALUE.")
        name, _, value = printable(assignment).partition("=")
        variables[name] = value
    return variables


def _parse_bare_variables(words: list[str]) -> dict[str, str]:
    for word in words:
        name, equals, _ = word.partition("=")
        if not (name and equals):
            remedy = "Write NAME=VALUE, in quotes if it has spaces. A file needs --input before it."
            raise FatalError("run", f'"{printable(word)}" sets no variable', remedy)
    return _parse_variables(words)


def _offer_release(terminal: Terminal, offer: str, *, yes: bool) -> None:
    """Say what would be released. Raises Refused unless the answer is yes."""
    terminal.say(offer)
    if yes or terminal.confirm("Release them?"):
        return
    if terminal.json:
        # The offer was not printed, so the error has to carry it.
        raise Refused(f"Nothing was released. {offer} Add --yes to release them.")
    raise Refused("Nothing was released. Add --yes to release them.")


def _send_or_preview(terminal: Terminal, command: Command, *, dry_run: bool) -> int:
    # `--dry-run` may stand before or after the subcommand.
    if dry_run or terminal.dry_run:
        return show_prompts(terminal, command)
    return _send(terminal, command)


def _send(terminal: Terminal, command: Command) -> int:
    """Have the command carried out, and wait for the runs that it asks for. Raises Refused."""
    with Progress(terminal) as progress:
        reply, summary = submit(terminal.vault, command, progress.tell)
    if not reply.ok:
        raise Refused(reply.message)

    if reply.message:
        terminal.say(reply.message)
    for planned in summary.jobs:
        _say_still_owed(terminal, planned)
    terminal.result(message=reply.message, runs=summary.runs, jobs=jobs_json(summary.jobs))

    code = exit_code_of(summary, trouble_fails=True)
    could_not_start = bool(summary.jobs) and not summary.runs
    if code == exit_codes.OK and could_not_start:
        return exit_codes.FAILED
    return code


def _say_still_owed(terminal: Terminal, planned: PlannedJob) -> None:
    terminal.say(f"{planned.job.node} is {planned.state}: {planned.reason}")
    if planned.state != "waiting":
        return
    advice = "The request stays owed, and a later tick runs it."
    if planned.run:
        advice += f" `reconcile reject {planned.run}` cancels it."
    terminal.say(advice)
