"""YAML as people write it, with the place of every key.

A scalar stays text unless it would be written back the same: `17:30`, `no` and `010` are text.
"""

import re
from typing import Any, Self

import yaml

from reconcile.model.errors import FatalError, Problem
from reconcile.vault.encoding import printable
from reconcile.vault.note import DEPTH_LIMIT, LOADER

SIZE_LIMIT = 2**20

Place = tuple[str, int | None]

_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,15})(?:\.\d{1,15})?")
_TOO_DEEP = f"it is nested past the limit of {DEPTH_LIMIT} levels"
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_NEEDS_QUOTES = re.compile(r"""(?::|^\s*-)\s+[*@%`!&{\[]|:\s+[^"'\s].*:(?:\s|$)""")


class Section(dict[str, Any]):
    """A mapping that knows where it and its keys were written."""

    def __init__(self, place: Place) -> None:
        super().__init__()
        self.place = place
        self.places: dict[str, Place] = {}

    def put(self, key: str, value: Any, place: Place) -> None:
        """Set a key that was written at `place`."""
        self[key], self.places[key] = value, place

    def where(self, key: str) -> Place:
        """The key's place, or else the section's."""
        return self.places.get(key, self.place)

    def problem(self, key: str, cause: str, remedy: str, node: str | None = None) -> Problem:
        """An error or warning about a key."""
        file, line = self.where(key)
        return Problem(file, cause, remedy, line, node)

    def merge(self, other: "Section") -> Self:
        """Take in another section: mappings are merged, all else is replaced."""
        for key, value in other.items():
            if isinstance(value, Section) and isinstance(self.get(key), Section):
                value = Section(self[key].place).merge(self[key]).merge(value)
            self.put(key, value, other.where(key))
        return self


class _Builder:
    def __init__(self, file: str, first_line: int) -> None:
        self.file, self.first_line, self.budget = file, first_line, 2 * SIZE_LIMIT

    def place(self, node: yaml.Node) -> Place:
        return self.file, node.start_mark.line + self.first_line

    def refuse(self, node: yaml.Node, cause: str, remedy: str) -> FatalError:
        return FatalError(self.file, cause, remedy, self.place(node)[1])

    def build(self, node: yaml.Node, depth: int = 0) -> Any:
        self.budget -= 8 + (len(node.value) if isinstance(node, yaml.ScalarNode) else 0)
        if self.budget < 0 or depth > DEPTH_LIMIT:
            raise self.refuse(node, "it expands past the limit of 1 MB", "Use fewer aliases.")
        if isinstance(node, yaml.ScalarNode):
            return printable(node.value) if node.style else _scalar(node.value)
        if isinstance(node, yaml.SequenceNode):
            return [self.build(item, depth + 1) for item in node.value]
        section, inherited = Section(self.place(node)), []
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                cause = "a value that starts with {{ is read as a mapping"
                raise self.refuse(key, cause, "Quote this value.")
            built = self.build(value, depth + 1)
            if ":" in key.value and not key.style and built is None:
                raise self.refuse(key, "a key has no value here", "Put a space after the colon.")
            if key.value == "<<":
                inherited += built if isinstance(built, list) else [built]
            elif key.value in section:
                cause = f'"{key.value}" is also set on line {section.where(key.value)[1]}'
                raise self.refuse(key, cause, "Keep one of them, or start a new node with a dash.")
            else:
                section.put(key.value, built, self.place(key))
        for parent in inherited:
            if not isinstance(parent, Section):
                raise self.refuse(node, "<< needs a mapping", "Give it an alias such as *base.")
            for name in [name for name in parent if name not in section]:
                section.put(name, parent[name], parent.where(name))
        return section


def _scalar(text: str) -> Any:
    if _NUMBER.fullmatch(text):
        number = float(text) if "." in text else int(text)
        return number if str(number) == text else text
    return _WORDS.get(text.lower(), text)


def _check_depth(file: str, text: str, first_line: int) -> None:
    depth = 0
    for event in yaml.parse(text, LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > DEPTH_LIMIT and event.start_mark:
            raise FatalError(file, _TOO_DEEP, "Flatten it.", event.start_mark.line + first_line)


def _explain(file: str, text: str, first_line: int, error: yaml.YAMLError) -> FatalError:
    lines = [*text.split("\n"), ""]
    if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
        control = re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffe\uffff]", text)
        line = text.count("\n", 0, control.start()) + first_line if control else None
        return FatalError(file, "it holds a control character", "Save it as UTF-8 text.", line)
    number = min(error.problem_mark.line, len(lines) - 1)
    if "nesting depth" in (error.problem or ""):
        return FatalError(file, _TOO_DEEP, "Flatten it.", number + first_line)
    if "quoted scalar" in (error.context or "") and error.context_mark:
        number = error.context_mark.line
        remedy = "Close the quote. Put a regex in single quotes, where a backslash is plain."
    elif _NEEDS_QUOTES.search(lines[number]):
        remedy = "Quote this value."
    else:
        remedy = "Check the indentation and the quotes on this line and the one before."
    return FatalError(
        file, f"this is not valid YAML ({error.problem})", remedy, number + first_line
    )


def parse(file: str, text: str, first_line: int = 1) -> Section:
    """The mapping that a text with LF line ends holds. Raises FatalError."""
    try:
        try:
            _check_depth(file, text, first_line)
        except yaml.YAMLError:  # YAML forbids tabs as indentation, but people use them
            text = re.sub(r"(?m)^[ \t]+", lambda indent: indent[0].expandtabs(2), text)
            _check_depth(file, text, first_line)
        root = yaml.compose(text, LOADER)
    except yaml.YAMLError as error:
        raise _explain(file, text, first_line, error) from None
    value = None if root is None else _Builder(file, first_line).build(root)
    if value is not None and not isinstance(value, Section):
        raise FatalError(file, "it is not a mapping of keys", "Start it with `nodes:`.", first_line)
    return value or Section((file, first_line))
