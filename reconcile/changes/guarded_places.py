"""The places that only the config may choose for an output or a finishing edit.

The config may lead wherever it likes within the vault: into a private folder, say. A value from a
note or a model may not. To tell which of the two has chosen a place, a path is filled in twice, the
second time with a plain word for each foreign value. If only the real path is in a guarded place,
then a value has led there.
"""

import os
import posixpath
from collections.abc import Callable

from reconcile.config.reader import is_outside
from reconcile.config.types import Config
from reconcile.model.patterns import gitignore_in_any_case, inside, is_hidden
from reconcile.model.placeholders import Values
from reconcile.model.text import caseless
from reconcile.vault.files import Vault

_PLAIN_WORD = "plain"


def place_chosen_by_value(
    config: Config,
    vault: Vault,
    values: Values,
    foreign: list[str],
    path_for: Callable[[Values], str],
) -> str | None:
    """The guarded place to which one of the `foreign` values leads, worded to follow "which"."""
    plain_values = values.plus(dict.fromkeys(foreign, _PLAIN_WORD))
    allowed = _guarded_places(config, vault, path_for(plain_values))
    places = _guarded_places(config, vault, path_for(values))
    return next((place for place in places if place not in allowed), None)


def is_guarded(config: Config, path: str) -> bool:
    """Whether a file at this path would be in one of them. Symbolic links are not followed."""
    return bool(_by_name(config, path))


def file_in_the_way(vault: Vault, folder: str) -> str | None:
    """Why the folder cannot be made, if a file has its name or that of one above it."""
    location = vault.locate(folder)
    for above in (location, *location.parents):
        if os.path.isfile(above):
            return f"{above.name} is a file, where a folder is needed"
    return None


def _guarded_places(config: Config, vault: Vault, path: str) -> list[str]:
    """In which of them a file at this path would be."""
    behind_links = None if is_outside(path) else vault.resolve(path)
    if behind_links is None:
        return ["is outside the vault"]
    return _by_name(config, path) + _by_name(config, behind_links)


def _by_name(config: Config, path: str) -> list[str]:
    """In any letter case, as some file systems ignore it."""
    settings = config.settings
    protected = gitignore_in_any_case(config.protected)
    name = posixpath.basename(path)

    def is_in(*folders: str) -> bool:
        return any(inside(caseless(path), caseless(folder)) for folder in folders if folder)

    tests = {
        # Some names count in any folder. Leave to enter a protected one is no leave to take them.
        "has a name that steers later runs": f"anywhere/{name}" in protected,
        "steers later runs": path in protected,
        "is private": path in gitignore_in_any_case(settings.private),
        "is hidden": is_hidden(path),
        "is among the task notes": is_in(settings.tasks_dir),
        "is among the logs": is_in(settings.logs_dir),
        "is among the templates": is_in(*config.obsidian.template_places),
        "is the dashboard": caseless(path) == caseless(settings.dashboard),
    }
    return [place for place, applies in tests.items() if applies]
