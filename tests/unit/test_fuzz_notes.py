"""Seeded properties of reading notes and of editing them in place."""

import contextlib

import yaml
from hypothesis import example, given
from hypothesis import strategies as st

from reconcile.vault import edit, markers
from reconcile.vault.encoding import decode, plain
from reconcile.vault.header import parse_for_editing
from reconcile.vault.note import digest, parse, skim
from tests.support.strategies import examples, many, messy, notes


@many
@given(notes, st.one_of(messy, st.text()), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_setting_a_property_leaves_all_other_bytes(text, value, encoding):
    data = text.encode(encoding)
    before = parse_for_editing(text)
    with contextlib.suppress(edit.CannotEdit):
        edited = edit.set_properties(data, {"mine": value})
        after = parse(decode(edited).text)
        assert after.body == before.body
        assert edited.startswith(decode(data).mark)
        assert [b.raw for b in after.blocks if b.key != "mine"] == [b.raw for b in before.blocks]
        assert after.properties["mine"] in (value, "")


@many
@given(st.one_of(messy, st.text()), st.one_of(messy, st.text()))
def test_any_text_stays_text_in_a_yaml_header(key, value):
    assert yaml.safe_load(edit.render(key[:50], value)) == {key[:50]: value}


@many
@given(notes)
@example("%% mine %% prose %% #ai do this %%")
def test_removing_a_marker_takes_out_only_that_marker(text):
    pattern = r"%%.*?#ai\b.*?%%"
    for found in markers.find(text, pattern):
        comment = text[found.start : found.end]
        assert comment.startswith("%%")
        assert comment.endswith("%%")
        assert "#ai" in comment
        rest = markers.remove(text.encode(), pattern, found.key).decode()
        tail = text[found.end :]
        head = text[: found.start]
        assert rest in [head + tail.removeprefix(end) for end in ("", "\n", "\r\n", "\r")]


@many
@given(notes)
def test_a_parsed_note_is_its_text_and_line_ends_do_not_change_its_digest(text):
    assert parse(text).text == text
    unix = plain(text.encode())
    saved = (unix.encode(), unix.replace("\n", "\r\n").encode("utf-8-sig"), unix.encode("utf-16"))
    assert len({digest("a.md", data, frozenset()) for data in saved}) == 1


@many
@given(st.binary())
def test_any_bytes_survive_decoding(data):
    assert decode(data).encode(decode(data).text) == data


WORDS = [
    "a",
    "b c",
    "null",
    "~",
    "é",
    "1",
    "",
    " ",
    ":",
    "://",
    "#",
    '"',
    "'",
    "\\",
    "-",
    "\t",
    "\x85",
    "[[A]]",
]
values = st.lists(st.sampled_from(WORDS), max_size=3).map("".join)
entries = st.builds(
    str.format,
    st.sampled_from(["a: {}", 'b: "{}"', "c:", "- {}", '  - "{}"', "  - {}", "{}: 1"]),
    values,
)


@examples(3000)
@given(
    st.one_of(
        st.lists(entries, max_size=3).map(lambda e: "\n".join(["---", *e, "---", "x"])), notes
    )
)
@example('---\ntitle: A b\nsource: https://example.com/a\nby: "[[A]]"\ntags:\n  - x\n---\nText')
def test_the_short_cut_to_properties_agrees_with_the_parser(text):
    text = plain(text.encode())
    note = parse(text)
    assert skim("a.md", text) == (note.properties, note.body, note.flaw)
