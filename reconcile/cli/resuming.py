"""How a person takes up the conversation of a past run."""

import shlex

from reconcile.config.builtins import BUILTINS
from reconcile.config.types import Config
from reconcile.manifest.history import PastRun
from reconcile.model.secrets import hide


def how_to_resume(config: Config, past: PastRun) -> dict[str, str] | None:
    """The command for a shell, and where to give it. None if there is no session to resume."""
    started = past.started
    finished = past.finished
    executor = config.executors.get(started.executor)
    if finished is None or not finished.session or executor is None:
        return None
    builtin = BUILTINS.get(executor.kind)
    if builtin is None or not builtin.resume:
        return None

    # The CLI would else look for the session in its usual folder.
    node = config.nodes.get(started.node)
    env = executor.env | (node.env if node else {})
    settings = [f"{name}={env[name]}" for name in builtin.folder_variables if name in env]
    words = [executor.binary, builtin.resume, finished.session]
    if settings:
        words = ["env", *settings, *words]
    return {
        "command": shlex.join(hide(word, config.secrets) for word in words),
        "folder": finished.session_folder,
        "host": started.host,
    }
