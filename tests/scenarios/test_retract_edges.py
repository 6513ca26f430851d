"""`retract` among lookalikes, lost records, unfinished work and private notes."""

import pytest

from tests.scenarios.test_lineage import CLOCK, live_through, stored
from tests.scenarios.test_retract import add_source, compiler, left_by, retract
from tests.support.faults import tick_that_dies_while_applying
from tests.support.lab import copier, node
from tests.support.nodes import watcher

MANIFEST = ".reconcile/manifest.jsonl"
OBEYS = watcher("W", 'sh "$RECONCILE_INPUT"')  # each source is a script


def roundup(**keys):
    body = 'cat Out/* > "$RECONCILE_OUTPUT"'
    return node("R", body, trigger_wait_for=["A"], output_path="R", **keys)


@pytest.fixture
def shared(lab):
    lab.configure(compiler())
    add_source(lab, "A", "Tides|from a 1", "Tides|from a 2")
    add_source(lab, "B", "Tides|from b")
    return lab


# No text is removed or doubled.


@pytest.mark.parametrize(
    "script",
    ["cp Mine.md P.md; echo more >> P.md", r"printf '## Notes\nclaim\n## Actions\nmore\n' > P.md"],
    ids=["quoted", "same headings"],
)
def test_a_persons_older_note_is_not_taken_for_a_deleted_output(lab, script):
    mine = "## Notes\nmy notes\n## Actions\n- call\n"
    lab.configure(OBEYS)
    lab.write("Mine.md", mine)
    add_source(lab, "A", script)
    (lab.root / "P.md").unlink()

    result = retract(lab, "In/A.md")

    assert result["changes"] == []
    assert lab.read("Mine.md") == mine


def test_a_note_that_may_only_have_been_quoted_is_named_and_left(lab):
    lab.configure(OBEYS)
    lab.write("Mine.md", "one\ntwo\n")
    add_source(lab, "A", "cp Mine.md P.md; echo more >> P.md")
    (lab.root / "P.md").unlink()
    lab.write("Mine.md", "one\ntwo\nthree\n")

    result = retract(lab, "In/A.md")

    assert result["changes"] == []
    assert "Mine.md is much like it" in left_by(result)["P.md"]


@pytest.mark.parametrize(
    ("provenance", "new_path", "edit"),
    [(True, "B.md", "3"), (False, "Moved/S - A.md", "3"), (False, "B.md", "three\n3")],
    ids=["by its sources", "by its name", "by all its lines"],
)
def test_one_runs_output_is_known_after_a_correction_and_a_move(lab, provenance, new_path, edit):
    lab.configure(copier(provenance=provenance))
    add_source(lab, "S", "one", "two", "three")
    lab.edit("Out/S - A.md", "three", edit)
    lab.move("Out/S - A.md", new_path)

    retract(lab, "In/S.md")

    assert lab.read(new_path) == "3\n"


def test_a_lost_manifest_does_not_join_sources_that_had_one_path(lab):
    lab.configure(compiler(move_to="Filed"))
    add_source(lab, "Untitled", "T|first")
    (lab.root / MANIFEST).unlink()
    lab.tick()
    add_source(lab, "Untitled", "T|second")

    result = retract(lab, "Filed/Untitled 2.md")

    assert len(result["runs"]) == 1
    assert lab.read("Wiki/T.md") == "first\n"


def test_a_filed_source_can_be_retracted_after_a_lost_manifest(lab):
    lab.configure(compiler(move_to="Filed"))
    add_source(lab, "S", "T|first")
    lab.edit("Filed/S.md", "first", "first, annotated")
    (lab.root / MANIFEST).unlink()
    lab.tick()

    retract(lab, "Filed/S.md")

    assert lab.names("Wiki") == []


def test_an_undo_of_a_retraction_does_not_double_what_a_new_run_has_written(shared):
    retraction = retract(shared, "In/A.md")["id"]
    shared.cli("run", "W", "--input", "In/A.md")

    assert "has worked on its source again" in shared.cli("undo", retraction, code=1)

    assert shared.read("Wiki/Tides.md").count("from a 1") == 1


def test_a_heading_that_only_has_the_sources_name_within_a_word_stays(lab):
    lab.configure(compiler())
    add_source(lab, "AI", "T|## Details", "T|a")
    add_source(lab, "B", "T|b")

    retract(lab, "In/AI.md")

    assert lab.read("Wiki/T.md") == "## Details\nb\n"


# What stays of a source is named.


def test_a_line_that_another_run_has_moved_to_another_page_is_named(lab):
    lab.configure(OBEYS)
    lab.write("P.md", "mine\n")
    add_source(lab, "A", "echo 'wrong claim' >> P.md")
    add_source(lab, "B", "grep wrong P.md > Q.md; echo mine > P.md")

    result = retract(lab, "In/A.md")

    assert "has rewritten or moved 1 line" in left_by(result)["P.md"]


def test_a_roundup_that_awaited_approval_is_named(lab):
    lab.configure(copier(), roundup(approval="before_apply"))
    lab.fill(1)
    lab.tick()
    waiting = lab.last_run()
    first = retract(lab, "In/0.md")
    lab.cli("approve", waiting)

    second = retract(lab, "In/0.md")

    assert f"run {waiting} has read it too" in first["left"][0]["reason"]
    assert second["changes"][0]["kind"] == "deleted"
    assert lab.names("R") == []


def test_a_write_before_a_crash_is_known_although_a_person_has_edited_the_page(lab):
    lab.configure(compiler())
    lab.write("Wiki/T.md", "mine\n")
    lab.write("Wiki/U.md", "mine\n")
    lab.write("In/A.md", "T|from a\nU|from a\n")
    tick_that_dies_while_applying(lab, 1)
    lab.edit("Wiki/T.md", "mine\n", "top\nmine\n")
    lab.tick()

    retract(lab, "In/A.md")

    assert lab.read("Wiki/T.md") == "top\nmine\n"


