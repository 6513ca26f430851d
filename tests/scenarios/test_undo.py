"""`undo` takes a run back, and keeps what came after it."""

from tests.support.lab import copier
from tests.support.nodes import editor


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
