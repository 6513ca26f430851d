"""The table of recent runs."""

from collections.abc import Sequence
from itertools import islice

from reconcile.config.types import Config
from reconcile.manifest.work import Work, work_by_run
from reconcile.model.costs import cost_of
from reconcile.model.jobs import Job
from reconcile.model.ledger import Ledger, Run
from reconcile.model.records import Applying, Held, Outcome, Started
from reconcile.model.text import day_and_time
from reconcile.report.dashboard_parts.links import Links, escaped

MOST_RUNS = 15
MOST_LINKS_IN_A_CELL = 3

_COLUMNS = ["Started", "Node", "Input", "Output", "Outcome", "Cost", "Run"]

# The other outcomes are shown as they are stored.
_OUTCOME_WORDS: dict[Outcome, str] = {
    "hopeless": "failed",
    "trouble": "executor trouble",
    "rejected": "objected",  # a review did. "Rejected" is kept for a person's no.
}


def newest_runs(ledger: Ledger) -> list[Run]:
    """Those that get a row, the newest first."""
    newest_first = (run for run in reversed(ledger.runs.values()) if not run.is_quiet)
    return list(islice(newest_first, MOST_RUNS))


def table(
    config: Config, ledger: Ledger, runs: Sequence[Run], applied: Sequence[Applying], links: Links
) -> str:
    """`applied` has at least the records since the oldest of the runs."""
    if not runs:
        return "None yet."
    works = work_by_run([run.started for run in reversed(runs)], applied)
    rule = "|---" * len(_COLUMNS) + "|"
    lines = [_table_row(_COLUMNS), rule]
    for run in runs:
        lines.append(_table_row(_cells_of(config, ledger, run, works[run.started.run], links)))
    return "\n".join(lines)


def _table_row(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _cells_of(config: Config, ledger: Ledger, run: Run, work: Work, links: Links) -> list[str]:
    started = run.started
    node = f"{started.node} review" if started.role == "review" else started.node
    has_outputs = started.run == work.runs[0] and not work.is_undone(ledger)
    cost = cost_of(run.finished)
    task = (run.finished and run.finished.task) or started.task
    return [
        day_and_time(config.local(started.at)),
        escaped(node),
        _cell_of_files(_inputs(started.job), links),
        _cell_of_files(_outputs(ledger, work), links) if has_outputs else "",
        _outcome(ledger, run, work),
        cost.words() if cost and cost.total else "",
        links.to_task_note(task, work.runs, label=started.run) or f"`{started.run}`",
    ]


# The files, each as its path at the time and its id.


def _inputs(job: Job) -> list[tuple[str, str]]:
    if job.path:
        return [(job.path, job.file_id)]
    return [(each.path, each.file_id) for each in job.inputs]


def _outputs(ledger: Ledger, work: Work) -> list[tuple[str, str]]:
    ids = {write.path: write.file_id for each in work.records for write in each.writes}
    paths = dict.fromkeys(path for each in work.records for path in each.outputs)
    # An output that came out as it was has no write.
    return [(path, ids.get(path) or ledger.file_ids.get(path, "")) for path in paths]


def _cell_of_files(files: list[tuple[str, str]], links: Links) -> str:
    shown = files[:MOST_LINKS_IN_A_CELL]
    cell = ", ".join(links.to_file(path, file_id, in_table=True) for path, file_id in shown)
    if len(files) > len(shown):
        cell += f" and {len(files) - len(shown)} more"
    return cell


# The outcome. Only a run whose result is in the vault has "succeeded".


def _outcome(ledger: Ledger, run: Run, work: Work) -> str:
    is_trial = run.started.job.trial is not None
    if work.is_undone(ledger):
        word = "undone"
    elif run.finished is None:
        word = "running"
    elif run.finished.outcome != "ok":
        word = _OUTCOME_WORDS.get(run.finished.outcome, run.finished.outcome)
    elif is_trial:
        word = "applied" if work.is_applied else "not applied"
    else:
        word = _fate_of_result(ledger, run.started, work)
    return f"trial, {word}" if is_trial else word


def _fate_of_result(ledger: Ledger, started: Started, work: Work) -> str:
    history = ledger.history_of(started.key)
    if started in history and not work.is_superseded:
        return "needs you" if isinstance(history[-1], Held) else "waiting"

    closed = ledger.closed_by(started.node).get(started.subject)
    if closed and closed.run in work.runs:
        if closed.retracted_by:
            return "retracted"
        if closed.outcome == "cancelled":
            return "rejected"
        return "succeeded" if closed.outcome == "done" else "not applied"

    # The ledger knows only how the job ended the last time.
    if work.is_applied:
        return "succeeded"
    return "superseded" if work.is_superseded else "not applied"
