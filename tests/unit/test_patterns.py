"""The short cut in front of pathspec never changes its answer."""

import re

import pytest
from hypothesis import given, reject
from hypothesis import strategies as st
from pathspec import GitIgnoreSpec

from reconcile.model.patterns import Patterns

LINE_PARTS = ["a", "b", "ab", "/", "*", "**", "?", "[ab]", "[!a]", "[", "]", "\\", "!", "#", " "]
LINES = st.lists(st.sampled_from(LINE_PARTS), max_size=5).map("".join)
NAMES = st.text("ab[]!# ", min_size=1, max_size=3)
PATHS = st.lists(NAMES, min_size=1, max_size=3).map("/".join)


@pytest.mark.filterwarnings("ignore:Possible nested set")
@given(st.lists(LINES, max_size=3), st.lists(PATHS, max_size=20))
def test_a_path_matches_exactly_if_pathspec_says_so(lines, paths):
    try:
        spec = GitIgnoreSpec.from_lines(lines)
    except (ValueError, re.error):
        reject()
    patterns = Patterns(tuple(lines))
    assert [path in patterns for path in paths] == [spec.match_file(path) for path in paths]


@pytest.mark.parametrize(
    ("line", "path"),
    [
        ("[Tt]emplates/", "a/templates/b.md"),
        ("\\#drafts", "#drafts"),
        ("a\\[1\\].md", "a[1].md"),
        ("Health   ", "Health/a.md"),
        ("**/old/**", "a/old/b.md"),
        ("*", "a.md"),
        ("Private/", "line\nbreak/Private/a.md"),
    ],
)
def test_a_line_matches_a_path_that_does_not_spell_it_out(line, path):
    assert path in Patterns((line,))
