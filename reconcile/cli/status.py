"""`reconcile status`."""

from collections import Counter
from typing import Any

from reconcile import idle
from reconcile.cli import views
from reconcile.cli.registry import command
from reconcile.cli.terminal import Terminal
from reconcile.config.types import Node
from reconcile.model.plan import Spend
from reconcile.model.text import count
from reconcile.plan import release
from reconcile.report.graph import trigger_of
from reconcile.survey import Survey, why_not_this_host

SKIPPED_SPAN = 31 * 86400.0
MOST_SKIPPED = 100


def _about(view: Survey, node: Node, owed: Counter[str]) -> dict[str, Any]:
    config, plan, now = view.config, view.plan, view.moment.now
    span = max(plan.ledger.nodes[node.id].slots_since, now - SKIPPED_SPAN), now
    slot = plan.next_slots.get(node.id)
    return {
        "id": node.id,
        "name": node.name,
        "trigger": trigger_of(node),
        "executor": node.executor,
        "paused": bool(plan.ledger.paused & {"", node.id}),
        "done": len(plan.ledger.closed_by(node.id)),
        "owed": dict(owed),
        "stale": len(release.stale(plan, node)),
        "next_slot": config.local(slot).isoformat() if slot else None,
        "skipped_slots": [
            j.slot for j in release.skipped_slots(config, plan, node, span, MOST_SKIPPED)
        ],
        "spend": plan.spend.get(node.id, Spend()),
    }


def _advice(node: dict[str, Any]) -> list[str]:
    name, lines = node["id"], []
    if node["stale"]:
        stale = count(node["stale"], "note")
        lines.append(
            f"{name}: {stale} done with an older prompt; "
            f"`reconcile backfill {name} --stale` reruns them."
        )
    if skipped := node["skipped_slots"]:
        shown = ", ".join(slot[:16].replace("T", " ") for slot in skipped[-3:])
        remedy = f"`reconcile backfill {name} --since {skipped[0][:10]}` runs them"
        lines.append(
            f"{name}: {count(len(skipped), 'slot')} skipped, the latest {shown}; {remedy}."
        )
    return lines


def _spending(view: Survey) -> str:
    spend, settings = view.plan.spend[""], view.config.settings
    cap = "" if settings.max_cost_per_day is None else f" of ${settings.max_cost_per_day:.2f}"
    by_hand = f" and {spend.by_hand} by hand" * bool(spend.by_hand)
    runs = f"{spend.runs} of {settings.max_runs_per_day} AI runs{by_hand}"
    return f"Today: {runs}, ${spend.cost:.2f}{cap}, {spend.tokens:,} tokens."


@command
def status(terminal: Terminal) -> int:
    """The nodes, what is owed and why, the next slots, and today's spending."""
    vault = terminal.vault()
    view = views.survey(vault)
    config, plan, now = view.config, view.plan, view.moment.now
    owed: dict[str, Counter[str]] = {name: Counter() for name in config.nodes}
    for entry in plan.jobs:
        owed.get(entry.job.node, Counter())[entry.state] += 1
    nodes = [_about(view, node, owed[node.id]) for node in config.nodes.values()]
    rows = [
        (
            node["id"] + " (paused)" * node["paused"],
            node["trigger"],
            node["executor"],
            str(node["done"]),
            ", ".join(f"{number} {state}" for state, number in node["owed"].items()) or "-",
            config.clock(plan.next_slots[node["id"]], now) if node["next_slot"] else "-",
        )
        for node in nodes
    ]
    terminal.table(("Node", "Trigger", "Executor", "Done", "Owed", "Next slot"), rows)
    if plan.jobs:
        terminal.say()
        views.show_jobs(terminal, plan.jobs)
    last = idle.read_heartbeat(str(vault.cache))[0]
    lines = [f"{name} is set aside: {why}." for name, why in config.set_aside.items()]
    lines += [line for node in nodes for line in _advice(node)]
    lines += [
        f"{name} rests until {config.clock(r.until, now)}: {r.reason}"
        for name, r in plan.backoffs.items()
    ]
    lines += (
        [f"Ticks here do nothing: {why}."] if (why := why_not_this_host(config, ci=False)) else []
    )
    lines += [
        _spending(view),
        f"Last tick: {config.clock(last, now) if last else 'none on this machine'}.",
    ]
    terminal.say("\n".join(["", *lines]))
    terminal.problems("warning", view.warnings)
    terminal.problems("error", config.errors)
    terminal.result(
        nodes=nodes,
        set_aside=config.set_aside,
        jobs=views.jobs_json(plan.jobs),
        resting={
            name: {"until": config.local(r.until).isoformat(), "reason": r.reason}
            for name, r in plan.backoffs.items()
        },
        spend=plan.spend[""],
        last_tick=config.local(last).isoformat(timespec="seconds") if last else None,
        warnings=view.warnings,
        errors=config.errors,
    )
    return 0
