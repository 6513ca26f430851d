"""From a file's bytes to what the planner needs to know of it.

A first scan comes through here once for every note, so a `File` is filled in place.
"""

import os
import stat
from typing import Any

from reconcile.config import batches
from reconcile.config.types import Config
from reconcile.model.selector import Paths, matcher
from reconcile.model.snapshot import EMPTY, File, Marker
from reconcile.model.text import as_text, lookup, short_hash
from reconcile.model.twins import lasting_keys
from reconcile.system import cloud, is_placeholder
from reconcile.tasks import read as tasks
from reconcile.vault import markers, tags
from reconcile.vault.encoding import TEXT_LIMIT, decode, is_note, is_text, printable, unix_lines
from reconcile.vault.eviction import CAUSE
from reconcile.vault.files import file_digest
from reconcile.vault.note import content_digest, digest, parse, skim
from reconcile.vault.overlooked import may_have_been_hidden
from reconcile.vault.prose import TIME_LIMIT
from reconcile.vault.shared_links import may_be_shared_link, shared_link

NOT_DOWNLOADED = f'{CAUSE}; if no tick gets it, choose "Download Now" in Finder'

_CHUNK_BYTES = 2**20


class Unavailable(Exception):
    """The file cannot be read now. That may pass without any change to its size or times."""


class Reading:
    """How files are read under one config. An index made under another is of no use."""

    def __init__(self, config: Config) -> None:
        self._ignored = config.ignored_properties
        self._wanted_keys = _keys_asked_about(config)
        self._wanted_tags = sorted({tag for node in config.nodes.values() for tag in node.tagged})
        self.marker_patterns = _marker_patterns(config)
        self._queued_statuses = config.settings.queued_statuses
        self._id_property = config.settings.id_property
        self._looks_for_links = any(node.clips_links for node in config.nodes.values())
        self.fingerprint = short_hash(
            sorted(self._ignored),
            sorted(self._wanted_keys),
            self._wanted_tags,
            self.marker_patterns,
            self._queued_statuses,
            self._id_property,
            self._looks_for_links,
        )

    def fill(self, file: File, path: str, location: str, status: os.stat_result) -> str:
        """Read the file into `file`. Returns its text, if any, with stray bytes still in it.

        Raises Unavailable.
        """
        if is_placeholder(status) or cloud.is_stub(location):
            raise Unavailable(NOT_DOWNLOADED)  # a scan downloads nothing
        if not stat.S_ISREG(status.st_mode):
            file.not_ready = "it is not a regular file"
            return ""
        size = status.st_size
        if not size:
            file.not_ready = EMPTY
            return ""

        try:
            if size <= TEXT_LIMIT and is_text(path):
                return self._fill_from_text(file, path, _read_bytes(location, size))
            file.digest = file_digest(location, self._ignored)
        except OSError as error:
            if cloud.is_refusal(error):
                raise Unavailable(NOT_DOWNLOADED) from error
            raise Unavailable(f"it cannot be read ({error.strerror})") from error

        if is_text(path):
            file.flaw = "it is over the limit of 32 MB for text"
            file.over_limit = True
        return ""

    def _fill_from_text(self, file: File, path: str, data: bytes) -> str:
        # A short cut for valid UTF-8, without which a first scan takes a sixth longer.
        try:
            exact = unix_lines(data.decode().removeprefix("\ufeff"))
            text = exact
        except UnicodeDecodeError:
            exact = unix_lines(decode(data).text)
            text = printable(exact)

        properties, body, flaw = skim(path, text)
        if flaw:
            # Flaws are rare, so `skim` does not carry their cause.
            file.flaw = flaw
            file.over_limit = parse(text).over_limit
        if not properties and (not body or body.isspace()):
            file.not_ready = EMPTY
            return ""

        if text == exact:
            file.digest = content_digest(properties, body, self._ignored)
        else:
            file.digest = digest(path, data, self._ignored)  # it spells stray bytes its own way
        source = properties.get("source") or properties.get("Source")
        if isinstance(source, str) and source.startswith(("http://", "https://")):
            file.source = source
        if self._id_property:
            file.own_id = as_text(lookup(properties, self._id_property)).strip()
        if self._looks_for_links and is_note(path) and may_be_shared_link(body):
            file.is_shared_link = shared_link(parse(text)) is not None
        if self._wanted_keys:
            file.properties = self._wanted_of(properties) or None
        if self._wanted_tags and is_note(path):
            self._fill_tags(file, properties, body)
        return exact

    def _fill_tags(self, file: File, properties: dict[str, Any], body: str) -> None:
        try:
            file.tags = tags.found_among(self._wanted_tags, properties, body)
        except TimeoutError:
            file.flaw = f"the search for its tags passed the limit of {TIME_LIMIT:g} s"
            file.over_limit = True

    def _wanted_of(self, properties: dict[str, Any]) -> dict[str, Any]:
        wanted = {}
        for key, value in properties.items():
            folded = key.casefold()
            if folded in self._wanted_keys:
                wanted[folded] = value
        return wanted

    def fill_markers(self, file: File, path: str, text: str, previous: File | None) -> None:
        """Add the file's markers. One that was in `previous` keeps the time it was first seen."""
        by_pattern = {}
        for pattern, paths in self.marker_patterns:
            if not matcher(paths)(path):
                continue
            try:
                found = markers.find_known(text, pattern, path, known=None)
            except TimeoutError:
                file.flaw = f"the marker pattern {pattern} passed the limit of 2 s on it"
                file.over_limit = True
                return
            if found:
                earlier = (previous.markers or {}).get(pattern, []) if previous else []
                by_pattern[pattern] = _as_markers(text, found, earlier, file.since)
        file.markers = by_pattern or None

    def fill_task(self, file: File, text: str) -> None:
        """Add what the file says as a task note. Nothing asks about its other properties."""
        file.task = tasks.read(parse(printable(text)), self._queued_statuses)
        file.properties = None


