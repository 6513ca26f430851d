"""Seeded properties of the merge."""

import contextlib
import re

from hypothesis import given
from hypothesis import strategies as st

from reconcile.changes.merge import Overlap, merge, merge_text
from tests.support.strategies import examples, many, notes

lines = st.lists(st.sampled_from(["", "a", "b c", "- a", "a b c d"]), max_size=8)
changes = st.lists(
    st.tuples(st.sampled_from(["line", "word", "delete"]), st.integers(0, 99)), max_size=4
)


def changed(base, steps, side):
    """The text after the steps, and the words that they inserted."""
    text = list(base)
    for number, (kind, place) in enumerate(steps):
        word = f"{side}{number}x"
        if kind == "line" or not text:
            text.insert(place % (len(text) + 1), word)
        elif kind == "word":
            words = text[place % len(text)].split(" ")
            words.insert(place % (len(words) + 1), word)
            text[place % len(text)] = " ".join(words)
        else:
            del text[place % len(text)]
    joined = "".join(f"{line}\n" for line in text)
    return joined, [word for word in joined.split() if word.startswith(side)]


@many
@given(lines, changes, changes)
def test_a_merge_loses_and_doubles_no_inserted_text(base, user_steps, run_steps):
    (vault, typed) = changed(base, user_steps, "U")
    (run, written) = changed(base, run_steps, "R")
    with contextlib.suppress(Overlap):
        merged = merge_text("".join(f"{line}\n" for line in base), vault, run)
        assert [merged.count(word) for word in typed + written] == [1] * len(typed + written)


@many
@given(
    st.integers(0, 8),
    st.lists(st.integers(0, 99), max_size=4),
    st.lists(st.integers(0, 99), max_size=4),
)
def test_inserted_lines_never_overlap(length, user_places, run_places):
    base = [f"line {number}" for number in range(length)]
    vault, typed = changed(base, [("line", place) for place in user_places], "U")
    run, written = changed(base, [("line", place) for place in run_places], "R")
    merged = merge_text("".join(f"{line}\n" for line in base), vault, run).splitlines()
    assert [line for line in merged if line not in written] == vault.splitlines()
    assert [line for line in merged if line not in typed] == run.splitlines()


@many
@given(notes, notes, notes)
def test_any_three_notes_merge_or_overlap(base, vault, run):
    with contextlib.suppress(Overlap):
        assert merge("a.md", base.encode(), vault.encode(), run.encode(), frozenset()) is not None


WORD = r"[\w/-]+(?::[\w/-]+)*"
words = st.lists(st.sampled_from(["1", "2", "a", "-", ":", "/", " ", "\n"]), max_size=4).map(
    "".join
)


@examples(1000)
@given(st.lists(st.tuples(words, st.none() | words, st.none() | words), max_size=6))
def test_every_word_of_a_merge_was_written_by_one_side(parts):
    base = "".join(old for old, _, _ in parts)
    vault = "".join(old if new is None else new for old, new, _ in parts)
    run = "".join(old if new is None else new for old, _, new in parts)
    with contextlib.suppress(Overlap):
        merged = merge_text(base, vault, run)
        assert set(re.findall(WORD, merged)) <= set(re.findall(WORD, f"{vault} {run}"))


moves = st.lists(st.tuples(st.integers(0, 7), st.none() | st.integers(0, 7)), max_size=3)


def rearranged(items, steps):
    """Each step moves an item, or deletes it."""
    items = list(items)
    for source, target in steps:
        item = items.pop(source % len(items))
        if target is not None:
            items.insert(target, item)
    return items


@examples(1000)
@given(moves, moves, st.sampled_from(["{}", "---\nlist:\n{}---\n"]))
def test_moved_items_are_there_once_and_deleted_ones_stay_away(user_steps, run_steps, frame):
    base = [f"- item {number}\n" for number in range(8)]
    vault = rearranged(base, user_steps)
    run = rearranged(base, run_steps)
    versions = [frame.format("".join(items)).encode() for items in (base, vault, run)]
    with contextlib.suppress(Overlap):
        merged = merge("a.md", *versions, frozenset()).decode()
        assert sorted(re.findall("- item.*\n", merged)) == sorted(set(vault) & set(run))
