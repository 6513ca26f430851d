"""Which of a note's markers with one text is which, from one version of the note to the next."""

import pytest

from reconcile.vault.markers import known_in

PATTERN = "%% #ai.*?%%"

# `@` stands for the marker. Each row has a note, its next version, and the numbers in that.
VERSIONS = {
    "typed above": ("old\n@\n", "new\n@\n\nold\n@\n", [1, 0]),
    "typed below": ("old\n@\n", "old\n@\n\nnew\n@\n", [0, 1]),
    "typed at the very top": ("@\n\nold\n", "@\n\nnew\n\n@\n\nold\n", [1, 0]),
    "typed above its answer": ("# T\n\n@\nanswer\n", "# T\n\n@\n\nnew\n\n@\nanswer\n", [1, 0]),
    "inside lines": ("# T\nold @\n", "# T\nnew @\nold @\n", [1, 0]),
    "in a callout": ("> a\n>\n> old\n> @\n", "> a\n>\n> @\n>\n> old\n> @\n", [1, 0]),
    "with its text edited": ("a\n@\nb\n", "new\n@\n\nA\n@\nb\n", [1, 0]),
    "the upper one deleted": ("a\n@\n\nb\n@\n", "a\n\nb\n@\n", [1]),
    "the lower one deleted": ("a\n@\n\nb\n@\n", "a\n@\n\nb\n", [0]),
    "sections swapped": ("a\n@\n\nb\n@\n", "b\n@\n\na\n@\n", [1, 0]),
    "typed in between": ("a\n@\n\nb\n@\n", "a\n@\n\nc\n@\n\nb\n@\n", [0, 2, 1]),
    "cut and pasted": ("a\n@\nb\n\nc\n", "a\nb\n\nc\nd\n@\n", [0]),
    "nothing to tell them apart": ("@\n", "@\n@\n", [0, 1]),
    "saved with CRLF": ("old\n@\n", "new\r\n@\r\n\r\nold\r\n@\r\n", [1, 0]),
}


def markers_of(text, known):
    return known_in("a.md", text.replace("@", "%% #ai go %%").encode(), [PATTERN], known)


@pytest.mark.parametrize("case", VERSIONS)
def test_a_twin_keeps_its_number(case):
    before, after, numbers = VERSIONS[case]
    keys = markers_of(after, known=markers_of(before, known=None))
    assert [int(key.partition(".")[2]) for key in keys] == numbers
