"""What the ledger and the plan add to a run's context."""

import contextlib
from collections.abc import Collection
from pathlib import Path

from msgspec import Struct, structs

from reconcile.changes.shared_note import is_shared
from reconcile.changes.workspaces.base import Contents
from reconcile.changes.workspaces.selection import Selection
from reconcile.changes.worktree import GitError
from reconcile.config.builtins import BUILTINS
from reconcile.config.replies import use_of_reply
from reconcile.config.types import DISABLED, Executor, Node
from reconcile.lifecycle import input_history, refreshing
from reconcile.lifecycle.answers import schema_for
from reconcile.lifecycle.former_outputs import under_former_ids
from reconcile.lifecycle.included_notes import included_notes
from reconcile.lifecycle.output_folder import checked_folder, folders_of_other_days
from reconcile.lifecycle.whole_texts import whole_texts
from reconcile.lifecycle.workdir import worktree_of
from reconcile.model import subjects
from reconcile.model.gates import Gate
from reconcile.model.jobs import Job
from reconcile.model.ledger import Ledger
from reconcile.model.own_placeholders import RunFacts
from reconcile.model.patterns import inside
from reconcile.model.text import as_text, caseless
from reconcile.model.tracking import FormerPlaces
from reconcile.plan.job_state import JobState
from reconcile.plan.triggers.new_files import taken_along
from reconcile.plan.triggers.upstream import new_work
from reconcile.run.context import RunContext, Upstream, read_context
from reconcile.survey import Survey
from reconcile.vault.letter_case import spellings_in
from reconcile.vault.names import alternatives, former_alternatives, may_be_respelled


class Arrangements(Struct, frozen=True, kw_only=True):
    """What has been chosen for one run, of all that its context mentions."""

    now: float
    task: str
    work_executor: Executor  # who does the job's work, even if this run is its review
    executor: Executor  # who makes this run
    workspace_root: Path
    attachments_left_out: int
    outputs_in_use: Collection[str]  # by other runs
    not_downloaded: list[str] = []


def workspace_contents(survey: Survey, node: Node, job: Job) -> Contents:
    """What the job's run is to find in its workspace."""
    config = survey.config
    inputs = [item.path for item in job.inputs]
    if job.path:
        inputs.insert(0, job.path)
    return Contents(
        inventory=survey.inventory,
        selection=Selection(config, node),
        inputs=inputs,
        # Beside an agent's run the walk is nothing. Beside a script's it could be most of the time.
        lists_evicted=config.default_executor(node).ai,
    )


def context_for_run(
    survey: Survey, ledger: Ledger, job: Job, state: JobState, arrangements: Arrangements
) -> RunContext:
    """The context of a job's next run. A dry run and a real one both get theirs here.

    Raises NoPlaceForOutput and UnfitInput.
    """
    node = survey.config.nodes[job.node]
    context = read_context(survey.config, survey.reader, node, job, arrangements.now)
    context.task = arrangements.task
    context.prints_output = arrangements.work_executor.prints_output
    context.reply_use = use_of_reply(node, arrangements.work_executor)
    context.workspace_root = arrangements.workspace_root
    context.attachments_left_out = arrangements.attachments_left_out
    context.not_downloaded = arrangements.not_downloaded

    work = state.last_work
    if state.staged_run and work and work.job.output_folder:
        # A review or a revision goes on with the same file, even if the day has changed since.
        context.output_folder = work.job.output_folder
        context.output = work.job.output
    else:
        _choose_output(survey, ledger, context, arrangements.outputs_in_use)
    context.upstream = {
        name: _upstream(survey, ledger, node, name, arrangements.now)
        for name in node.trigger_wait_for
    }
    context.known_markers = ledger.markers_of(job.file_id)
    context.feedback = state.feedback
    context.continues = bool(state.staged_run)
    context.error = _error_of_last_attempt(ledger, state)
    context.executor = arrangements.work_executor.name
    context.included_notes = included_notes(survey, ledger, context)
    context.answer_schema = schema_for(survey, node)
    context.changed_by = input_history.editors_of(survey.config, ledger, job)
    context.refresh = refreshing.refresh_of(survey, ledger, context)
    context.work_stands = refreshing.work_stands(ledger, context)
    context.taken_along = sorted(seen.path for seen in taken_along(ledger, node, arrangements.now))
    context.whole_texts = whole_texts(survey.vault, context, arrangements.executor)
    if node.placeholders:
        context.run_facts = _run_facts(survey, ledger, context, arrangements.work_executor)
    return context


def _run_facts(survey: Survey, ledger: Ledger, context: RunContext, executor: Executor) -> RunFacts:
    builtin = BUILTINS.get(executor.kind)
    facts = RunFacts(
        cli=builtin.binary if builtin else executor.name,
        model=as_text(context.params.get("model")),
        workspace=str(context.workspace_root),
        vault_name=survey.vault.root.name,
    )
    if worktree := worktree_of(context, survey.reader, ledger):
        facts.repository = str(worktree.repository)
        with contextlib.suppress(GitError):  # the run fails for that when it needs its worktree
            facts.branch = worktree.branch
    return facts


