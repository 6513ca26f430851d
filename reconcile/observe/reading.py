"""From a file's bytes to what the planner needs to know of it."""

import os
import stat

from reconcile.config.types import Config
from reconcile.model.selector import Paths, matcher
from reconcile.model.snapshot import File, Marker
from reconcile.model.text import short_hash
from reconcile.system import is_placeholder
from reconcile.tasks import read as tasks
from reconcile.vault import markers
from reconcile.vault.encoding import TEXT_LIMIT, is_text, plain
from reconcile.vault.files import file_digest
from reconcile.vault.note import content_digest, parse, skim

NOT_DOWNLOADED = "it is a cloud placeholder that has not been downloaded"
UNREADABLE = "it cannot be read"


class Reading:
    """How files are read under one config. An index made under another is of no use."""

    def __init__(self, config: Config) -> None:
        self.ignored = config.ignored_properties
        keys: set[str] = set()
        self.patterns: list[tuple[str, Paths]] = []
        for node in config.nodes.values():
            keys |= {*node.when, *node.approval_when, node.executor_property, node.vars_property}
            if links := node.wait_for_links:
                keys |= {"id", links.property, *links.until}
            if node.selector and node.selector.marker:
                self.patterns.append((node.selector.marker, node.selector.paths))
        self.keys = {key.casefold() for key in keys if key}
        self.fingerprint = short_hash(sorted(self.ignored), sorted(self.keys), self.patterns)

    def fill(self, file: File, path: str, location: str, status: os.stat_result) -> str:
        """Read the file into `file`. Returns its text, if it has any."""
        if is_placeholder(status):
            file.not_ready = NOT_DOWNLOADED
        elif not stat.S_ISREG(status.st_mode):
            file.not_ready = "it is not a regular file"
        elif not status.st_size:
            file.not_ready = "it is empty"
        else:
            try:
                return self._read(file, path, location, status.st_size)
            except OSError as error:
                file.not_ready = f"{UNREADABLE} ({error.strerror})"
        return ""

    def _read(self, file: File, path: str, location: str, size: int) -> str:
        if size > TEXT_LIMIT or not is_text(path):
            file.digest = file_digest(location, self.ignored)
            file.flaw = "it is over the limit of 32 MB for text" if is_text(path) else ""
            file.over_limit = is_text(path)
            return ""
        descriptor = os.open(location, os.O_RDONLY)
        try:
            data = os.read(descriptor, size + 1)
            while len(data) != size and (more := os.read(descriptor, 2**20)):
                data += more
        finally:
            os.close(descriptor)
        properties, body, file.flaw = skim(path, text := plain(data))
        file.over_limit = "limit" in file.flaw
        if not properties and (not body or body.isspace()):
            file.not_ready = "it is empty"
            return ""
        file.digest = content_digest(properties, body, self.ignored)
        source = properties.get("source") or properties.get("Source")
        if isinstance(source, str) and source.startswith(("http://", "https://")):
            file.source = source
        if self.keys:
            folded = ((key.casefold(), value) for key, value in properties.items())
            file.properties = {key: value for key, value in folded if key in self.keys} or None
        return text

    def find_markers(self, file: File, path: str, text: str, old: File | None) -> None:
        """A marker keeps the time at which its text was first seen."""
        for pattern, paths in self.patterns:
            if not matcher(paths)(path):
                continue
            try:
                found = markers.find(text, pattern)
            except TimeoutError:
                file.markers = None
                file.flaw = f"the marker pattern {pattern} passed the limit of 2 s on it"
                file.over_limit = True
                return
            if found:
                known = {m.key: m.since for m in ((old and old.markers) or {}).get(pattern, ())}
                listed = [Marker(m.text, m.key, known.get(m.key, file.since)) for m in found]
                file.markers = {**(file.markers or {}), pattern: listed}

    def find_task(self, file: File, text: str) -> None:
        """Of a task note, only what it says as one is kept."""
        file.task, file.properties = tasks.read(parse(text)), None
