"""`reconcile status`: where the vault stands. It takes no lock."""

from collections import Counter, defaultdict

from msgspec import Struct

from reconcile.cli import exit_codes, sandboxes
from reconcile.cli.jobs import describe_slot, jobs_json, show_jobs
from reconcile.cli.silent_host import silent_host
from reconcile.cli.surveys import last_tick, missing_input_folders, take_survey
from reconcile.cli.terminal import Terminal
from reconcile.config.types import Node
from reconcile.model.costs import Cost
from reconcile.model.plan import Spend
from reconcile.model.records import WHOLE_VAULT
from reconcile.model.text import count
from reconcile.plan import backfill, stale, triggers
from reconcile.survey import Survey, why_not_this_host

# How far back skipped slots are looked for, how many are counted, and how many are named.
SKIPPED_SLOTS_SECONDS = 31 * 86400.0
MOST_SKIPPED_SLOTS = 100
SKIPPED_SLOTS_NAMED = 3


class NodeStatus(Struct, kw_only=True):
    """Where one node stands. The field names are those of the JSON."""

    id: str
    name: str
    trigger: str
    executor: str
    sandbox: str  # with that executor
    paused: bool
    done: int  # its closed jobs
    owed: dict[str, int]  # how many of its jobs are in each state
    stale: int  # the notes of either of the next two kinds
    stale_prompts: int  # those that it processed with an older prompt
    stale_inputs: int  # those that have changed since it processed them
    next_slot: str | None
    skipped_slots: list[str]  # the oldest first
    spend: Spend


def status(terminal: Terminal) -> int:
    """The nodes, what is owed and why, the next slots, and today's spending."""
    survey = take_survey(terminal.vault)
    config = survey.config
    plan = survey.plan
    confined = sandboxes.of_all_nodes(survey)
    nodes = _node_statuses(survey, confined)
    ticked_at = last_tick(terminal.vault)
    warnings = [*survey.warnings, *missing_input_folders(survey), *silent_host(survey)]

    headings = ("Node", "Trigger", "Executor", "Sandbox", "Done", "Owed", "Next slot")
    terminal.table(headings, [_row(survey, node, confined) for node in nodes])
    if plan.jobs:
        terminal.say()
        show_jobs(terminal, plan.jobs)
    terminal.say()
    for line in (*_notices(survey, nodes), *sandboxes.limits(confined)):
        terminal.say(line)
    terminal.say(_describe_spending(survey))
    terminal.say(_describe_last_tick(survey, ticked_at))
    terminal.remarks("warning", warnings)
    terminal.remarks("error", config.errors)

    resting = {
        executor: {"until": config.local(backoff.until).isoformat(), "reason": backoff.reason}
        for executor, backoff in plan.backoffs.items()
    }
    terminal.result(
        nodes=nodes,
        sandboxes=confined,
        set_aside=config.set_aside,
        jobs=jobs_json(plan.jobs),
        resting=resting,
        spend=plan.spend[WHOLE_VAULT],
        last_tick=config.local(ticked_at).isoformat(timespec="seconds") if ticked_at else None,
        warnings=warnings,
        errors=config.errors,
    )
    return exit_codes.OK


def _node_statuses(survey: Survey, confined: list[sandboxes.Confined]) -> list[NodeStatus]:
    owed: dict[str, Counter[str]] = defaultdict(Counter)
    for planned in survey.plan.jobs:
        owed[planned.job.node][planned.state] += 1
    levels: dict[str, str] = {}
    for each in confined:
        levels.setdefault(each.node, each.sandbox)
    nodes = survey.config.nodes.values()
    return [_node_status(survey, node, owed[node.id], levels[node.id]) for node in nodes]


def _node_status(survey: Survey, node: Node, owed: Counter[str], sandbox: str) -> NodeStatus:
    plan = survey.plan
    next_slot = plan.next_slots.get(node.id)
    out_of_date = stale.of_node(survey.snapshot, plan, node)
    return NodeStatus(
        id=node.id,
        name=node.name,
        trigger=triggers.describe(node),
        executor=node.executor,
        sandbox=sandbox,
        paused=plan.ledger.is_paused(node.id),
        done=sum(not closed.trial for closed in plan.ledger.closed_by(node.id).values()),
        owed=dict(owed),
        stale=len(out_of_date.jobs),
        stale_prompts=len(out_of_date.older_prompt),
        stale_inputs=len(out_of_date.changed_input),
        next_slot=survey.config.local(next_slot).isoformat() if next_slot else None,
        skipped_slots=_skipped_slots(survey, node),
        spend=plan.spend.get(node.id, Spend()),
    )


