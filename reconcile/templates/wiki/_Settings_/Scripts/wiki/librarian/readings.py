"""What each source said when it was last worked into the wiki.

File times cannot tell whether a source has changed since: a copy or a clone of the vault has new
ones. So when the log has a new line for a source, its fingerprint is noted in the script's state,
which git keeps.
"""

from __future__ import annotations

import hashlib
import json
import re
from collections import defaultdict
from pathlib import Path

from .layout import LOG
from .notes import decoded
from .prose import links_in
from .vault import Vault, folded

_LOG_LINE = re.compile(r"^- (?P<time>\d{4}-\d\d-\d\d \d\d:\d\d) (?P<link>.*)", re.MULTILINE)
_FINGERPRINT_LENGTH = 12  # the state may hold 1 MB
_EARLIER_VERSION = "unknown"


def fingerprint(vault: Vault, path: str) -> str | None:
    """Stands for what a source says. None if it cannot be read.

    A note's properties and line ends do not count. Plugins and git change them, and no new reading
    may follow, so that the page would be called stale for ever.
    """
    data = vault.read(path)
    if data is None:
        return None
    note = vault.note(path)
    if note:
        data = note.body.strip().encode()
    elif path.lower().endswith(".txt"):
        data = decoded(data).strip().encode()
    return hashlib.sha256(data).hexdigest()[:_FINGERPRINT_LENGTH]


def catch_up(vault: Vault, state_file: Path, owed: list[str]) -> dict[str, str]:
    """Note the readings that are new in the log. Returns the fingerprints, by folded path.

    `owed` tells of the agent's jobs that are not done, each as `PATH is STATE: REASON`.
    """
    before = _load(state_file)
    # What is noted outlasts a log that was cleared, but not the source.
    present = set(map(folded, vault.paths))
    noted = {source: entry for source, entry in before.items() if source in present}

    for path, reading in _last_readings(vault).items():
        source = folded(path)
        if source in noted and reading == noted[source][0]:
            continue
        if any(folded(job).startswith(f"{source} is ") for job in owed):
            # It was edited again before this run could see what the agent had read.
            noted[source] = [reading, _EARLIER_VERSION]
        elif said := fingerprint(vault, path):
            noted[source] = [reading, said]

    if noted != before:
        state_file.write_text(json.dumps(noted, indent=0, sort_keys=True), encoding="utf-8")
    return {source: said for source, (_, said) in noted.items()}


def _last_readings(vault: Vault) -> dict[str, str]:
    """For each source in the log, a text that is another after each further reading."""
    log_path = vault.spelled(LOG)
    log = vault.note(log_path)
    times = defaultdict(list)
    for line in _LOG_LINE.finditer(log.body if log else ""):
        link = next(links_in(line["link"]), None)
        path = vault.target(link.path, log_path) if link else None
        if path:
            times[path].append(line["time"])
    # The count tells two readings in one minute apart.
    return {path: f"{each[-1]} {each.count(each[-1])}" for path, each in times.items()}


def _load(state_file: Path) -> dict[str, list[str]]:
    """A state that is missing or damaged, as by a merge in git, is started afresh."""
    try:
        stored = json.loads(state_file.read_bytes())
        return {source: [str(reading), str(said)] for source, (reading, said) in stored.items()}
    except (OSError, ValueError, TypeError, AttributeError):
        return {}
