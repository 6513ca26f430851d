"""What the properties of a note are, on every supported Python."""

import ast
import re
from pathlib import Path

import pytest

import reconcile
from reconcile.vault.edit import set_properties
from reconcile.vault.note import parse, read_note, skim

HEADERS = [
    ("mode: ask", {"mode": "ask"}),
    ("due date : 17:30", {"due date": "17:30"}),
    ("dc:title: A", {"dc:title": "A"}),
    ('"a: b" : c', {"a: b": "c"}),
    ("'a': no", {"a": "no"}),
    ("source: https://example.com/a#b", {"source": "https://example.com/a#b"}),
    ("status: done # at last", {"status": "done"}),
    ("title: Part 1: the start", {"title": "Part 1: the start"}),
    ("title: To do:", {"title": "To do:"}),
    ('by: "[[A]]"\nto: [[B]]', {"by": "[[A]]", "to": "[[B]]"}),
    ("tags:\n  - a\n  - b:c\nnext:", {"tags": ["a", "b:c"], "next": ""}),
    ("tags:\n  - a\n  - b # c", {"tags": ["a", "b"]}),
    ("tags:\n  - a\n  - b: c", {"tags": ["a", {"b": "c"}]}),
    ("tags:\n  - a\n    - b\n- [[C]]", {"tags": ["a", "b", "[[C]]"]}),
    ("tags: [a,,b]", {"tags": ["a", "b"]}),
    ('title: "It\x92s\u2028 here"', {"title": "It\x92s\u2028 here"}),
    ("text: |\n\tone\n\ttwo", {"text": "one\ntwo\n"}),
    ("tags: [a, b]\nnone: null", {"tags": ["a", "b"], "none": ""}),
]


@pytest.mark.parametrize(("header", "properties"), HEADERS)
def test_a_header_gives_its_properties(header, properties):
    text = f"---\n{header}\n---\nText.\n"
    assert parse(text).properties == properties
    assert parse(text).body == "Text.\n"
    assert skim("a.md", text)[0] == properties


def test_setting_a_property_edits_the_header_that_is_there():
    edited = set_properties(b"---\nmode: ask\n---\nText.\n", {"mode": "go", "by": "me"})
    assert edited == b"---\nmode: go\nby: me\n---\nText.\n"


@pytest.mark.parametrize("piece", ["a", "a:", "a ", " ", "a#", "- "])
def test_a_very_long_line_is_read(piece):
    long = "x" + piece * 60_000 + "x"
    text = f"---\n{long}: {long}\n---\nText.\n"
    assert read_note("a.md", text.encode()).properties == {long: long}
    assert skim("a.md", text)[0] == {long: long}


def operators_in(text):
    """The parsed form of the text as a regex, which names its operators; empty if it is none."""
    try:
        return repr(re._parser.parse(text))
    except re.error:
        return ""


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_no_regex_is_possessive_or_atomic():
    """Python 3.11.2, which Debian 12 ships, matches some of those wrongly."""
    for file in Path(reconcile.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                operators = operators_in(node.value)
                assert "POSSESSIVE_REPEAT" not in operators, f"{file}:{node.lineno}"
                assert "ATOMIC_GROUP" not in operators, f"{file}:{node.lineno}"
