"""Finds data that two sound edits have broken together.

Each side may leave valid JSON, and the merge lack a comma or have one key twice. Obsidian could
then not open the canvas, the drawing or the board. Data is a whole file, or stands in a note: in a
fenced block, or as JSON without a fence.
"""

import json
import posixpath
import re
import tomllib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import yaml

from reconcile.changes.overlap import Overlap
from reconcile.vault.encoding import is_note
from reconcile.vault.values import DEPTH_LIMIT, LOADER

MOST_CHARACTERS = 250_000  # of all the changed YAML and TOML in a text, which are slow to read

# It may stand in a quote or a list item.
_FENCE = re.compile(r"[ \t>]*(?:[-*+] +|\d+[.)] +)?(?P<fence>`{3,}|~{3,})(?P<language>.*)")
_QUOTE_MARKS = re.compile(r"^(?:[ \t]*>)+", re.MULTILINE)
_BLANK_LINE = re.compile(r"\n[ \t]*\n")

# By a file's suffix, or the language of a fence.
_FORMATS = {
    "json": "JSON",
    "canvas": "JSON",
    "yaml": "YAML",
    "yml": "YAML",
    "base": "YAML",
    "toml": "TOML",
    "compressed-json": "compressed data",
}


class _Data(NamedTuple):
    format: str
    text: str


def check_data(path: str, *, vault: str, run: str, merged: str) -> None:
    """Raises Overlap if the merge has made broken data out of sound data."""
    if merged in (vault, run):
        return
    in_vault = set(_data_in(path, vault))
    in_run = set(_data_in(path, run))
    in_merged = set(_data_in(path, merged))
    changed_by_both = in_merged - in_vault - in_run
    _check_size(changed_by_both)

    broken = {data.format for data in changed_by_both if not _is_sound(data)}
    for name in sorted(broken):
        if name == "compressed data":
            raise Overlap("both changed its compressed drawing")
        # A sketch in a note may never have been valid. A file of data must be.
        was_sound = all(_any_sound(side - in_merged, name) for side in (in_vault, in_run))
        if was_sound or (name == "JSON" and not is_note(path)):
            raise Overlap(f"the two changes together are not valid {name}")


def _check_size(found: set[_Data]) -> None:
    if sum(len(data.text) for data in found if data.format in ("YAML", "TOML")) > MOST_CHARACTERS:
        raise Overlap(f"both changed YAML or TOML of over {MOST_CHARACTERS:,} characters")


def _any_sound(found: set[_Data], name: str) -> bool:
    in_format = {data for data in found if data.format == name}
    _check_size(in_format)
    return any(map(_is_sound, in_format))


def _data_in(path: str, text: str) -> Iterator[_Data]:
    if not is_note(path):
        suffix = posixpath.splitext(path)[1].lower().removeprefix(".")
        if suffix in _FORMATS:
            yield _Data(_FORMATS[suffix], text)
        return

    for language, block in _fenced_blocks(text):
        if language in _FORMATS:
            yield _Data(_FORMATS[language], block)
        elif _may_be_json(block):
            yield _Data("JSON", block)  # such as the settings of a Kanban board
    for passage in (text, *_BLANK_LINE.split(text)):
        if _may_be_json(passage):
            yield _Data("JSON", passage)


def _may_be_json(text: str) -> bool:
    return text.lstrip().startswith(("{", "["))


def _fenced_blocks(text: str) -> Iterator[tuple[str, str]]:
    """The language and the content of each."""
    opening = None
    lines: list[str] = []
    for line in text.split("\n"):
        fence = _FENCE.match(line)
        if opening is None:
            # With more backticks on the line, it is inline code.
            opening = fence if fence and "`" not in fence["language"] else None
            lines = []
        elif fence and fence["fence"].startswith(opening["fence"]):
            yield opening["language"].strip().lower(), _QUOTE_MARKS.sub("", "\n".join(lines))
            opening = None
        else:
            lines.append(line)


def _is_sound(data: _Data) -> bool:
    if data.format not in _READERS:
        return False
    try:
        _READERS[data.format](data.text)
    except (ValueError, RecursionError, yaml.YAMLError):
        return False
    return True


def _read_json(text: str) -> None:
    document = json.loads(text, object_pairs_hook=_json_object)
    if isinstance(document, dict):
        _check_drawing(document)


def _json_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    _check_unique([key for key, _ in pairs])
    return dict(pairs)


def _check_drawing(document: dict[str, Any]) -> None:
    """In a canvas or an Excalidraw drawing, an id names one thing, and an edge joins two nodes."""
    for key in ("nodes", "edges", "elements"):
        _check_unique(_fields(document, key, "id"))
    ends = _fields(document, "edges", "fromNode") + _fields(document, "edges", "toNode")
    if not set(ends) <= set(_fields(document, "nodes", "id")):
        raise ValueError("an edge leads to no node")


def _fields(document: dict[str, Any], key: str, field: str) -> list[str]:
    items = document.get(key)
    if not isinstance(items, list):
        return []
    return [str(item[field]) for item in items if isinstance(item, dict) and field in item]


def _read_yaml(text: str) -> None:
    """From the events, since to build the values would hide a repeated key."""
    # For each collection that is open, its children: a scalar's text, or None for any other.
    children: list[list[str | None]] = [[]]
    for event in yaml.parse(text, LOADER):
        if isinstance(event, yaml.NodeEvent):
            children[-1].append(event.value if isinstance(event, yaml.ScalarEvent) else None)
        if isinstance(event, yaml.CollectionStartEvent):
            children.append([])
        elif isinstance(event, yaml.SequenceEndEvent):
            children.pop()
        elif isinstance(event, yaml.MappingEndEvent):
            _check_unique([key for key in children.pop()[::2] if key is not None])
        if len(children) > DEPTH_LIMIT:
            raise ValueError("it is nested too deeply")


def _check_unique(names: list[str]) -> None:
    if len(set(names)) < len(names):
        raise ValueError("a name is there twice")


_READERS: dict[str, Callable[[str], object]] = {
    "JSON": _read_json,
    "YAML": _read_yaml,
    "TOML": tomllib.loads,
}
