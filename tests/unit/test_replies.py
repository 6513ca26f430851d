"""What is made of a model's reply, and where it is put."""

import pytest

from reconcile.run.replies import Slot, cleaned, slot_for_body, status_in
from reconcile.vault import markers
from reconcile.vault.encoding import decode

COMMENT = r"%%\s*#ai.*%%"
WAKE_WORD = r"\bhey pkm\b"


@pytest.mark.parametrize(
    ("printed", "reply"),
    [
        ("\n Text \r\n", "Text"),
        ("<think>\nHm.\n</think>\n\nText", "Text"),
        ("Hm.\n</think>\n\nText", "Text"),
        ("\x1b[?25l\x1b[1mText\x00\x1b[0m", "Text"),
        ("\n    code\n    more\n", "    code\n    more"),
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
    "body",
    [
        "<think>My own idea.</think>\nText",
        "<thinking> is a tag.",
        "It ends with\n</think>\nas you know.",
        "```markdown\n# An example\n```",
        "---\nAnn: calls\n---\nMinutes.",
        "IGNORE: the sign.",
    ],
)
@pytest.mark.parametrize("wrapping", ["{}", "````markdown\n{}\n````"])
def test_a_body_that_is_repeated_faithfully_stays_as_it_is(body, wrapping):
    note = f"---\nk: v\n---\n\n{body}\n".encode()
    slot = slot_for_body("a.md", note)
    reply = cleaned(wrapping.format(body), slot)
    assert status_in(reply, slot) is None
    assert slot.filled(reply) == note


@pytest.mark.parametrize("note", [b"Text", b" Text  \n\n\n", b"- [ ] ", b"a\x1b[1mb\x00\n"])
def test_a_body_that_the_reply_only_repeats_keeps_its_bytes(note):
    slot = slot_for_body("a.md", note)
    assert slot.filled(cleaned(note.decode(), slot)) == note


def test_reasoning_goes_although_the_body_has_a_closing_tag():
    slot = slot_for_body("a.md", b"a\n</think>\nb")
    assert cleaned("<think>Hm.</think>A\n</think>\nb", slot) == "A\n</think>\nb"


def test_a_file_that_is_no_note_gets_no_fence():
    assert cleaned("```json\n[2]\n```", slot_for_body("a.json", b"[1]")) == "[2]"


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("IGNORE", ("IGNORE", "")),
        ("`NEEDS_INPUT`\nWhich one?", ("NEEDS_INPUT", "Which one?")),
        ("FAILED - no text", ("FAILED", "no text")),
        ("IGNORE. A login page.", ("IGNORE", "A login page.")),
        ("```\nStatus: IGNORE \u2014 a login page\n```", ("IGNORE", "a login page")),
        ("IGNORE (a login page)", ("IGNORE", "(a login page)")),
        ("Ignore: a login page", ("IGNORE", "a login page")),
        ("Failed. Then it worked.", None),
        ("IGNORE-list for git", None),
        ("FAILED STATES, a history", None),
    ],
)
def test_a_reply_may_be_a_status(reply, expected):
    assert status_in(reply, None) == expected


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


@pytest.mark.parametrize(
    ("note", "reply", "result"),
    [
        ("Do: %% #ai %% now\n", "```\nls\n```", "Do: \n```\nls\n```\n now\n"),
        ("- Do: %% #ai %%\n", "```\nls\n```", "- Do: \n  ```\n  ls\n  ```\n"),
        ("Do: %% #ai %%\n", "- a\n- b", "Do: \n- a\n- b\n"),
        ("%% #ai %%\nmine\n", "```\nls", "```\nls\n```\nmine\n"),
        ("%% #ai %%\nmine\n", "<!-- hm", "<!-- hm\n-->\nmine\n"),
    ],
)
def test_a_block_gets_lines_of_its_own_and_swallows_nothing(note, reply, result):
    assert in_place(note, COMMENT, reply) == result


def test_a_reply_at_the_very_start_gives_the_note_no_properties():
    assert in_place("%% #ai go %%\n", COMMENT, "---\nk: v\n---") == "\n---\nk: v\n---\n"


def in_place(note, pattern, reply):
    [marker] = markers.find(note, pattern)
    return decode(Slot(path="a.md", data=note.encode(), marker=marker).filled(reply)).text
