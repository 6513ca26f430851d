"""Merges and edits of frontmatter keep types and comments, and never add a second header."""

import pytest

from reconcile.changes.merge import Overlap, merge
from reconcile.vault.edit import CannotEdit, set_properties


def note(header, body="Text."):
    """With `¶` for a line end."""
    return f"---\n{header}\n---\n{body}\n".replace("¶", "\n").encode()


def merged(base, vault, run):
    """The user has also typed in the body, so that there is always something to merge."""
    return merge("a.md", note(base), note(vault, "Typed."), note(run), frozenset())


MERGES = [
    # Lists.
    ("n: [1]", "n: [1, 2.5]", 'n: [1, true, "3"]', 'n:¶  - 1¶  - 2.5¶  - true¶  - "3"'),
    ("n:¶- 1", "n:¶- 1¶- null", "n:¶    - 1¶    - 010", "n:¶- 1¶- null¶- 010"),
    ("n: [1, 2]", "n: [1, 2, 3]", "n: [1, 2, 1]", "n:¶  - 1¶  - 2¶  - 3¶  - 1"),
    ("n: [48.1, 11.5]", "n: [48.1, 12]", "n: [49, 11.5]", "n:¶  - 49¶  - 12"),
    ("n: 1", "n: [1, 2]", "n: [1, 3]", "n:¶  - 1¶  - 2¶  - 3"),
    ("t: [in]", "t: [a]", "t: [b]", "t:¶  - a¶  - b"),
    ("t: [a, b]", "t: [a]", "t: [b]", "t: []"),
    ("t: [b, a]", "t: [b, a, c]", "t: [a, b]", "t:¶  - a¶  - b¶  - c"),
    ("t: [a, b, c]", "t: [b, c, a]", "t: [b, c]", "t:¶  - b¶  - c"),
    ("t: []", 't: ["é, #x"]', "t: [{k: 1}]", 't:¶  - "é, #x"¶  - {k: 1}'),
    ("t:", "t:¶  - [[A]]", 't:¶  - "[[B]]"', 't:¶  - [[A]]¶  - "[[B]]"'),
    ("t:", "t:¶- a: 1¶  b: 2", "t:¶  - a: 3¶    b: 4", "t:¶- a: 1¶  b: 2¶- a: 3¶  b: 4"),
    # Comments.
    ("s: a # why", "s: a # why", "s: b", "s: b # why"),
    ("s: a", "s: a # mine", "s: b", "s: b # mine"),
    ("s: a", "s: b", "s: a # theirs", "s: b # theirs"),
    ("s: a # old", "s: b # old", "s: a # new", "s: b # new"),
    ("s: a # old", "s: a", "s: b # old", "s: b"),
    ("s: a¶k: v", "s: a # mine¶k: v", "k: v", "# mine¶k: v"),
    ("t: [a] # why", "t: [a, b] # why", "t: [a, c] # why", "t: # why¶  - a¶  - b¶  - c"),
    ("t:¶- a # 1", "t:¶- a # 1¶# 2¶- b", "t:¶- a¶- c # 3", "t:¶- a # 1¶# 2¶- b¶- c # 3"),
    ("t:¶- a", "t:¶- a # mine", "t:¶- a¶- b", "t:¶- a # mine¶- b"),
    ("t:¶- a¶- b # 1", "t:¶- a¶- b # 1¶- c", "t:¶- a", "t:¶- a¶- c"),
    ("a: 1¶b: 2", "a: 1¶b: 2", "a: 1¶# on b¶b: 2", "a: 1¶# on b¶b: 2"),
    ("# old¶a: 1", "# old¶a: 2", "# new¶a: 1", "# new¶a: 2"),
    ("# why¶a: 1", "# why¶a: 1", "a: 2", "# why¶a: 2"),
    # A header of comments alone.
    ("# why", "# why¶a: 1", "# why¶b: 2", "# why¶a: 1¶b: 2"),
    ("# why", "# why", "# why¶b: 2", "# why¶b: 2"),
]


@pytest.mark.parametrize(("base", "vault", "run", "result"), MERGES)
def test_a_merged_header_keeps_types_order_and_comments(base, vault, run, result):
    assert merged(base, vault, run) == note(result, "Typed.")


