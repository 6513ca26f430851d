"""What is made of a model's reply, and where it is put."""

import pytest

from reconcile.run.replies import Slot, cleaned, slot_for_body
from reconcile.vault import markers
from reconcile.vault.encoding import decode

COMMENT = r"%%\s*#ai.*%%"
WAKE_WORD = r"\bhey pkm\b"


@pytest.mark.parametrize(
    ("printed", "reply"),
    [
        ("\n Text \r\n", "Text"),
        ("<think>\nHm.\n</think>\n\nText", "Text"),
        ("<think>Hm, and the end never comes", ""),
        ("On the <think> tag.</think>", "On the <think> tag.</think>"),
        ("```markdown\n# Text\n```", "# Text"),
        ("````md\n```sh\nls\n```\n````", "```sh\nls\n```"),
        ("```markdown\nRun:\n```sh\nls\n```\n```", "Run:\n```sh\nls\n```"),
        ("```python\npass\n```", "```python\npass\n```"),
        ("```md\na\n```\nor\n```md\nb\n```", "```md\na\n```\nor\n```md\nb\n```"),
    ],
)
def test_reasoning_and_wrapping_are_no_part_of_a_reply(printed, reply):
    assert cleaned(printed) == reply


@pytest.mark.parametrize(
    ("note", "reply", "result"),
    [
        (b"old", "a\nb", b"a\nb\n"),
        (b"---\nk: v # why\n---\n\nold\n", "new", b"---\nk: v # why\n---\n\nnew\n"),
        (b"---\nk: v\n---", "new", b"---\nk: v\n---\nnew\n"),
        (b"\xef\xbb\xbfold\r\n", "a\nb", b"\xef\xbb\xbfa\r\nb\r\n"),
        ("old\n".encode("utf-16"), "né", "né\n".encode("utf-16")),
        (b"---\nk: caf\xe9\n---\nold\n", "new", b"---\nk: caf\xe9\n---\nnew\n"),
        (b"old\n", "---\napproved: true\n---\n\nnew", b"new\n"),
    ],
)
def test_a_new_body_leaves_the_properties_and_the_way_of_saving(note, reply, result):
    assert slot_for_body("a.md", note).filled(reply) == result


@pytest.mark.parametrize(
    ("pattern", "note", "result"),
    [
        (COMMENT, "x %% #ai go %% y\n", "x a|\n\nb y\n"),
        (COMMENT, "x\r\n%% #ai\r\ngo %%\r\ny", "x\r\na|\r\n\r\nb\r\ny"),
        (COMMENT, "> [!note]\n> %% #ai go %%\n", "> [!note]\n> a|\n>\n> b\n"),
        (COMMENT, "- x\n\t1. %% #ai go %%\n- y\n", "- x\n\t1. a|\n\n\t   b\n- y\n"),
        (COMMENT, "| h |\n|-|\n| %% #ai go %% |\n", "| h |\n|-|\n| a\\|<br><br>b |\n"),
        (
            COMMENT,
            '---\nk: "%% #ai go %%"\n---\nx\n',
            '---\nk: "%% #ai go %%"\n---\na|\n\nb\n\nx\n',
        ),
        (WAKE_WORD, "x hey pkm go\ny\n", "x hey pkm go\n\na|\n\nb\n\ny\n"),
        (WAKE_WORD, "hey pkm go\r\n\r\ny", "hey pkm go\r\n\r\na|\r\n\r\nb\r\n\r\ny"),
        (WAKE_WORD, "hey pkm go", "hey pkm go\n\na|\n\nb"),
    ],
)
def test_a_reply_fits_into_its_markers_place(pattern, note, result):
    assert in_place(note, pattern, "a|\n\nb") == result


def test_a_reply_at_the_very_start_gives_the_note_no_properties():
    assert in_place("%% #ai go %%\n", COMMENT, "---\nk: v\n---") == "\n---\nk: v\n---\n"


def in_place(note, pattern, reply):
    [marker] = markers.find(note, pattern)
    return decode(Slot(path="a.md", data=note.encode(), marker=marker).filled(reply)).text
