"""A merge leaves a file's encoding and line ends, and can be taken back to the byte."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reconcile.changes.merge import merge
from reconcile.vault.encoding import plain
from tests.support.strategies import examples


def applied(before, run, path="a.md"):
    return merge(path, before, before, run, frozenset())


SAVES = [
    (b"a\r\nb\r\n", b"a\nnew\nb\n", b"a\r\nnew\r\nb\r\n"),
    (b"a\r\nb\r\n", b"A\nB\n", b"A\r\nB\r\n"),
    (b"a\r\nb\r\n", b"a\nb\n", b"a\r\nb\r\n"),
    (b"a\nb\n", b"a\r\nB\r\n", b"a\nB\n"),
    (b"a\rb\r", b"a\nB\n", b"a\rB\r"),
    (b"a\nb\r\nc\r\n", b"a\nb\nnew\nc\n", b"a\nb\r\nnew\r\nc\r\n"),
    (b"\xef\xbb\xbfa\r\n", b"a\nb\n", b"\xef\xbb\xbfa\r\nb\r\n"),
    ("é\r\n".encode("utf-16"), "é\nb\n".encode(), "é\r\nb\r\n".encode("utf-16")),
    (b"caf\xe9\r\n", b"caf\xe9\nb\n", b"caf\xe9\r\nb\r\n"),
]


@pytest.mark.parametrize(("before", "run", "after"), SAVES)
def test_a_run_does_not_change_how_a_note_is_saved(before, run, after):
    assert applied(before, run) == after


def test_each_line_keeps_its_end_when_both_sides_have_edited():
    base = b"a\nb\r\nc\r\n"
    merged = merge("a.md", base, base + b"d\r\n", b"a\nB\nc\n", frozenset())
    assert merged == b"a\nB\r\nc\r\nd\r\n"


def test_a_run_may_convert_a_file_that_is_no_note():
    assert applied(b"ls\r\n", b"ls\n", "a.sh") == b"ls\n"
    assert applied(b"a\r\n", b"a\nb\n", "a.png") == b"a\nb\n"


texts = st.lists(st.sampled_from(["a", "b", "é", "\n", "\r\n", "\r"]), max_size=10).map("".join)
files = st.builds(str.encode, texts, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))


@examples(2000)
@given(files, files)
def test_the_runs_text_is_written_and_undo_restores_every_byte(before, run):
    after = applied(before, run)
    assert plain(after) == plain(run)
    assert applied(after, before) == before
