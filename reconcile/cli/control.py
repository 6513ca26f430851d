"""The commands that change something. They work while another tick holds the lock."""

import os
from pathlib import Path
from typing import Annotated

import typer
from msgspec import structs

from reconcile.cli import views
from reconcile.cli.registry import command, complete_node
from reconcile.cli.terminal import Terminal
from reconcile.cli.tick import exit_code
from reconcile.commands import handlers
from reconcile.commands.mailbox import Command, Name
from reconcile.model.errors import FatalError, Refused
from reconcile.model.runs import new_id
from reconcile.model.secrets import hide
from reconcile.model.text import count
from reconcile.plan.job_state import JobState
from reconcile.run import prompt
from reconcile.survey import read_config
from reconcile.tasks.write import path_for
from reconcile.tick import briefing
from reconcile.tick.client import submit
from reconcile.vault.encoding import printable
from reconcile.vault.files import Vault

Node = Annotated[str, typer.Argument(metavar="NODE", autocompletion=complete_node)]
AnyNode = Annotated[str, typer.Argument(metavar="NODE", autocompletion=complete_node)]
Run = Annotated[str, typer.Argument(metavar="RUN", help="A run's id, or its first characters.")]
Comment = Annotated[str, typer.Option(metavar="TEXT", help="Goes into the next prompt.")]
Preview = Annotated[bool, typer.Option("--dry-run", help="Print the prompt, and start nothing.")]


def in_vault(vault: Vault, written: str) -> str:
    """A path typed in a shell: from the current folder if it is there, else from the vault."""
    real = os.path.abspath(os.path.expanduser(written))
    real = os.path.join(os.path.realpath(os.path.dirname(real)), os.path.basename(real))
    if os.path.lexists(real) and os.path.commonpath([real, vault.root]) == str(vault.root):
        written = os.path.relpath(real, vault.root)
    return printable(written)


def _send(terminal: Terminal, request: Command) -> int:
    with views.progress(terminal) as tell:
        reply, summary = submit(terminal.vault(), request, tell)
    if not reply.ok:
        raise Refused(reply.message)
    if reply.message:
        terminal.say(reply.message)
    for entry in summary.jobs:
        terminal.say(f"{entry.job.node} is {entry.state}: {entry.reason}")
        if entry.state == "waiting":
            cancel = f" `reconcile reject {entry.run}` cancels it." * bool(entry.run)
            terminal.say(f"The request stays owed, and a later tick runs it.{cancel}")
    terminal.result(message=reply.message, runs=summary.runs, jobs=views.jobs_json(summary.jobs))
    return exit_code(summary, strict=True) or int(bool(summary.jobs and not summary.runs))


def _request(name: Name, target: str, text: str = "") -> Command:
    return Command(id=new_id(), name=name, target=printable(target), text=printable(text))


def _preview(terminal: Terminal, request: Command) -> int:
    view = views.survey(terminal.vault())
    config, now, shown = view.config, view.moment.now, []
    for job in handlers.requested_jobs(view, request):
        job = structs.replace(job, file_id=view.plan.file_ids.get(job.path, ""))
        brief = briefing.assemble(view, view.plan.ledger, job, JobState(), now, set())
        brief.task = path_for(config.settings.tasks_dir, job, config.local(now))
        brief.prints = config.default_executor(brief.node).prints_output
        brief.workspace = Path("(the run's copy of the vault)") if brief.node.workdir else None
        text = hide(prompt.build(brief, not brief.node.command), config.secrets)
        composed = brief.composed
        values = {
            name: {"value": hide(value, config.secrets), "source": composed.sources[name]}
            for name, value in composed.vars.items()
        }
        unset = sorted(composed.unset - values.keys())
        terminal.say(text)
        lines = [f"vars.{name} = {v['value']} (from {v['source']})" for name, v in values.items()]
        lines += [f"vars.{name} has no value, which would hold the job" for name in unset]
        terminal.problems(job.node, lines + [f"routed by {job.routed}"] * bool(job.routed))
        shown.append({"node": job.node, "prompt": text, "vars": values, "unset": unset})
    terminal.result(prompts=shown)
    return 0


