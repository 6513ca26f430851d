"""The differences between two lists, and their unified form."""

import difflib
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reconcile.changes.diff import differences
from reconcile.changes.unified import unified_diff
from tests.support.strategies import many

tokens = st.lists(st.sampled_from(["a", "b", "c", " ", "\n"]), max_size=20)


def patched(old, new, found):
    result = []
    position = 0
    for old_start, old_end, new_start, new_end in found:
        assert position <= old_start <= old_end
        result += old[position:old_start] + new[new_start:new_end]
        position = old_end
    return result + old[position:]


@many
@given(tokens, tokens, st.sampled_from([None, str.isspace]))
def test_the_differences_turn_the_old_into_the_new(old, new, is_filler):
    assert patched(old, new, differences(old, new, is_filler)) == new


@pytest.mark.parametrize("kinds", [3, 300, 30_000])
def test_scattered_changes_to_a_long_list_stay_small(kinds):
    chance = random.Random(kinds)
    old = [str(chance.randrange(kinds)) for _ in range(10_000)]
    new = list(old)
    for _ in range(100):
        del new[chance.randrange(len(new))]
        new.insert(chance.randrange(len(new)), chance.choice(old))
    found = differences(old, new)
    assert patched(old, new, found) == new
    assert sum(difference.length for difference in found) <= 200


def test_a_moved_block_longer_than_the_window_is_all_that_differs():
    old = [str(number) for number in range(10_000)]
    new = old[3000:] + old[:3000]
    assert differences(old, new) == [(0, 3000, 0, 0), (10_000, 10_000, 7000, 10_000)]


@many
@given(st.sets(st.integers(0, 30)), st.sets(st.integers(0, 5)))
def test_the_unified_form_is_the_usual_one(numbers, changed):
    old = [str(number) for number in sorted(numbers)]
    new = [str(number) for number in sorted(numbers ^ {6 * number for number in changed})]
    assert unified_diff(old, new) == list(difflib.unified_diff(old, new, lineterm=""))[2:]
