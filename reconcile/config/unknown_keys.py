"""What to say about a key that has no meaning where it stands.

Most get only a warning, so that a config of AI4PKM or of a later release still loads.
"""

import difflib

from reconcile.config.errors import ConfigError
from reconcile.config.keys import Checks, Keys, NodeKeys, Settings
from reconcile.config.section import Section
from reconcile.config.silent_keys import SILENT
from reconcile.model.errors import Problem, nearest

# If one of these is misspelled or misplaced, notes leak or money is spent, and an unattended tick
# has nobody to read its warning.
_SAFEGUARDS = (
    "private",
    "ignore",
    "max_runs_per_day",
    "max_cost_per_day",
    "approval",
    "sandbox",
    "enabled",
    "tagged",
    "checks",
    "active_content",
)
# From 0 to 1. It is high, since a false alarm stops the node.
_SAFEGUARD_SIMILARITY = 0.9
_SLIP_SIMILARITY = 0.85  # one wrong letter in eight
# Such keys are the user's own, to hold YAML anchors.
_OWN_KEY_PREFIX = "x_"


def warn_of_unknown(keys: type[Keys], section: Section, warnings: list[Problem]) -> None:
    """Add a warning for each unknown key. Raises ConfigError if it looks like a safeguard."""
    for key in section:
        if _is_accepted(keys, key, section.where(key).file):
            continue
        cause = f'unknown key "{key}"'
        remedy = _remedy(keys, key)
        is_near_miss = difflib.get_close_matches(key, _SAFEGUARDS, cutoff=_SAFEGUARD_SIMILARITY)
        if is_near_miss or keys is Checks:  # each check is a safeguard
            raise ConfigError(section, key, cause, remedy)
        warnings.append(section.problem(key, cause, remedy))


def refuse_near_miss(keys: type[Keys], section: Section, *safeguards: str) -> None:
    """For keys that are safeguards only in some vaults. Raises ConfigError."""
    for key in section:
        if _is_accepted(keys, key, section.where(key).file):
            continue
        if difflib.get_close_matches(key, safeguards, cutoff=_SLIP_SIMILARITY):
            raise ConfigError(section, key, f'unknown key "{key}"', _remedy(keys, key))


def _is_accepted(keys: type[Keys], key: str, file: str) -> bool:
    if key in keys.__struct_fields__:
        return True
    if key == "tags" and not file.lower().endswith(".md"):
        return False  # only a node that is a note has tags of its own
    return key in SILENT.get(keys, ()) or key.startswith(_OWN_KEY_PREFIX)


def _remedy(keys: type[Keys], key: str) -> str:
    if key in Settings.__struct_fields__:
        return "It belongs under `orchestrator:`."
    if key in NodeKeys.__struct_fields__:
        return "It belongs on a node, or under `defaults:`."
    if key == "tags" and keys is NodeKeys:
        return 'Did you mean "tagged"?'
    if key in Checks.__struct_fields__ and keys is NodeKeys:
        return "It belongs under `checks:`."
    if key == "model":
        return "Write `agent_params: {model: NAME}`."
    close = nearest(key, keys.__struct_fields__)
    if close:
        return f'Did you mean "{close}"?'
    return "It has no effect."