@pytest.mark.parametrize(
    ("base", "vault", "run"),
    [
        ("t: [a, b, c, d]", "t: [b, a, c, d]", "t: [b, c, d, a]"),
        ("t: [2027-01-05]", "t: [2027-01-28]", "t: [2027-02-05]"),
        ("t: [{a: 1, b: 1}]", "t: [{a: 2, b: 1}]", "t: [{a: 1, b: 2}]"),
        ("s: a", "s: b", "s: [c]"),
    ],
)
def test_two_changes_to_one_item_overlap(base, vault, run):
    with pytest.raises(Overlap, match="the property"):
        merged(base, vault, run)


EDITS = [
    ("s: a # why", "b", "s: b # why"),
    ('s: "é # no" # why', "b", "s: b # why"),
    ("s: it's # why", "b", "s: b # why"),
    ("s: a#b", "b", "s: b"),
    ("s: [[A #b]] # why", "b", "s: b # why"),
    ("s: Part 1: a # why", "b", "s: b # why"),
    ("s: | # why¶  # text", "b", "s: b # why"),
    ("s: # why¶  - a # inner", "b", "# inner¶s: b # why"),
    ("s: a # why", ["b", 1], "s: # why¶  - b¶  - 1"),
    ("s:¶- 1 # first", ["1", "abc"], "s:¶- 1 # first¶- abc"),
    ("s: a # why¶k: v", None, "# why¶k: v"),
    ("# why", "b", "# why¶s: b"),
    ("# why¶¶k: v", "b", "# why¶¶k: v¶s: b"),
]


@pytest.mark.parametrize(("before", "value", "after"), EDITS)
@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_setting_a_property_keeps_its_comments(before, value, after, newline):
    edited = set_properties(note(before).replace(b"\n", newline), {"s": value})
    assert edited == note(after).replace(b"\n", newline)


CONFLICT = "<<<<<<< HEAD¶a: 1¶=======¶a: 2¶>>>>>>> other"
UNEDITABLE = [
    (note(CONFLICT), "git conflict marks"),
    (note(f"k: v¶{CONFLICT}"), "git conflict marks"),
    (b"<<<<<<< HEAD\n" + note("a: 1") + b"=======\n>>>>>>> other\n", "git conflict marks"),
    (note("%% why %%¶a: 1"), "a comment, in line 2"),
    (note("# one¶<!-- why -->¶a: 1"), "a comment, in line 3"),
    (note("  # why¶a: 1"), "a comment, in line 2"),
    (note("# why¶  a: 1"), "line 3 is not a property"),
    (note("stray words¶a: 1"), "line 2 is not a property"),
    (b"<!-- why -->\n" + note("a: 1"), "below a comment"),
    (b"\n" + note("a: 1"), "below white space"),
    (b"---\na: 1\nText.\n", "no closing"),
]


@pytest.mark.parametrize(("data", "cause"), UNEDITABLE)
def test_a_header_that_cannot_be_edited_is_refused_with_its_cause(data, cause):
    with pytest.raises(CannotEdit, match=cause):
        set_properties(data, {"s": "b"})


@pytest.mark.parametrize("data", [data for data, _ in UNEDITABLE])
def test_a_merge_puts_no_header_on_top_of_one_that_cannot_be_read(data):
    with pytest.raises(Overlap):
        merge("a.md", b"Text.\n", data, note("s: b"), frozenset())
    with pytest.raises(Overlap):
        merge("a.md", data, data + b"Typed.\n", b"---\ns: b\n---\n" + data, frozenset())


@pytest.mark.parametrize("data", [data for data, _ in UNEDITABLE])
def test_the_text_below_a_header_that_cannot_be_read_still_merges(data):
    vault = data.replace(b"Text.", b"Typed.")
    assert merge("a.md", data, vault, data + b"More.\n", frozenset()) == vault + b"More.\n"


@pytest.mark.parametrize("text", [b"---\nA motto.\n---\n", b"---\n\nText.\n", b"%% c %%\nText.\n"])
def test_prose_between_rules_is_no_header(text):
    assert set_properties(text, {"s": "b"}) == b"---\ns: b\n---\n" + text


def test_two_headers_that_are_too_large_together_overlap():
    long = "x" * 150_000
    with pytest.raises(Overlap, match="256 KB"):
        merged("k: v", f"k: v¶a: {long}", f"k: v¶b: {long}")


def test_two_repairs_of_a_header_do_not_leave_a_key_twice():
    with pytest.raises(Overlap, match="both mended"):
        merged("oops¶k: v¶a: 1", "k: v¶s: b¶a: 1", "k: v¶a: 1¶s: c")
