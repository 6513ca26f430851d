"""A note with several markers: each is answered once, also among twins and on its way elsewhere."""

import pytest

from tests.support.nodes import APPEND, watcher

MARKER = "%% #ai translate %%"
OLD = f"Bonjour.\n{MARKER}\n"
NEW = f"Guten Tag.\n{MARKER}\n\n" + "Prose.\n" * 12
REMOVES = {"post_process_action": "remove_trigger_content"}


def answerer(body="true", **keys):
    return watcher(body=body, trigger_content_pattern="%% #ai.*?%%", **keys)


def test_a_twin_typed_above_an_answered_marker_is_the_one_that_runs(lab):
    lab.configure(answerer())
    lab.write("In/a.md", OLD)
    lab.tick()
    lab.write("In/a.md", NEW + OLD)
    assert lab.tick() == ["A:In/a.md"]
    assert "Guten Tag" in lab.prompt()
    assert "Bonjour" not in lab.prompt()

    lab.write("In/a.md", NEW)
    assert lab.tick() == []


def test_a_twin_typed_above_while_the_job_waits_is_not_the_one_that_is_removed(lab):
    lab.configure(answerer(approval="before_apply", **REMOVES))
    lab.write("In/a.md", OLD)
    lab.tick()
    run = lab.last_run()
    lab.write("In/a.md", NEW + OLD)
    lab.command("approve", run)
    assert lab.read("In/a.md") == NEW + "Bonjour.\n"
    assert lab.tick() == ["A:In/a.md"]


def test_deleting_a_twin_cancels_its_own_job_and_leaves_the_other_owed(lab):
    lab.configure(answerer(approval="before_apply", **REMOVES))
    lab.write("In/a.md", NEW + OLD)
    lab.tick()
    lab.edit("In/a.md", f"{MARKER}\n", "")
    assert lab.tick() == ["A:In/a.md"]
    assert "Bonjour" in lab.prompt()
    assert sorted(lab.properties(task)["status"] for task in lab.tasks()) == [
        "IGNORE",
        "NEEDS_INPUT",
    ]


def test_a_twin_that_an_ai_run_writes_starts_nothing(lab):
    lab.configure(answerer(f'printf "\\nAgain:\\n%s\\n" "{MARKER}" >> In/a.md', ai=True, **REMOVES))
    lab.write("In/a.md", OLD)
    assert lab.tick() == ["A:In/a.md"]
    assert lab.read("In/a.md") == f"Bonjour.\n\nAgain:\n{MARKER}\n"


@pytest.mark.parametrize("second", [MARKER, "%% #ai shorten %%"], ids=["twin", "other"])
def test_an_old_version_with_two_markers_that_sync_brings_back_starts_no_run(lab, second):
    original = f"{OLD}\nHello.\n{second}\n"
    lab.configure(answerer(APPEND, **REMOVES))
    lab.write("In/a.md", original)
    assert len(lab.tick()) == 2
    lab.write("In/a.md", original)
    assert lab.tick() == []


@pytest.mark.parametrize("second", [MARKER, "%% #ai shorten %%"], ids=["twin", "other"])
@pytest.mark.parametrize("removal", [{}, REMOVES], ids=["standing", "removed"])
def test_a_note_is_moved_only_when_its_last_marker_is_answered(lab, second, removal):
    lab.configure(answerer(move_to="Done", **removal))
    lab.write("In/a.md", f"{OLD}\nHello.\n{second}\n")
    assert lab.tick() == ["A:In/a.md", "A:In/a.md"]
    assert lab.names("In") == []
    assert lab.read("Done/a.md").count("#ai") == (0 if removal else 2)


def test_nor_does_it_cease_to_match_before_that(lab):
    closes = {"when": {"status": "open"}, "set_properties": {"status": "done"}}
    lab.configure(answerer(ai=True, **closes, **REMOVES))
    lab.write("In/a.md", f"---\nstatus: open\n---\n{OLD}\nHello.\n%% #ai shorten %%\n")
    assert len(lab.tick()) == 2
    assert lab.properties("In/a.md") == {"status": "done"}


def test_a_marker_typed_during_the_run_keeps_the_note_in_its_folder_too(lab):
    types = 'test -e "$LAB/typed" || echo "%% #ai more %%" >> "$VAULT/In/a.md"; touch "$LAB/typed"'
    lab.configure(answerer(types, move_to="Done", **REMOVES))
    lab.write("In/a.md", OLD)
    assert len(lab.tick()) == 2
    assert lab.read("Done/a.md") == "Bonjour.\n"


def test_a_marker_that_was_cancelled_by_its_deletion_is_not_adopted(lab):
    lab.configure(answerer(approval="before_apply"))
    lab.write("In/a.md", OLD)
    lab.tick()
    lab.write("In/a.md", "Bonjour.\n")
    lab.tick()
    lab.write("In/a.md", OLD)
    (lab.root / ".reconcile/manifest.jsonl").unlink()
    assert lab.tick() == ["A:In/a.md"]


@pytest.mark.parametrize(("text", "status"), [(OLD, "COMPLETED"), ("Bonjour.\n", "IGNORE")])
def test_a_markers_job_follows_its_note_out_of_the_nodes_folder(lab, text, status):
    lab.configure(answerer(APPEND, approval="before_apply", **REMOVES))
    lab.write("In/a.md", OLD)
    lab.tick()
    run = lab.last_run()
    lab.move("In/a.md", "Archive/a.md")
    lab.tick()
    lab.write("Archive/a.md", text)
    lab.command("approve", run)
    assert lab.task_status() == status
    assert lab.read("Archive/a.md") == ("Bonjour.\nA\n" if status == "COMPLETED" else text)


def test_the_prompt_tells_which_of_two_neighbouring_twins_is_meant(lab):
    lab.configure(answerer())
    lab.write("In/a.md", f"- pomme {MARKER}\n")
    lab.tick()
    lab.write("In/a.md", f"# Fruit\n- poire {MARKER}\n- pomme {MARKER}\n")
    lab.tick()
    assert lab.prompt().endswith(f"Yours is in line 2:\n\n> - poire {MARKER}\n")
