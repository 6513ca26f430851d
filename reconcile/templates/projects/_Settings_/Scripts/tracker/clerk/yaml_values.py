"""The little of YAML that an issue's properties need: texts, and lists of texts.

Python's own library reads no YAML. A value is given here as all that follows its key's colon, with
the further lines that belong to it.
"""

from __future__ import annotations

import json
import re

DOUBLE_QUOTED = r'"(?:[^"\\]|\\.)*"'
SINGLE_QUOTED = r"'(?:[^']|'')*'"
QUOTED = re.compile(f"{DOUBLE_QUOTED}|{SINGLE_QUOTED}", re.DOTALL)
COMMENT = re.compile(r"(?:^|\s)#.*")
# Spaces and comments, up to where a value begins.
LEAD = re.compile(r"(?:\s|#.*)*")
# A comment, a link that lacks its quotes, or any other item of `[a, "b"]`; or that list's end.
FLOW_PART = re.compile(
    rf"#[^\n]*|\[\[[^\[\]]*\]\]|{DOUBLE_QUOTED}|{SINGLE_QUOTED}|[^\s,\[\]][^,\]\n]*|\]", re.DOTALL
)
BARE_LINKS = re.compile(r"\[\[[^\[\]]*\]\]")
DASH = re.compile(r"^(?P<indent>[ \t]*)-(?=\s|$)", re.MULTILINE)
BLOCK_TEXT = re.compile(r"[|>][-+\d]*(?=\s|$).*")
# A quoted value or item, in which `#` is text; or a comment.
QUOTED_OR_COMMENT = re.compile(
    rf"(?:^|[\[,:]|-[ \t])[ \t]*(?:{DOUBLE_QUOTED}|{SINGLE_QUOTED})|(?<!\S)(?P<comment>#[^\r\n]*)",
    re.MULTILINE | re.DOTALL,
)
# A date, or one word that YAML does not read as a boolean or as null.
NEEDS_NO_QUOTES = re.compile(
    r"\d{4}-\d\d-\d\d|(?!(?:y|n|yes|no|on|off|true|false|null)$)[a-z][\w.-]*", re.IGNORECASE
)
# JSON lets these stand in a string. To YAML or to a reader of lines they end a line, or are faults.
UNSAFE_IN_STRING = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff\ud800-\udfff]")


def read_text(written: str) -> str:
    """A single value on one line, without its quotes and comments; empty if it is null."""
    value = LEAD.sub("", written, count=1)
    if quoted := QUOTED.match(value):
        return _unquoted(quoted[0]).strip()
    if header := BLOCK_TEXT.match(value):
        return " ".join(value[header.end() :].split())
    value = " ".join(COMMENT.sub("", value).split())
    return "" if value in ("null", "Null", "NULL", "~") else value


def _unquoted(quoted: str) -> str:
    folded = re.sub(r"[ \t]*\r?\n\s*", " ", quoted)
    if folded.startswith("'"):
        return folded[1:-1].replace("''", "'")
    try:
        return str(json.loads(folded, strict=False))
    except ValueError:
        return folded[1:-1]  # it has an escape that only YAML knows


def read_list(written: str) -> list[str]:
    """The items of a list in either style. A single value stands for a list of one."""
    value = LEAD.sub("", written, count=1)
    indent = block_indent(written)
    if indent is not None:
        items = re.split(rf"\n{indent}-(?=\s|$)", written)[1:]
    elif value.startswith("[") and not BARE_LINKS.match(value):
        parts = [*FLOW_PART.findall(value[1:]), "]"]
        items = parts[: parts.index("]")]
    else:
        items = [value]
    return [text for text in map(read_text, items) if text]


def comments_in(written: str) -> list[str]:
    """Each with its `#`. The lines of a block of text hold none."""
    if BLOCK_TEXT.match(written.lstrip()):
        written = written.partition("\n")[0]
    return [found["comment"] for found in QUOTED_OR_COMMENT.finditer(written) if found["comment"]]


def block_indent(written: str) -> str | None:
    """What stands before the dashes of a list with one item to a line; None for other values."""
    first_line, _, below = written.partition("\n")
    if read_text(first_line) or BLOCK_TEXT.match(first_line.strip()):
        return None
    dash = DASH.search(below)
    if dash is None or read_text(below[: dash.start()]):
        return None
    return dash["indent"]


def as_yaml(value: object) -> str:
    """A value on one line."""
    if isinstance(value, str) and NEEDS_NO_QUOTES.fullmatch(value):
        return value
    return as_json(value)  # JSON is valid YAML


def as_json(value: object, *, compact: bool = False, indent: int | None = None) -> str:
    """JSON in which no text can end a line."""
    separators = (",", ":") if compact else None
    text = json.dumps(value, ensure_ascii=False, separators=separators, indent=indent)
    return UNSAFE_IN_STRING.sub(lambda sign: f"\\u{ord(sign[0]):04x}", text)
