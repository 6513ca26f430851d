"""What goes into a run, and what comes out. Both are plain data, and can be stored or sent."""

from typing import Any

from msgspec import Struct, structs

from reconcile.changes.workspaces.base import Baseline, Blobs
from reconcile.config import parameters, source_orders
from reconcile.config.types import Executor, Node
from reconcile.model.changes import ChangeSet
from reconcile.model.placeholders import fill_with
from reconcile.model.records import Outcome, Role
from reconcile.run.context import RunContext
from reconcile.run.executors.base import Report
from reconcile.run.replies import ReplyTerms
from reconcile.run.sandbox.confinement import Confinement


class Conclusion(Struct, frozen=True):
    """How a run ended, and the words for it."""

    outcome: Outcome
    message: str


class Terms(Struct, frozen=True, kw_only=True):
    """What a run's end is judged by. It is fixed at the start, whatever the config says later."""

    role: Role
    prints_output: bool  # what it prints is the output note
    timeout_minutes: float
    stall_minutes: float
    only_replies: bool = False  # as in `Executor`
    trouble_exit_codes: tuple[int, ...] = ()
    is_strict: bool = False  # of its sandbox


class Brief(Struct, frozen=True):
    """What a run is told, and what that has promised of its reply."""

    prompt: str
    reply: ReplyTerms = ReplyTerms()


class RunSpec(Struct, frozen=True, kw_only=True):
    """All that is needed to make one run. Paths are vault paths, unless they are called folders."""

    run: str
    terms: Terms
    executor: Executor

    # What it is told.
    prompt: str
    variables: dict[str, str]  # for its environment
    context_file: dict[str, Any]  # the content of $RECONCILE_CONTEXT
    params: dict[str, Any]
    answer_schema: dict[str, Any] | None
    state: bytes | None  # the content of $RECONCILE_STATE; None if there is no such file yet

    # Where it works.
    workspace: Baseline
    working_folder: str  # the workspace, or the job's git worktree
    more_folders: tuple[str, ...]  # with a worktree: the workspace, and the repository's git folder
    input: str
    output: str  # where what it prints is saved, if it prints its output
    reply: ReplyTerms
    status_path: str  # read back after the run, for what the agent has to report

    # What it may do.
    allow: frozenset[str]
    scripts: tuple[str, ...]
    mcp: dict[str, dict[str, Any]]
    keeps_transcript: bool
    confinement: Confinement

    secrets: tuple[str, ...]  # to be kept out of its transcript


class RunResult(Struct, frozen=True, kw_only=True):
    """What a run has left. Whether that is a success for its job is for `outcome.py` to say."""

    failure: Conclusion | None = None  # set if the process itself did not succeed
    report: Report = Report()
    changes: ChangeSet = ChangeSet()
    blobs: Blobs = {}
    status_path: str = ""  # as in the spec
    status_data: bytes = b""  # what that file holds now
    printed_output: bool = False  # its message is in a note now
    state: bytes | None = None  # as in the spec, afterwards


def terms_for(node: Node, role: Role, executor: Executor) -> Terms:
    """The terms of a run of the node."""
    return Terms(
        role=role,
        prints_output=executor.prints_output and role == "work",
        timeout_minutes=node.timeout_minutes,
        stall_minutes=node.stall_minutes,
        only_replies=executor.only_replies,
        trouble_exit_codes=executor.trouble_exit_codes,
        is_strict=node.sandbox == "strict",
    )


def make_spec(
    context: RunContext,
    *,
    run: str,
    role: Role,
    executor: Executor,
    brief: Brief,
    state: bytes | None,
    workspace: Baseline,
    working_folder: str,
    more_folders: tuple[str, ...],
    confinement: Confinement,
) -> RunSpec:
    """The spec of a run in this context."""
    node = context.node
    # Only variables go into a command. They are the user's, while a note's text could be anyone's.
    command = tuple(fill_with(word, context.variable_values().get) for word in executor.command)
    is_review = role == "review"
    order = {} if is_review else source_orders.variables_for(context.config, node)
    return RunSpec(
        run=run,
        terms=terms_for(node, role, executor),
        executor=structs.replace(executor, command=command),
        prompt=brief.prompt,
        variables=_variables(context, role) | order,
        context_file=_context_file(context),
        params=parameters.for_review(node, executor) if is_review else context.params,
        answer_schema=None if is_review else context.answer_schema,
        state=state,
        workspace=workspace,
        working_folder=working_folder,
        more_folders=more_folders,
        input=context.job.path,
        output=context.output,
        reply=brief.reply,
        status_path=context.task,
        allow=frozenset(node.allow),
        scripts=tuple(script for skill in node.loaded_skills for script in skill.scripts),
        mcp=node.mcp,
        keeps_transcript=node.keep_transcript,
        confinement=confinement,
        secrets=context.config.secrets,
    )


def _variables(context: RunContext, role: Role) -> dict[str, str]:
    return {
        "RECONCILE_NODE": context.node.id,
        "RECONCILE_ROLE": role,
        "RECONCILE_EVENT": context.job.event,
        "RECONCILE_INPUT": context.job.path,
        "RECONCILE_OUTPUT_DIR": context.output_folder,
        "RECONCILE_OUTPUT": context.output,
        "RECONCILE_TASK": context.task,
        "RECONCILE_DATE": context.date,
        "RECONCILE_WORKSPACE": str(context.workspace_root),
    }


def _context_file(context: RunContext) -> dict[str, Any]:
    job = context.job
    inputs = [item.path for item in job.inputs]
    if not inputs and job.path:
        inputs = [job.path]
    inputs += [path for path in context.taken_along if path != job.path]
    return {
        "inputs": inputs,
        "marker": job.marker or None,
        "question": job.question or None,
        "upstream": context.upstream,
        "params": context.params,
        "answer_schema": context.answer_schema,
        "vars": context.composed.vars,
        "given_vars": job.vars or {},
        "now": context.time.isoformat(timespec="milliseconds"),
        "changed_by": context.changed_by,
        "refresh": context.refresh,
        "feedback": context.feedback,
        "not_downloaded": context.not_downloaded,
    }
