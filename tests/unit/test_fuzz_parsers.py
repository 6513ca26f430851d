"""Whatever a task note, a manifest, a config or a name holds, it gives a result or a message."""

import contextlib
from datetime import UTC, datetime

from hypothesis import given
from hypothesis import strategies as st

from reconcile.config import yaml_source
from reconcile.manifest import file as manifest_file
from reconcile.model.errors import FatalError
from reconcile.model.jobs import Job
from reconcile.model.records import Paused
from reconcile.tasks import read, write
from reconcile.vault import names
from reconcile.vault.encoding import plain
from reconcile.vault.note import read_note
from tests.support.strategies import many, messy, notes

NOON = datetime(2027, 1, 5, 12, tzinfo=UTC)


@many
@given(messy, messy, messy)
def test_no_text_of_an_agents_can_tick_a_box_or_set_a_status(reason, diff, path):
    note = write.new(Job("A", "file:1", "created", path=path, question=reason), NOON, {}, "")
    question = write.Question("token", reason, diff=diff)
    change = write.Update(
        properties={"status": "NEEDS_INPUT", "error": reason}, log=reason, question=question
    )
    task = read.read(read_note("a.md", write.update(note, change, NOON)))
    assert task.status == "NEEDS_INPUT"
    assert task.asked == "token"
    assert task.ticked == ()
    assert task.comment == ""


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
    assert torn == records[: len(torn)]
    assert len(torn) >= data[:place].count(b"\n") - 1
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
    assert 0 < len(name.encode()) <= names.NAME_BYTES
    assert name[0] != "."
    assert not set(name) & set('/\\:#^|[]*?"<>\n\0')
