"""`show`, the command that tells of one past run. It takes no lock."""

from typing import Any

from reconcile.changes.store import APPLIED, PROPOSED, ChangesLost, ChangeStore
from reconcile.cli import exit_codes
from reconcile.cli.arguments import RunArgument
from reconcile.cli.resuming import how_to_resume
from reconcile.cli.run_facts import facts_of
from reconcile.cli.terminal import Terminal
from reconcile.cli.trial_results import LONGEST_DIFF, result_of
from reconcile.cli.trial_view import notes_of_rehearsal
from reconcile.manifest.file import Manifest
from reconcile.manifest.history import PastRun, find_run, past_runs
from reconcile.manifest.trial_runs import runs_of_trial
from reconcile.model import costs
from reconcile.model.changes import ChangeSet
from reconcile.model.records import Started
from reconcile.model.secrets import hide
from reconcile.run import transcript
from reconcile.survey import read_config
from reconcile.vault.files import Vault


def show(terminal: Terminal, run: RunArgument) -> int:
    """One run's prompt, output, verdict and diff."""
    vault = terminal.vault
    config = read_config(vault)
    manifest = Manifest(vault.state)
    past = find_run(manifest, run)
    started = past.started
    facts = facts_of(config, past)
    resume = how_to_resume(config, past)

    prompt, output = transcript.read(_read_log(vault, started))
    # What a review has to say is stored as its message.
    verdict = facts["message"] if started.role == "review" else None
    store = ChangeStore(vault.state)
    changes = _stored_changes(store, started)
    diff = hide(store.diff(started.run, changes, limit=LONGEST_DIFF), config.secrets)
    notes = []
    if past.is_trial and not past.applied:
        trial = result_of(store, runs_of_trial(past_runs(manifest), past), config.secrets)
        notes = notes_of_rehearsal(trial)
        diff = trial.diff or diff  # that has the finishing edits too
    texts = {"prompt": prompt, "output": output, "verdict": verdict, "diff": diff}

    for name, value in _for_people(facts, past).items():
        is_shown_below = name == "message" and verdict
        if value and not is_shown_below:
            _say_fact(terminal, name, value)
    if resume:
        _say_fact(terminal, "resume", resume["command"])
        _say_fact(terminal, "folder", f"{resume['folder']} on {resume['host']}")
    for path in changes.dropped:
        _say_fact(terminal, "dropped", path)
    for note in notes:
        _say_fact(terminal, "note", note)
    for name, text in texts.items():
        if text and text.strip():
            terminal.say(f"\n--- {name} ---\n{text.strip()}")
    terminal.result(**facts, **texts, dropped=changes.dropped, resume=resume, notes=notes)
    return exit_codes.OK


def _for_people(facts: dict[str, Any], past: PastRun) -> dict[str, Any]:
    """The facts, with words beside the cost in place of its parts."""
    cost = costs.cost_of(past.finished)
    if cost is None or not cost.marks:
        return facts
    marked = f"{facts['cost_usd']} {cost.marks}"
    return facts | {"cost_usd": marked, "estimated_usd": None, "notional_usd": None}


def _say_fact(terminal: Terminal, name: str, value: object) -> None:
    if isinstance(value, tuple | list):
        value = ", ".join(value)
    label = f"{name}:"
    terminal.say(f"{label:<10}{value}")


def _read_log(vault: Vault, started: Started) -> bytes:
    """The run's log. It is empty if no process was started, or if the log has been pruned."""
    if not started.log:
        return b""
    return vault.read(started.log) or b""


def _stored_changes(store: ChangeStore, started: Started) -> ChangeSet:
    try:
        # A retraction has had no workspace.
        return store.load(started.run, APPLIED if started.job.retraction else PROPOSED)
    except ChangesLost:
        # The run changed nothing, or is older than `keep_days`.
        return ChangeSet()
