"""Seeded properties of the merge and the in-place edits, and fuzzing of our own parsers."""

import contextlib
from datetime import UTC, datetime

import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st

from reconcile.changes.merge import Overlap, merge, merge_text
from reconcile.config import yaml_source
from reconcile.manifest import file as manifest_file
from reconcile.model.errors import FatalError
from reconcile.model.jobs import Job
from reconcile.model.records import Paused
from reconcile.tasks import read, write
from reconcile.vault import edit, markers, names
from reconcile.vault.encoding import decode, plain
from reconcile.vault.note import digest, parse, read_note, skim

PIECES = ["---", "\n", "\r\n", "\r", " ", "\t", ":", ": ", "- ", "#", "%%", "#ai", "`", "```"]
PIECES += ["[[", "]]", "{{", "'", '"', "&a", "*a", "|", "key", "é", "가", "\u2028", "\x00", "\\"]
PIECES += ["## Decision", "- [x] Approve", "Comment:", "status: "]
messy = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)
notes = st.one_of(messy, st.builds("---\n{}\n---\n{}".format, messy, messy))
lines = st.lists(st.sampled_from(["", "a", "b c", "- a", "a b c d"]), max_size=8)
changes = st.lists(
    st.tuples(st.sampled_from(["line", "word", "delete"]), st.integers(0, 99)), max_size=4
)
many = settings(max_examples=400)
NOON = datetime(2027, 1, 5, 12, tzinfo=UTC)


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
    (vault, typed), (run, written) = changed(base, user_steps, "U"), changed(base, run_steps, "R")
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


@many
@given(notes, st.one_of(messy, st.text()), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_setting_a_property_leaves_all_other_bytes(text, value, encoding):
    data, before = text.encode(encoding), parse(text)
    with contextlib.suppress(edit.CannotEdit):
        edited = edit.set_properties(data, {"mine": value})
        after = parse(decode(edited).text)
        assert after.body == before.body and edited.startswith(decode(data).mark)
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
        assert comment.startswith("%%") and comment.endswith("%%") and "#ai" in comment
        rest = markers.remove(text.encode(), pattern, found.key).decode()
        tail = text[found.end :]
        assert rest in [
            text[: found.start] + tail.removeprefix(end) for end in ("", "\n", "\r\n", "\r")
        ]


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


@many
@given(messy, messy, messy)
def test_no_text_of_an_agents_can_tick_a_box_or_set_a_status(reason, diff, path):
    note = write.new(Job("A", "file:1", "created", path=path, question=reason), NOON, {}, "")
    question = write.Question("token", reason, diff=diff)
    change = write.Update(
        properties={"status": "NEEDS_INPUT", "error": reason}, log=reason, question=question
    )
    task = read.read(read_note("a.md", write.update(note, change, NOON)))
    assert (task.status, task.asked, task.ticked, task.comment) == ("NEEDS_INPUT", "token", (), "")


@many
@given(notes)
def test_any_note_can_be_read_and_updated_as_a_task_note(text):
    updated = write.update(
        text.encode(), write.Update(properties={"status": "FAILED"}, log="x"), NOON
    )
    assert read.read(read_note("a.md", updated)).status == "FAILED"


@many
@given(st.integers(0, 400), st.binary(max_size=4))
def test_a_damaged_manifest_gives_a_message_or_no_more_than_its_records(place, junk):
    records = [Paused(float(number), "A", True) for number in range(5)]
    data = manifest_file.HEADER + manifest_file.encode(records)
    torn, _ = manifest_file.parse(data[:place])
    assert torn == records[: len(torn)] and len(torn) >= data[:place].count(b"\n") - 1
    with contextlib.suppress(FatalError):
        assert len(manifest_file.parse(data[:place] + junk + data[place:])[0]) <= len(records)


@many
@given(messy)
def test_any_config_text_is_a_mapping_or_a_message(text):
    with contextlib.suppress(FatalError):
        assert isinstance(yaml_source.parse("orchestrator.yaml", plain(text.encode())), dict)


@many
@given(st.one_of(messy, st.text(min_size=200)))
def test_a_safe_name_is_one_short_visible_name(text):
    name = names.safe_name(text)
    assert 0 < len(name.encode()) <= names.NAME_BYTES and name[0] != "."
    assert not set(name) & set('/\\:#^|[]*?"<>\n\0')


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


@settings(max_examples=3000)
@given(
    st.one_of(
        st.lists(entries, max_size=3).map(lambda e: "\n".join(["---", *e, "---", "x"])), notes
    )
)
@example('---\ntitle: A b\nsource: https://example.com/a\nby: "[[A]]"\ntags:\n  - x\n---\nText')
def test_the_short_cut_to_properties_agrees_with_the_parser(text):
    note = parse(text := plain(text.encode()))
    assert skim("a.md", text) == (note.properties, note.body, note.flaw)
