"""What each node's runs add up to: the content of metrics.json."""

import json
from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from reconcile.config.types import Config
from reconcile.model import costs
from reconcile.model.records import Finished, Started


class Totals(Struct):
    """Of one node's runs."""

    runs: int = 0
    outcomes: dict[str, int] = {}
    seconds: float = 0.0
    longest: float = 0.0
    # None until a run reports one: not every executor does, and unknown is not free.
    tokens: int | None = None
    cost: costs.Cost | None = None


class Tally(Struct):
    """The runs that have been counted so far."""

    since: float | None = None  # the first start
    until: float | None = None  # the last end
    nodes: dict[str, Totals] = {}

    def add(self, runs: Iterable[tuple[Started, Finished | None]]) -> None:
        """Count those that have ended, but for polls that found nothing."""
        for started, finished in runs:
            if finished and not finished.quiet:
                self._add(started, finished)

    def _add(self, started: Started, finished: Finished) -> None:
        self.since = min(started.at, self.since or started.at)
        self.until = max(finished.at, self.until or finished.at)

        totals = self.nodes.setdefault(started.node, Totals())
        totals.runs += 1
        totals.outcomes[finished.outcome] = totals.outcomes.get(finished.outcome, 0) + 1
        seconds = duration(started, finished)
        totals.seconds += seconds
        totals.longest = max(totals.longest, seconds)
        if finished.tokens is not None:
            totals.tokens = (totals.tokens or 0) + finished.tokens
        totals.cost = costs.with_run(totals.cost, finished)


def duration(started: Started, finished: Finished) -> float:
    """In seconds. The clock may have been set back in between."""
    return max(finished.at - started.at, 0.0)


def render(config: Config, tally: Tally) -> str:
    """The file's text. It holds no present time, so it changes only when there is news."""
    nodes = {node_id: Totals() for node_id in config.nodes} | tally.nodes
    content = {
        "version": 1,
        "since": _iso(config, tally.since),
        "until": _iso(config, tally.until),
        "nodes": {node_id: _shown(nodes[node_id]) for node_id in sorted(nodes)},
    }
    return json.dumps(content, indent=2, ensure_ascii=False) + "\n"


def _iso(config: Config, time: float | None) -> str | None:
    return None if time is None else config.local(time).isoformat(timespec="seconds")


def _shown(totals: Totals) -> dict[str, Any]:
    mean = totals.seconds / totals.runs if totals.runs else 0.0
    return {
        "runs": totals.runs,
        "outcomes": dict(sorted(totals.outcomes.items())),
        "duration_seconds": {
            "total": round(totals.seconds, 2),
            "mean": round(mean, 2),
            "longest": round(totals.longest, 2),
        },
        "tokens": totals.tokens,
        **costs.fields(totals.cost),
    }
