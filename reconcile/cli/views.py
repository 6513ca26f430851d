"""The plan and its runs, as several commands show them."""

import contextlib
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any

from reconcile import idle
from reconcile.cli.terminal import Terminal, harmless
from reconcile.config.types import Config
from reconcile.model.errors import FatalError, Problem
from reconcile.model.jobs import Job
from reconcile.model.ledger import Ledger
from reconcile.model.patterns import inside
from reconcile.model.plan import PlannedJob
from reconcile.model.runs import RunSummary
from reconcile.model.snapshot import Moment
from reconcile.model.text import count, one_line
from reconcile.survey import Survey, Surveyor
from reconcile.vault.files import Vault

MOST_ALIKE = 8


def survey(vault: Vault, also: Iterable[str] = (), ci: bool = False) -> Survey:
    """A look without the lock."""
    surveyor, naps = Surveyor(vault), idle.read_heartbeat(str(vault.cache))[2]
    view = surveyor.take(Moment(time.time(), tuple(naps), ci), also)
    surveyor.scanner.save()
    return view


def missing_inputs(view: Survey) -> list[Problem]:
    """Input folders that are not there, and that no node will make."""
    nodes = view.config.nodes.values()
    made = [folder for node in nodes for folder in (node.output_path, *node.destinations) if folder]
    named = {folder for node in nodes for folder in node.input_path} & {*view.snapshot.missing}
    absent = (folder for folder in sorted(named) if not any(inside(m, folder) for m in made))
    return [
        Problem(f, "this input folder is not there", "Make it, or mend input_path.") for f in absent
    ]


def parse_time(config: Config, option: str, written: str) -> float:
    """A date or time on the command line, in the vault's zone unless it names one."""
    text = written.strip()
    if len(text) <= 5 and ":" in text:
        text = f"{config.local(time.time()):%Y-%m-%d} {text.zfill(5)}"
    try:
        when = datetime.fromisoformat(text)
        if not 1971 <= when.year <= 2999:
            raise ValueError
    except ValueError:
        remedy = "Write 2027-01-05, 2027-01-05T07:30 or 07:30."
        raise FatalError(option, f'"{written}" is no date or time', remedy) from None
    return (when if when.tzinfo else when.replace(tzinfo=config.zone)).timestamp()


def subject_of(job: Job) -> str:
    """What a job is about, in a few words."""
    if job.path:
        return job.path
    return job.slot[:16].replace("T", " ") or one_line(job.question, 40) or "-"


def jobs_json(entries: Sequence[PlannedJob]) -> list[dict[str, Any]]:
    """The `jobs` of the JSON."""
    return [
        {
            "node": entry.job.node,
            "input": entry.job.path or None,
            "slot": entry.job.slot or None,
            "state": entry.state,
            "reason": entry.reason,
            "event": entry.job.event,
            "run": entry.run or None,
        }
        for entry in entries
    ]


def show_jobs(terminal: Terminal, entries: Sequence[PlannedJob]) -> None:
    """A table of jobs, in which many with one reason take one row."""
    alike = defaultdict(list)
    for entry in entries:
        alike[entry.job.node, entry.state, entry.reason].append(subject_of(entry.job))
    rows = [
        (node, subject, state, reason)
        for (node, state, reason), subjects in alike.items()
        for subject in (subjects if len(subjects) <= MOST_ALIKE else [count(len(subjects), "job")])
    ]
    terminal.table(("Node", "Input", "State", "Reason"), rows)


def likely_cost(config: Config, ledger: Ledger, jobs: Iterable[Job]) -> tuple[float | None, str]:
    """What the jobs would cost at the mean of each node's past runs, and that in words."""
    wanted = Counter(
        job.node
        for job in jobs
        if job.node in config.nodes and config.default_executor(config.nodes[job.node]).ai
    )
    if not wanted:
        return 0.0, "No AI run: this costs nothing."
    spent: dict[str, float] = defaultdict(float)
    worked = Counter[str]()
    for run in ledger.runs.values():
        if run.finished and run.finished.cost:
            spent[run.started.node] += run.finished.cost
            worked[run.started.node] += run.started.role == "work"
    known = [name for name in wanted if worked[name]]
    total = sum(wanted[name] * spent[name] / worked[name] for name in known) if known else None
    words = f"{count(wanted.total(), 'AI run')}"
    words += "" if total is None else f", likely ${total:.2f} by past runs"
    unknown = ", ".join(name for name in wanted if name not in known)
    return total, words + f"; no past cost for {unknown}" * bool(unknown) + "."


def run_line(result: RunSummary) -> str:
    """One run, on one line."""
    status = "RESTING" if result.trouble else result.status
    role = "review of" if result.role == "review" else ""
    head = " ".join(filter(None, (result.id, f"{status:<9}", result.node, role, result.input)))
    if changed := result.changed:
        head += f" -> {changed[0]}" + f" and {len(changed) - 1} more" * (len(changed) > 1)
    head += f" (${result.cost_usd:.2f})" if result.cost_usd else ""
    return one_line(f"{head}: {result.message}" if result.message else head, 600)


@contextlib.contextmanager
def progress(terminal: Terminal) -> Iterator[Callable[[RunSummary], None]]:
    """Prints a line for each run as it ends; on a terminal, also what is running."""
    running: dict[str, str] = {}
    spinner: Any = None

    def tell(result: RunSummary) -> None:
        nonlocal spinner
        if result.status in ("IN_PROGRESS", "UNDER_REVIEW"):
            running[result.id] = harmless(f"{result.node} {result.input or ''}".strip())
        else:
            running.pop(result.id, None)
            with contextlib.suppress(OSError):  # a closed pipe must not end the tick
                terminal.say(run_line(result))
        if terminal.is_interactive:
            from rich.console import Console
            from rich.text import Text

            words = Text(f"running: {', '.join(running.values())}" if running else "")
            if spinner is None:
                spinner = stack.enter_context(Console().status(words, spinner="line"))
            spinner.update(words)

    with contextlib.ExitStack() as stack:
        yield tell
