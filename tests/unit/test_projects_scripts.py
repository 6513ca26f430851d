"""How the `projects` template's scripts read and edit a note, with no YAML library."""

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from reconcile.templates.projects._Settings_.Scripts.tracker.clerk.issues import Issue
from reconcile.templates.projects._Settings_.Scripts.tracker.clerk.notes import Note
from reconcile.templates.projects._Settings_.Scripts.tracker.clerk.sections import with_section
from reconcile.templates.projects._Settings_.Scripts.tracker.clerk.this_run import Refusal
from reconcile.templates.projects._Settings_.Scripts.tracker.clerk.yaml_values import (
    as_yaml,
    read_text,
)

LISTS = [
    ("k:", []),
    ("k: []", []),
    ("k: null", []),
    ("K: A-1  # one", ["A-1"]),
    ("k: [A-1, 'it''s', \"a, \\\"b\\\"]\"]  # [no]", ["A-1", "it's", 'a, "b"]']),
    ("k: [\n  A-1,  # one, two\n  A-2\n]", ["A-1", "A-2"]),
    ('k:\n  - A-1\n  -\n  - "[[A-2 x|y]]"', ["A-1", "[[A-2 x|y]]"]),
    ("k:  # mine\n- A-1\n# note\n\n- A-2 # two", ["A-1", "A-2"]),
    (
        "k:\n  - 3fa9c1e a long\n    subject - wrapped\n  - b",
        ["3fa9c1e a long subject - wrapped", "b"],
    ),
    ("k: [[A-1 x]]", ["[[A-1 x]]"]),
    ("k: >-\n  - folded\n  text", ["- folded text"]),
    ("k: 'a\n  b'", ["a b"]),
    ("other:\n  k: no", []),
]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(("written", "items"), LISTS)
def test_a_list_is_read_and_added_to_in_any_style(tmp_path, written, items, newline):
    path = tmp_path / "a.md"
    ending = "# kept\nlast: 1\n---\nk: body\n".replace("\n", newline)
    path.write_bytes((f"\ufeff---\nfirst: 1\n{written}\n".replace("\n", newline) + ending).encode())
    assert Note(path).items("k") == items

    Note(path).add_item("k", "new: #1")
    text = path.read_bytes().decode()
    properties = yaml.safe_load(text.split("---")[1])
    assert [item for item in properties["k"] if item] == [*items, "new: #1"]
    assert f"# kept{newline}last: 1{newline}" in text
    assert text.count("\n") == text.count(newline)


def edited(tmp_path, header, edit):
    path = tmp_path / "a.md"
    path.write_text(f"---\n{header}\nlast: 1\n---\n")
    edit(Issue(path))
    return path.read_text().removeprefix("---\n").removesuffix("last: 1\n---\n").rstrip("\n")


@pytest.mark.parametrize(
    ("header", "value", "expected"),
    [
        ("k: old  # Bob's\n  # and Ann's", "new", "k: new\n# Bob's\n# and Ann's"),
        ("k: old # why", "", "# why"),
        ("k: 'a # b' # c", "new", "k: new\n# c"),
        ('k: [a#b, "c # d"]', "new", "k: new"),
        ("k: | # c\n  # text", "new", "k: new\n# c"),
    ],
)
def test_comments_outlast_their_value(tmp_path, header, value, expected):
    assert edited(tmp_path, header, lambda note: note.put("k", value)) == expected


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("k:\n  - A-1\n  # ask\n  - '[[A-2]] tax' # b", "k:\n# ask\n  - '[[A-2]] tax' # b"),
        ("k: # a\n- A-2\n- A-1 # b", "k: # a\n- A-2\n# b"),
        ("k:\n  - A-1, A-2", "k:\n  - A-2"),
        ("k:\n  - A-2\n  - '[[A-1]] only tax'", "k:\n  - A-2\n# [[A-1]] only tax"),
        ("k: [A-1, '[[A-2]] tax'] # a", 'k:\n  - "[[A-2]] tax"\n# a'),
        ("k:\n  - A-1 # a", "# a"),
        ("k: '[[A-1]]'", ""),
    ],
)
def test_a_reference_goes_and_all_words_stay(tmp_path, header, expected):
    result = edited(tmp_path, header, lambda note: note.drop_references("k", ["A-1", "[[A-1]]"]))
    assert result == expected
    assert "A-1" not in str(yaml.safe_load(result))


@pytest.mark.parametrize("header", ["  k: a", "# mine\n\n  k: a", "{k: a}", "- a"])
def test_a_header_that_a_new_line_would_break_is_not_edited(tmp_path, header):
    with pytest.raises(Refusal):
        edited(tmp_path, header, lambda note: note.put("other", "new"))


@given(st.text())
def test_any_text_stays_text_in_a_property(text):
    written = as_yaml(text)
    assert len(written.splitlines()) == 1
    assert str(yaml.safe_load(f"k: {written}")["k"]) == text
    assert read_text(written) == text.strip()


@pytest.mark.parametrize(
    ("body", "content", "append", "expected"),
    [
        ("", "x", False, "## Plan\n\nx\n"),
        ("## Planning\nold", "x", False, "## Planning\nold\n\n## Plan\n\nx\n"),
        ("## plan ##\nold\n### Sub\n# End\n", "x", False, "## plan ##\n\nx\n\n# End\n"),
        ("## Plan\nold\n\n## End\n", "x", True, "## Plan\nold\n\nx\n\n## End\n"),
        ("## Plan\nold\n## End\n", "", False, "## Plan\n\n## End\n"),
        ("```\n## Plan\n```\n", "x", False, "```\n## Plan\n```\n\n## Plan\n\nx\n"),
        ("## Plan\n````\n```\n## No\n````\n## End\n", "x", False, "## Plan\n\nx\n\n## End\n"),
        ("## Plan\n- ~~~\n  ## No\n  ~~~\n## End\n", "x", False, "## Plan\n\nx\n\n## End\n"),
        ("## Plan\n```a```\n## End\n", "x", False, "## Plan\n\nx\n\n## End\n"),
        ("", "## Mine\n```sh\n# code", False, "## Plan\n\n### Mine\n```sh\n# code\n```\n"),
    ],
)
def test_a_section_is_found_outside_code_and_keeps_its_content_in(body, content, append, expected):
    assert with_section(body, "Plan", content, append=append, newline="\n") == expected


@pytest.mark.parametrize("body", ["## Plan\n## Plan\n", "## Plan\n```\n## Notes\nMine.\n"])
def test_a_section_whose_bounds_are_in_doubt_is_not_written(body):
    with pytest.raises(Refusal):
        with_section(body, "Plan", "x", append=False, newline="\n")
