"""The variables that a timer's ticks get.

A timer reads no shell profile. So `install` writes into its files what a tick needs to find the
same programs, cache and logins as the user's shell does. API keys are never written there, since
others can read those files.
"""

import os
from collections.abc import Mapping

from reconcile.config.builtins import BUILTINS

_FOLDER_VARIABLES = (
    "RECONCILE_CACHE_DIR",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    *(name for cli in BUILTINS.values() for name in cli.folder_variables),
)
_KEY_VARIABLES = sorted({name for cli in BUILTINS.values() for name in cli.key_variables})


def carried_variables() -> dict[str, str]:
    """What to write into a timer's files. A tick starts elsewhere, so no path is relative."""
    search_path = [folder for folder in os.get_exec_path() if os.path.isabs(folder)]
    without_repeats = dict.fromkeys(search_path)
    carried = {"PATH": os.pathsep.join(without_repeats) or os.defpath}
    for name in _FOLDER_VARIABLES:
        if folder := os.environ.get(name):
            carried[name] = os.path.abspath(os.path.expanduser(folder))
    return carried


def key_advice(of_ticks: Mapping[str, str], where_keys_go: str) -> list[str]:
    """A line that names the API keys which this shell has and the ticks lack, if there are any."""
    lacking = [name for name in _KEY_VARIABLES if os.environ.get(name) and name not in of_ticks]
    if not lacking:
        return []
    names = ", ".join(lacking)
    return [f"The timer does not inherit {names}. If an agent needs that, set it {where_keys_go}."]