def _skipped_slots(survey: Survey, node: Node) -> list[str]:
    now = survey.moment.now
    # A slot from before the node had its schedule was never owed, so it was not skipped.
    scheduled_since = survey.plan.ledger.nodes[node.id].slots_since
    start = max(scheduled_since, now - SKIPPED_SLOTS_SECONDS)
    jobs = backfill.skipped_slots(
        survey.config, survey.plan, node, start=start, end=now, most=MOST_SKIPPED_SLOTS
    )
    return [job.slot for job in jobs]


def _row(survey: Survey, node: NodeStatus, confined: list[sandboxes.Confined]) -> tuple[str, ...]:
    label = f"{node.id} (paused)" if node.paused else node.id
    owed = ", ".join(f"{number} {state}" for state, number in node.owed.items())
    next_slot = "-"
    if node.next_slot:
        next_slot = survey.config.short_time(survey.plan.next_slots[node.id], survey.moment.now)
    sandbox = sandboxes.in_short([each for each in confined if each.node == node.id])
    return label, node.trigger, node.executor, sandbox, str(node.done), owed or "-", next_slot


def _notices(survey: Survey, nodes: list[NodeStatus]) -> list[str]:
    """What the tables do not show, and a person may want to act on."""
    config = survey.config
    lines = [f"{node_id} is set aside: {reason}." for node_id, reason in config.set_aside.items()]
    for node in nodes:
        if node.stale:
            lines.append(_describe_stale(survey, node))
        if node.skipped_slots:
            lines.append(_describe_skipped(node))
    for executor, backoff in survey.plan.backoffs.items():
        until = config.short_time(backoff.until, survey.moment.now)
        lines.append(f"{executor} rests until {until}: {backoff.reason}")
    if reason := why_not_this_host(config, ci=False):
        lines.append(f"Ticks here do nothing: {reason}.")
    return lines


def _describe_stale(survey: Survey, node: NodeStatus) -> str:
    jobs = stale.of_node(survey.snapshot, survey.plan, survey.config.nodes[node.id]).jobs
    owed = {planned.job.key for planned in survey.plan.jobs}
    is_one = node.stale == 1
    if all(job.key in owed for job in jobs):
        jobs_are = "the job for it is" if is_one else "the jobs for them are"
        remedy = f"{jobs_are} owed already"
    else:
        remedy = f"`reconcile backfill {node.id} --stale` reruns {'it' if is_one else 'them'}"
    kinds = []
    if node.stale_inputs:
        kinds.append(f"{count(node.stale_inputs, 'input')} changed since the run")
    if node.stale_prompts:
        kinds.append(f"{count(node.stale_prompts, 'note')} done with an older prompt")
    return f"{node.id}: {node.stale} stale ({', '.join(kinds)}); {remedy}."


def _describe_skipped(node: NodeStatus) -> str:
    slots = node.skipped_slots
    latest = ", ".join(map(describe_slot, slots[-SKIPPED_SLOTS_NAMED:]))
    first_day, _, _ = slots[0].partition("T")
    remedy = f"`reconcile backfill {node.id} --since {first_day}` runs them"
    return f"{node.id}: {count(len(slots), 'slot')} skipped, the latest {latest}; {remedy}."


def _describe_spending(survey: Survey) -> str:
    spend = survey.plan.spend[WHOLE_VAULT]
    settings = survey.config.settings
    runs = f"{spend.runs} of {settings.max_runs_per_day} AI runs"
    if spend.by_hand:
        runs += f" and {spend.by_hand} by hand"
    cost = f"${spend.cost:.2f}"
    if settings.max_cost_per_day is not None:
        cost += f" of ${settings.max_cost_per_day:.2f}"
    if marks := Cost(total=spend.cost, estimated=spend.estimated, notional=spend.notional).marks:
        cost += f" ({marks})"
    return f"Today: {runs}, {cost}, {spend.tokens:,} tokens."


def _describe_last_tick(survey: Survey, ticked_at: float) -> str:
    if not ticked_at:
        return "Last tick: none on this machine."
    return f"Last tick: {survey.config.short_time(ticked_at, survey.moment.now)}."