def test_a_retracted_claim_does_not_come_back_with_the_next_retraction(lab):
    rewriter = node("R", "cat Out/* > All.md", trigger_wait_for=["A"])
    lab.configure(copier(), rewriter)
    lab.write("In/Bread.md", "Bread needs flour.\n")
    add_source(lab, "Tides", "Tides are slow.")
    retract(lab, "In/Bread.md")
    add_source(lab, "Cat", "Cats sleep.")

    result = retract(lab, "In/Cat.md")

    assert lab.read("All.md") == "Tides are slow.\n"
    assert "did not come back" in left_by(result)["All.md"]


def test_a_link_whose_text_has_followed_a_rename_too_is_still_the_runs(lab):
    lab.configure(OBEYS)
    add_source(lab, "Old one", "echo 'so [[In/Old one#h|Old one]], [Old one](Old%20one.md)' > P.md")
    lab.move("In/Old one.md", "In/New.md")
    lab.write("P.md", "so [[In/New#h|New]], [New](New.md)\nmine\n")

    retract(lab, "In/New.md")

    assert lab.read("P.md") == "mine\n"


def test_the_first_of_several_appended_texts_leaves_no_gap(lab):
    lab.configure(watcher(append_to="Log", append_text="Read {{title}}."))
    add_source(lab, "A", "a")
    add_source(lab, "B", "b")

    retract(lab, "In/A.md")

    assert lab.read("Log.md") == "Read B.\n"


def test_a_renamed_page_is_still_known_after_a_retraction_has_found_it(shared):
    shared.move("Wiki/Tides.md", "Sea/Waves.md")
    shared.write("Sea/Waves.md", shared.read("Sea/Waves.md") + "mine\n")
    retract(shared, "In/A.md")
    assert shared.read("Sea/Waves.md") == "from b\nmine\n"

    retract(shared, "In/B.md")

    assert shared.read("Sea/Waves.md") == "mine\n"


# After an undo, no run starts that was not owed, and none is missed.


def test_an_undo_of_a_retraction_leaves_held_backlog_held(lab):
    lab.configure(compiler())
    lab.fill(4)
    lab.tick()
    lab.configure(compiler(), copier("P", ai=True, backlog_limit=1))
    assert lab.tick() == []

    lab.cli("undo", retract(lab, "In/1.md")["id"])

    assert lab.tick() == []


def test_an_undo_of_a_retraction_does_not_pay_again_for_staged_work(lab):
    lab.configure(compiler(), copier("L", ai=True, approval="before_apply"))
    add_source(lab, "S", "T|one")

    lab.cli("undo", retract(lab, "In/S.md")["id"])

    assert lab.tick() == []


def test_an_undo_of_a_retraction_owes_the_edit_that_was_owed(lab):
    lab.configure(compiler(), node("U", "true", input_path="In", input_type="updated_file"))
    add_source(lab, "S", "T|one")
    lab.write("In/S.md", "T|two\n")
    assert len(lab.owed()) == 1

    lab.cli("undo", retract(lab, "In/S.md")["id"])

    assert lab.tick() == ["U:In/S.md"]


def test_an_undo_of_a_retraction_owes_the_roundup_that_was_owed(lab):
    lab.configure(copier(), roundup())
    lab.command("pause", "R")
    lab.fill(1)
    lab.tick()
    assert len(lab.owed()) == 1

    lab.cli("undo", retract(lab, "In/0.md")["id"])

    assert len(lab.owed()) == 1


# What is private.


@pytest.mark.parametrize("command", [("blame", "Out/Diary - A.md"), ("retract", "Privat/Diary.md")])
def test_a_private_source_is_not_named(lab, command):
    lab.configure(copier(move_to="Private"), private=["Private/"])
    add_source(lab, "Diary", "x")

    assert "Private/Diary" not in lab.cli(*command, "--json", code={0, 1})


def test_a_note_that_is_moved_unchanged_into_a_private_folder_is_forgotten(lab):
    lab.configure(OBEYS, CLOCK, private=["Private/"])
    lab.write("P.md", "a secret\nx\ny\n")
    add_source(lab, "A", r"printf 'x\ny\n' > P.md")
    lab.move("P.md", "Private/P.md")

    live_through(lab, 0)

    assert "a secret" not in stored(lab)


# The reports.


def test_spend_counts_no_retraction_as_a_run(shared):
    retract(shared, "In/A.md")

    assert "(retract)" not in shared.cli("spend")


def test_the_dashboard_does_not_call_a_retracted_run_not_applied(shared):
    retract(shared, "In/A.md")
    shared.tick()

    assert "not applied" not in shared.read("_Settings_/Reconcile.md")


def test_a_retraction_that_changed_no_file_can_be_undone_as_it_says(lab):
    lab.configure(watcher(set_properties={"status": "done"}))
    add_source(lab, "S", "x")
    result = retract(lab, "In/S.md")
    assert "takes that back" in result["message"]

    lab.cli("undo", result["id"])


@pytest.mark.parametrize("place", ["blame", "lineage"])
def test_a_secret_is_neither_shown_nor_stored(lab, place):
    key = "sk-abcdef1234567890abcdef"
    lab.configure(OBEYS)
    lab.write("secrets.yaml", f"executors:\n  fake:\n    env:\n      API_KEY: {key}\n")
    lab.write("P.md", f"key {key}\nx\n")
    lab.write("Q.md", f"key {key}\n")
    add_source(lab, "A", "echo x > P.md")

    assert key not in (lab.cli("blame", "Q.md") if place == "blame" else stored(lab))
