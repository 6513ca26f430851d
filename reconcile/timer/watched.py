"""The folders in which a save starts a tick, without waiting for the timer.

They are those where files arrive and then wait for us: the inputs of new-file nodes, and the tasks
folder. A folder in which people type is left to the timer. Obsidian saves every two seconds there,
and the ticks would find nothing but a note that is still changing.

Neither systemd nor launchd is asked to watch subfolders, so each folder stands only for itself.
"""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from reconcile.config.reader import Reader
from reconcile.config.triggers import paths_like
from reconcile.config.types import Config, Node
from reconcile.model.obsidian import DailyNotes
from reconcile.model.patterns import folder_regex, inside
from reconcile.model.selector import matcher

# systemd takes an inotify instance for each. Linux gives a user 128, for all their programs.
MOST_FOLDERS = 24

# What no unit file or plist can hold: control characters, stray bytes and Unicode's noncharacters.
_LAST_TWO_OF_EACH_PLANE = "".join(rf"\U{plane:04x}fffe\U{plane:04x}ffff" for plane in range(17))
_UNWRITABLE = re.compile(rf"[\x00-\x1f\x7f\ud800-\udfff\ufdd0-\ufdef{_LAST_TWO_OF_EACH_PLANE}]")


@dataclass(frozen=True)
class Watched:
    """Both are by vault path. A folder need not exist yet."""

    locations: dict[str, Path] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)  # why each waits for the timer


def choose(config: Config, reader: Reader) -> Watched:
    """The folders to watch, as config and vault are now."""
    watched = Watched()
    for folder in _candidates(config, reader):
        location = reader.vault.locate(folder)
        if reason := _why_people_type_in(folder, config):
            watched.left_out[folder] = reason
        elif _UNWRITABLE.search(str(location)):
            watched.left_out[folder] = "its path has a character that the timer's files cannot hold"
        elif len(watched.locations) == MOST_FOLDERS:
            watched.left_out[folder] = f"at most {MOST_FOLDERS} folders are watched"
        else:
            watched.locations[folder] = location
    return watched


def _candidates(config: Config, reader: Reader) -> list[str]:
    """In the order in which they get a place."""
    named = [config.settings.tasks_dir]
    found_by_stars = []
    for node in config.nodes.values():
        if node.file_trigger != "created" or node.tagged:
            continue
        if not node.input_path:
            named.append("")  # the whole vault
        for folder in node.input_path:
            if "*" in folder:
                found_by_stars += _folders_like(folder, node, reader)
            elif not _leaves_out(node, folder):
                named.append(folder)

    # A place goes to a folder that is there before one that may never be.
    found_by_stars.sort(key=lambda folder: not os.path.isdir(reader.vault.locate(folder)))
    folders = dict.fromkeys([*named, *found_by_stars])
    return [folder for folder in folders if not _is_in_or_at_a_file(reader.vault.locate(folder))]


def _folders_like(pattern: str, node: Node, reader: Reader) -> list[str]:
    return [path for path in paths_like(reader, pattern.split("/")) if not _leaves_out(node, path)]


def _leaves_out(node: Node, folder: str) -> bool:
    assert node.selector is not None
    return matcher(node.selector.paths).leaves_out(folder)


def _is_in_or_at_a_file(location: Path) -> bool:
    """As `Projects/README.md/Inbox` is, which `Projects/*/Inbox` finds."""
    if os.path.isdir(location):
        return False
    return any(os.path.isfile(path) for path in (location, *location.parents))


def _why_people_type_in(folder: str, config: Config) -> str:
    """Empty if nothing suggests that they do."""
    if not folder:
        return "it is the vault's root"
    if _holds_daily_notes(folder, config.obsidian.daily_notes):
        return "the daily notes are there"
    if folder == config.obsidian.new_notes_folder:
        return "Obsidian makes new notes there"
    for node in config.nodes.values():
        if _waits_for_typing(node) and _names(node, folder):
            return f"{node.id} follows what is typed there"
    return ""


def _holds_daily_notes(folder: str, daily: DailyNotes) -> bool:
    if daily.folder and "/" in daily.format:  # the format makes subfolders
        return inside(folder, daily.folder)
    return folder == daily.folder


def _waits_for_typing(node: Node) -> bool:
    if node.file_trigger == "created":
        return bool(node.tagged)
    return node.file_trigger in ("marker", "modified")


def _names(node: Node, folder: str) -> bool:
    """A folder above does not count: a marker node often has the whole vault, every inbox too."""
    return any(re.fullmatch(folder_regex(pattern), folder) for pattern in node.input_path)
