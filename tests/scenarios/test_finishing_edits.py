"""What is done to an input once its job has succeeded or failed."""

import pytest

from tests.support.lab import COPY, copier
from tests.support.nodes import watcher
from tests.support.notes import note


def test_finishing_edits_leave_every_other_byte(lab):
    finish = {"status": "done", "draft": None, "on": "{{date}}", "time": "17:30"}
    lab.configure(
        copier(set_properties=finish, move_to="../Done", input_path="P/In"),
        copier("B", input_path="P/Done"),
    )
    lab.at("2027-01-05T12:00Z")
    lab.write(
        "P/In/a.md", "\ufeff---\r\n# c\r\nStatus:   new\r\ndraft: yes\r\nz: 'q'\r\n---\r\nText"
    )
    assert lab.tick() == ["A:P/In/a.md", "B:P/Done/a.md"]
    assert lab.names("P/In") == []
    header = '# c\r\nStatus: done\r\nz: \'q\'\r\n"on": 2027-01-05\r\ntime: "17:30"\r\n'
    assert lab.read("P/Done/a.md") == f"\ufeff---\r\n{header}---\r\nText"
    assert not (lab.root / ".trash").exists()


@pytest.mark.parametrize("input_type", ["new_file", "updated_file"])
def test_on_failure_edits_the_input_and_that_is_no_reason_to_try_again(lab, input_type):
    rules = {"set_properties": {"problem": "{{error}}"}}
    lab.configure(copier(body="exit 7", max_retries=0, on_failure=rules, input_type=input_type))
    lab.write("In/a.md", "text\n")
    assert len(lab.tick()) == 1
    assert lab.tick() == []
    assert lab.properties("In/a.md") == {"problem": "exit code 7"}
    assert lab.states() == ["failed"]


def test_a_failed_job_stays_in_sight_when_on_failure_moves_its_input_away(lab):
    body = 'test -e "$LAB/mended" && ' + COPY
    lab.configure(copier(body=body, max_retries=0, on_failure={"move_to": "Failed"}))
    lab.write("In/a.md", "text\n")
    lab.tick()
    [planned] = lab.owed()
    assert planned.job.path == "Failed/a.md"
    assert planned.state == "failed"
    (lab.home / "mended").touch()
    lab.command("retry")
    assert lab.tick() == ["A:Failed/a.md"]
    assert lab.owed() == []


@pytest.mark.parametrize(
    ("move_to", "folder"),
    [("../Done", "P/x/Done"), ("{{folder}}/Done", "P/x/In/Done"), ("../../../../Done", "P/x/In")],
)
def test_a_note_is_dated_and_moved_from_its_own_folder_but_not_out_of_the_vault(
    lab, move_to, folder
):
    lab.configure(watcher(input_path="P/*/In", move_to=move_to, set_properties={"on": "{{date}}"}))
    lab.at("2031-03-04T12:00:00+00:00")
    lab.write("P/x/In/a.md", note(id=1))
    assert len(lab.tick()) == 1
    assert lab.tick() == []
    assert "2031-03-04" in lab.read(f"{folder}/a.md")


def test_a_job_that_has_failed_writes_the_reason_into_its_input_and_rests(lab):
    failure = {"set_properties": {"why": "{{error}}", "day": "{{date}}"}}
    lab.configure(watcher(body="echo 'no: luck' >&2; exit 3", max_retries=1, on_failure=failure))
    lab.at("2031-03-04T12:00:00+00:00")
    lab.write("In/a.md", note(id=1))
    lab.tick()
    assert lab.read("In/a.md") == note(id=1)
    lab.wait(61)
    lab.tick()
    assert lab.read("In/a.md") == note(id=1, why='"exit code 3: no: luck"', day="2031-03-04")
    lab.wait(3600)
    assert lab.tick() == []


def test_the_notes_linked_to_op_1_go_to_the_trash_and_those_of_op_12_stay(lab):
    lab.configure(watcher(trash_linked={"folder": "../Tasks", "property": "issue"}))
    lab.write("In/OP-1 First.md", note(id="OP-1"))
    links = {"a": "[[OP-1 First]]", "b": "OP-1", "c": "[[OP-12 First]]", "d": "OP-12"}
    for name, link in links.items():
        lab.write(f"Tasks/{name}.md", note(issue=f'"{link}"'))
    lab.tick()
    assert lab.names("Tasks") == ["c.md", "d.md"]
    assert sorted(file.name for file in (lab.root / ".trash").rglob("*.md")) == ["a.md", "b.md"]


def test_running_out_of_visits_applies_on_failure(lab):
    failure = {"set_properties": {"turn": "blocked", "why": "{{error}}"}}
    lab.configure(
        watcher("A", when={"turn": "a"}, set_properties={"turn": "b"}),
        watcher("B", when={"turn": "b"}, set_properties={"turn": "a"}),
        defaults={"max_visits": 2, "on_failure": failure},
    )
    lab.write("In/a.md", note(turn="a"))
    assert lab.tick() == ["A:In/a.md", "B:In/a.md"] * 2
    properties = lab.properties("In/a.md")
    assert properties["turn"] == "blocked"
    assert "max_visits (2)" in properties["why"]
    lab.edit("In/a.md", "turn: blocked", "turn: a")
    assert lab.tick() == ["A:In/a.md", "B:In/a.md"] * 2


CONFLICTED = "---\n<<<<<<< HEAD\na: 1\n=======\na: 2\n>>>>>>> theirs\n---\nSome text.\n"


@pytest.fixture
def held_for_its_header(lab):
    lab.configure(watcher(set_properties={"done": True}, move_to="Done"))
    lab.write("In/a.md", CONFLICTED)
    lab.tick()
    assert lab.read("In/a.md") == CONFLICTED
    assert "git conflict marks" in lab.owed()[0].reason
    return lab.last_run()


def test_a_header_that_is_mended_gets_its_properties_with_no_other_run(lab, held_for_its_header):
    lab.write("In/a.md", "---\na: 2\n---\nSome text.\n")
    lab.command("approve", held_for_its_header)
    assert lab.properties("Done/a.md") == {"a": 2, "done": True}
    assert lab.all_runs() == ["A:In/a.md"]


def test_a_yes_without_mending_applies_the_rest(lab, held_for_its_header):
    lab.command("approve", held_for_its_header)
    assert lab.read("Done/a.md") == CONFLICTED
    assert "were not set" in lab.read(lab.task())