@command
def run(
    terminal: Terminal,
    node: Node,
    path: Annotated[str, typer.Option("--input", metavar="PATH", help="The file to work on.")] = "",
    question: Annotated[str, typer.Option(metavar="TEXT", help="Goes into the prompt.")] = "",
    var: Annotated[list[str] | None, typer.Option(metavar="K=V", help="Sets a variable.")] = None,
    dry_run: Preview = False,
) -> int:
    """Run a node now, and wait for the result."""
    if misfit := next((pair for pair in var or () if "=" not in pair), None):
        raise FatalError("--var", f'"{misfit}" has no value', "Write NAME=VALUE.")
    request = structs.replace(
        _request("run", node, question),
        paths=(in_vault(terminal.vault(), path),) if path else (),
        vars=dict(printable(pair).partition("=")[::2] for pair in var or ()),
    )
    return (_preview if dry_run or terminal.dry_run else _send)(terminal, request)


@command
def ask(
    terminal: Terminal,
    text: Annotated[list[str], typer.Argument(metavar="TEXT")],
    dry_run: Preview = False,
) -> int:
    """Give a question to the node whose keywords match it, or else to the router."""
    request = _request("run", "", " ".join(text))
    return (_preview if dry_run or terminal.dry_run else _send)(terminal, request)


@command
def approve(terminal: Terminal, run: Run, comment: Comment = "") -> int:
    """Say yes to a run that waits for you."""
    return _send(terminal, _request("approve", run, comment))


@command
def revise(terminal: Terminal, run: Run, comment: Comment = "") -> int:
    """Send a waiting run back to its agent."""
    return _send(terminal, _request("revise", run, comment))


@command
def reject(terminal: Terminal, run: Run) -> int:
    """Cancel a run's job. Nothing of it is applied."""
    return _send(terminal, _request("reject", run))


@command
def retry(
    terminal: Terminal, target: Annotated[str, typer.Argument(metavar="RUN or NODE")] = ""
) -> int:
    """Have failed jobs run again, and end the executors' rests."""
    return _send(terminal, _request("retry", target))


@command
def undo(terminal: Terminal, run: Run) -> int:
    """Take a run's changes back, keeping later edits."""
    return _send(terminal, _request("undo", run))


@command
def backfill(
    terminal: Terminal,
    node: Node,
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="At most so many.")] = None,
    since: Annotated[str, typer.Option(metavar="DATE", help="Files and slots from then on.")] = "",
    stale: Annotated[
        bool, typer.Option("--stale", help="Those done with an older prompt.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
) -> int:
    """Release a node's held jobs to the next tick."""
    vault = terminal.vault()
    start = views.parse_time(read_config(vault), "--since", since) if since else None
    request = structs.replace(_request("backfill", node), limit=limit, since=start, stale=stale)
    view = views.survey(vault)
    jobs = handlers.backfill_jobs(view, request)
    cost, words = views.likely_cost(view.config, view.plan.ledger, jobs)
    offer = f"{node}: {count(len(jobs), 'job')} to release." + f" {words}" * bool(jobs)
    terminal.say(offer)
    if not jobs:
        terminal.result(message=offer, released=0, likely_cost_usd=cost)
        return 0
    if not yes and not terminal.confirm("Release them?"):
        raise Refused(
            f"Nothing was released. {f'{offer} ' * terminal.json}Add --yes to release them."
        )
    reply, _ = submit(vault, request, lambda _: None)
    terminal.say(reply.message)
    terminal.result(message=reply.message, released=len(jobs) * reply.ok, likely_cost_usd=cost)
    return int(not reply.ok)


@command
def skip(
    terminal: Terminal,
    node: Node,
    paths: Annotated[list[str] | None, typer.Argument(metavar="PATH")] = None,
) -> int:
    """Mark a node's held jobs as done, or those that it owes for some files."""
    named = tuple(in_vault(terminal.vault(), path) for path in paths or ())
    return _send(terminal, structs.replace(_request("skip", node), paths=named))


@command
def pause(terminal: Terminal, node: AnyNode = "") -> int:
    """Start no more runs, of one node or of all. Work stays owed."""
    return _send(terminal, _request("pause", node))


@command
def resume(terminal: Terminal, node: AnyNode = "") -> int:
    """End a pause."""
    return _send(terminal, _request("resume", node))
