"""The value of one property: text, or lists and mappings of text.

Every scalar stays text (`17:30`, `no`, `010`), and an empty one is "". People type frontmatter by
hand, so what YAML would refuse or misread is taken as they meant it: `[[A note]]` is a link and no
nested list, and `Part 1: the start` is a title.

So a value that means just what it shows is taken as typed, and any other goes to YAML. The first
step is more than a short cut: YAML would also refuse `[a,,b]`, join unevenly indented list items,
and fold the odd characters that web clippings bring. Values go into a note's digest, which is
stored, so to read one differently reruns jobs.
"""

import re
from typing import Any

import yaml

from reconcile.vault.encoding import printable

DEPTH_LIMIT = 50
# The base loader converts no scalar. PyYAML has the faster one only if it was built with libyaml.
LOADER: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)

_NULLS = ("null", "Null", "NULL", "~")
_LINKS_AND_PLACEHOLDERS = ("[[", "![[", "{{")

# A first character that opens no quote, collection, comment or other YAML construct.
_PLAIN_START = re.compile(r"""(?![-?:](?:\s|$))[^\s#"'\[\]{}>|*&!%@`]""")
# What ends plain text in YAML: the colon of a key, or a comment.
_PLAIN_END = re.compile(r":(?!\S)|\s#")
# A list such as `[work, to-read/later]`.
_LIST_OF_WORDS = re.compile(r"\[([\w /,.-]*)\]")
_INDENTING_TABS = re.compile(r"^\t+", re.MULTILINE)


class NotYaml(Exception):
    """The value is no YAML, or uses a part of YAML that we do not read."""


class TooDeep(Exception):
    """The value is nested past DEPTH_LIMIT."""


def read_value(source: str, *, may_be_list: bool) -> Any:
    """The value in `source`, which is all that follows a key's colon, with LF line ends.

    Without `may_be_list`, only YAML may take its lines for a list. Raises NotYaml and TooDeep.
    """
    first_line, _, other_lines = source.partition("\n")
    first_line = first_line.strip()

    value = None
    if not other_lines:
        value = _as_typed(first_line)
    elif not first_line and may_be_list:
        value = _list_as_typed(other_lines)

    if value is None:
        return _from_yaml(source)
    return value


def _as_typed(text: str) -> str | list[str] | None:
    """A one-line value that means just what it shows. None if it takes YAML to tell."""
    if not text or text in _NULLS:
        return ""
    if text.startswith(_LINKS_AND_PLACEHOLDERS):
        return text
    if _PLAIN_START.match(text) and not _PLAIN_END.search(text):
        return text
    if _is_quoted_without_escapes(text):
        return _unless_null(text[1:-1])
    if listed := _LIST_OF_WORDS.fullmatch(text):
        words = [word.strip() for word in listed[1].split(",")]
        return [_unless_null(word) for word in words if word]
    return None


def _is_quoted_without_escapes(text: str) -> bool:
    quote = text[0]
    if quote not in "\"'" or not text[1:].endswith(quote):
        return False
    inner = text[1:-1]
    return quote not in inner and "\\" not in inner


def _list_as_typed(lines: str) -> list[Any] | None:
    """One `- item` to a line, however unevenly indented. None if it takes YAML to tell."""
    items = []
    for line in lines.split("\n"):
        entry = line.strip()
        if not entry:
            continue
        if not entry.startswith("- "):
            return None
        item = _as_typed(entry.removeprefix("- ").strip())
        if item is None:
            return None
        items.append(item)
    return items


def _from_yaml(source: str) -> Any:
    # YAML forbids indenting with tabs, but that is what the Tab key gives in Obsidian.
    spaced = _INDENTING_TABS.sub(lambda tabs: "  " * len(tabs[0]), source)
    # The real key stays out of it, since it need not be valid YAML.
    document = f"k:{spaced}"
    try:
        _check_size(document)
        return _tidy(yaml.load(document, LOADER)["k"])
    except (yaml.YAMLError, KeyError, TypeError):
        raise NotYaml from None


def _check_size(document: str) -> None:
    """Refuse, before it is built, what could exhaust the stack or the memory."""
    depth = 0
    for event in yaml.parse(document, LOADER):
        if isinstance(event, yaml.AliasEvent):
            raise NotYaml  # a few lines of aliases can stand for gigabytes
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        if depth > DEPTH_LIMIT:
            raise TooDeep


def _tidy(value: Any) -> Any:
    """Empty the nulls, and mend the half characters that an escape such as `\\ud800` can make."""
    if isinstance(value, dict):
        return {printable(key): _tidy(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_tidy(item) for item in value]
    return _unless_null(printable(value))


def _unless_null(text: str) -> str:
    return "" if text in _NULLS else text
