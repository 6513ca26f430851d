"""`undo` takes a run back, and keeps what came after it."""

import pytest

from tests.support.lab import copier
from tests.support.nodes import APPEND, editor, watcher

TIDES = "Neap tides follow the quarter moons.\n"


def test_undo_keeps_later_edits_and_triggers_nothing(lab):
    body = "echo agent >> In/a.md; echo new > New.md; rm Old.md"
    lab.configure(
        editor(body, input_type="updated_file"),
        copier("B", input_type="updated_file", input_path="Old.md"),
    )
    lab.write("In/a.md", "first\n\nlast\n")
    lab.write("Old.md", "old\n")
    lab.tick()
    run = lab.json("log", "A")["runs"][0]["id"]
    assert lab.read(".trash/Old.md") == "old\n"
    lab.cli("undo", run)
    assert lab.tick() == []
    assert lab.names(".") == ["Old.md", "orchestrator.yaml"]
    assert "already" in lab.cli("undo", run, code=1)
    lab.write("In/a.md", "first, again\n\nlast\n")
    lab.tick()
    lab.edit("In/a.md", "first", "later edit")
    lab.cli("undo", lab.json("log", "A")["runs"][0]["id"])
    assert lab.read("In/a.md") == "later edit, again\n\nlast\n"


def test_undo_refuses_an_overlap_and_names_it(lab):
    lab.configure(copier())
    lab.write("In/a.md", "text\n")
    lab.tick()
    lab.write("Out/a - A.md", "text, and my own thoughts\n")
    assert "Out/a - A.md" in lab.cli("undo", lab.last_run(), code=1)
    assert lab.names("Out") == ["a - A.md"]


def filed_untitled(lab, **keys):
    lab.configure(watcher(move_to="Done", **keys))
    lab.write("In/Untitled.md", TIDES)
    lab.tick()
    return lab.last_run()


@pytest.mark.parametrize("keys", [{}, {"set_properties": {"done": True}}, {"body": APPEND}])
@pytest.mark.parametrize("is_filed_too", [False, True])
def test_undo_of_a_move_leaves_a_new_note_of_that_name_alone(lab, keys, is_filed_too):
    run = filed_untitled(lab, **keys)
    lab.write("In/Untitled.md", "Buy milk.\n")
    if is_filed_too:
        lab.tick()

    assert lab.command("undo", run).ok

    back = "In/Untitled.md" if is_filed_too else "In/Untitled 2.md"
    assert lab.read(back) == TIDES
    assert len(lab.names("In") + lab.names("Done")) == 2
    assert lab.tick() == ([] if is_filed_too else ["A:In/Untitled.md"])


@pytest.mark.parametrize(
    ("moved_to", "ends_at"),
    [
        ("Done/Untitled.md", "In/Untitled.md"),
        ("Done/Tides.md", "In/Tides.md"),
        ("Archive/Untitled.md", "Archive/Untitled.md"),
    ],
)
def test_undo_keeps_the_name_or_folder_that_a_person_has_chosen_since(lab, moved_to, ends_at):
    run = filed_untitled(lab, set_properties={"done": True})
    lab.move("Done/Untitled.md", moved_to)
    assert lab.command("undo", run).ok
    assert lab.read(ends_at) == TIDES
    assert len(lab.names("In") + lab.names("Done") + lab.names("Archive")) == 1
    assert lab.tick() == []


def test_undo_takes_a_later_edit_along_on_the_way_back(lab):
    run = filed_untitled(lab, set_properties={"done": True})
    lab.edit("Done/Untitled.md", "quarter", "half")
    assert lab.command("undo", run).ok
    assert lab.read("In/Untitled.md") == TIDES.replace("quarter", "half")
    assert lab.names("Done") == []


def test_a_deleted_note_comes_back_beside_a_new_one_of_its_name(lab):
    lab.configure(watcher(body="rm Old.md"))
    lab.write("Old.md", TIDES)
    lab.write("In/a.md", "go\n")
    lab.tick()
    run = lab.last_run()
    lab.write("Old.md", "Buy milk.\n")
    assert lab.command("undo", run).ok
    assert lab.read("Old.md") == "Buy milk.\n"
    assert lab.read("Old 2.md") == TIDES


@pytest.fixture
def output_renamed(lab):
    """The id of a run whose output folder has been renamed since."""
    lab.configure(copier())
    lab.write("In/a.md", TIDES)
    lab.tick()
    run = lab.last_run()
    lab.move("Out", "Summaries")
    lab.tick()
    return run


def test_undo_follows_an_output_into_a_renamed_folder(lab, output_renamed):
    assert "Summaries/a - A.md" in lab.cli("undo", output_renamed)
    assert lab.names("Summaries") == []
    assert lab.read("In/a.md") == TIDES


def test_undo_refuses_if_it_cannot_find_the_output(lab, output_renamed):
    lab.edit("Summaries/a - A.md", "quarter", "half")
    assert "Out/a - A.md cannot be found" in lab.cli("undo", output_renamed, code=1)
    assert lab.names("Summaries") == ["a - A.md"]
    assert lab.names("In") == ["a.md"]