def _choose_output(
    survey: Survey, ledger: Ledger, context: RunContext, in_use: Collection[str]
) -> None:
    """Set the context's output folder and output. Raises NoPlaceForOutput."""
    vault = survey.vault
    context.output_folder = checked_folder(vault, context)
    if not context.node.names_its_output:
        return
    if is_shared(context.node, context.default_output()):
        context.output = spellings_in(vault).of(context.default_output())
        return
    # An input that is edited in June has its output replaced in May's folder, and gets no second.
    earlier_folders = folders_of_other_days(vault, ledger, context)
    if earlier := refreshing.earlier_output(survey, ledger, context):
        its_folders = (folder for folder in earlier_folders if inside(earlier, folder))
        context.output_folder = next(its_folders, context.output_folder)
        context.output = earlier
        return
    for folder in earlier_folders:
        in_that_folder = structs.replace(context, output_folder=folder)
        earlier = _free_output_name(survey, ledger, in_that_folder, in_use)
        if vault.exists(earlier):
            context.output_folder = folder
            context.output = earlier
            return
    context.output = _free_output_name(survey, ledger, context, in_use)


def _free_output_name(
    survey: Survey, ledger: Ledger, context: RunContext, in_use: Collection[str]
) -> str:
    """A name under which nothing stands, or only this job's own output as a run left it."""
    vault = survey.vault
    in_use = {caseless(path) for path in in_use}

    def is_free(path: str) -> bool:
        if caseless(path) in in_use:
            return False
        if not vault.exists(path):
            return True
        provenance = ledger.provenance.get(path)
        if provenance is None:
            return False
        if provenance.owner == context.job.output_owner:
            vault.require(path)  # or the job would get a second output beside its evicted first
        digest = vault.digest(path, survey.config.ignored_properties)
        return bool(digest) and provenance.is_own(context.job.output_owner, digest)

    default = context.default_output()
    earlier = _renamed_outputs(ledger, context, default) + _former_outputs(ledger, context, default)
    earlier += under_former_ids(ledger, context)
    kept_name = next((path for path in earlier if vault.exists(path) and is_free(path)), None)
    names = map(spellings_in(vault).of, alternatives(default))
    return kept_name or next(filter(is_free, names))


def _renamed_outputs(ledger: Ledger, context: RunContext, default: str) -> list[str]:
    """Where the job's earlier output is, if a person has given it another name in its folder.

    Only for an input's output. Who renames last week's report means to keep it.
    """
    job = context.job
    if not job.file_id or default in ledger.file_ids:
        return []
    closed = ledger.closed_by(job.node).get(subjects.of_file(job.file_id))
    if closed is None or not closed.outputs:
        return []
    folder = "" if context.output_folder == "." else context.output_folder
    return [
        seen.path
        for seen in ledger.departed.values()
        if seen.has_left(default) and inside(seen.path, folder)
    ]


def _former_outputs(ledger: Ledger, context: RunContext, default: str) -> list[str]:
    """The job's outputs that got this name, as it was spelled before names were portable."""
    may_have_lost_a_dot = context.title.endswith(".") or context.node.label.endswith(".")
    if not may_have_lost_a_dot and not may_be_respelled(default):
        return []  # as for most names, which spares a walk through all that runs have written
    owner = context.job.output_owner
    own = [path for path, provenance in ledger.provenance.items() if provenance.owner == owner]
    return list(former_alternatives(default, own))


def _upstream(survey: Survey, ledger: Ledger, node: Node, name: str, now: float) -> Upstream:
    places = FormerPlaces(ledger, now)
    outputs = [
        places.present_path(path, since=closed.at)
        for closed in new_work(ledger, node, name)
        for path in closed.outputs
    ]
    missing = []
    for planned in survey.plan.jobs:
        # Its held backlog is old, and nobody expects it in today's roundup.
        if planned.job.node == name and planned.gate is not Gate.BACKLOG:
            about = planned.job.path or planned.job.slot or "a job"
            missing.append(f"{about} is {planned.state}: {planned.reason}")
    # Nor does anybody expect work from a node that they have turned off.
    if survey.config.set_aside.get(name, DISABLED) != DISABLED:
        missing.append(f"{name} did not run: {survey.config.set_aside[name]}")
    return Upstream(outputs=list(dict.fromkeys(outputs)), missing=missing)


def _error_of_last_attempt(ledger: Ledger, state: JobState) -> str:
    if state.last_run is None or state.last_run.role != "work":
        return ""
    run = ledger.runs.get(state.last_run.run)
    if run and run.finished and run.finished.outcome in ("failed", "hopeless"):
        return run.finished.message
    return ""
