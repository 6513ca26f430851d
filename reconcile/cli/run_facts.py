"""A past run as JSON, for `log` and `show`."""

from typing import Any

from reconcile.config.types import Config
from reconcile.manifest.history import PastRun
from reconcile.model import costs


def facts_of(config: Config, past: PastRun) -> dict[str, Any]:
    """What is known of a run, under the names of the JSON."""
    started = past.started
    finished = past.finished
    path = started.job.path
    # `private` may have been widened since the run.
    changed = [each for each in past.changed if not config.is_private(each)]
    return {
        "id": started.run,
        "node": started.node,
        "input": path if path and not config.is_private(path) else None,
        "slot": started.job.slot or None,
        "status": past.status,
        "changed": changed,
        "role": started.role,
        "executor": started.executor,
        "started": config.local(started.at).isoformat(timespec="seconds"),
        "seconds": round(finished.at - started.at, 1) if finished else None,
        **costs.fields(costs.cost_of(finished)),
        "tokens": finished.tokens if finished else None,
        "message": finished.message if finished else None,
        "undone": past.undone,
        "retracted": past.retracted,
        "trial": past.is_trial,
        "task": past.task or None,
        "log": past.log or None,
        "session": (finished and finished.session) or None,
    }