def _keys_asked_about(config: Config) -> set[str]:
    """The properties that some node looks at. To keep all would bloat the index."""
    keys: set[str] = set()
    for node in config.nodes.values():
        keys.update(node.when, node.approval_when)
        keys.update([node.executor_property, node.vars_property])
        if batches.dates_files(node):
            keys.update(batches.DATE_PROPERTIES)
        keys.update(node.output_properties)
        if node.wait_for_links:
            keys.update(["id", *node.awaited_properties], node.wait_for_links.until)
    return {key.casefold() for key in keys if key}


def _marker_patterns(config: Config) -> list[tuple[str, Paths]]:
    """Each marker node's pattern, with the files in which it looks."""
    return [(selector.marker, selector.paths) for selector in config.selectors if selector.marker]


def _as_markers(
    text: str, found: list[markers.Found], earlier: list[Marker], now: float
) -> list[Marker]:
    """The markers, each with the time at which it was first seen."""
    known = {marker.key: marker.surroundings for marker in earlier}
    first_seen = {marker.key: marker.since for marker in earlier}
    keys = lasting_keys(known, [(marker.key, marker.surroundings) for marker in found])
    hidden = may_have_been_hidden(text, [marker.start for marker in found])
    return [
        Marker(marker.text, marker.key, first_seen.get(key, now), marker.surroundings, was_hidden)
        for marker, key, was_hidden in zip(found, keys, hidden, strict=True)
    ]


def _read_bytes(location: str, expected_size: int) -> bytes:
    """The file's bytes, in three system calls where `open().read()` takes about twice as many."""
    descriptor = os.open(location, os.O_RDONLY)
    try:
        # Asking for one byte more shows whether the file has grown since it was statted.
        data = os.read(descriptor, expected_size + 1)
        while len(data) != expected_size:
            more = os.read(descriptor, _CHUNK_BYTES)
            if not more:
                break
            data += more
        return data
    finally:
        os.close(descriptor)
