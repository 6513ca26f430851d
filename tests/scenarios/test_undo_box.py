"""The Undo box of a completed task note, and what the note says after an undo."""

import itertools
import shutil
from unittest import mock

import pytest

from reconcile.changes import run_landing
from reconcile.lifecycle import close
from tests.support.faults import faulty_tick
from tests.support.lab import TASKS, copier, node, opened_lab

MANIFEST = ".reconcile/manifest.jsonl"
OUTPUT = "Out/a - A.md"
REWRITE = 'echo new > "$RECONCILE_INPUT"'


def complete(lab, *nodes):
    lab.configure(*(nodes or [copier()]))
    lab.write("In/a.md", "text\n")
    assert lab.tick() == ["A:In/a.md"]
    return lab.task("A - a")


def tick_undo(lab, task):
    lab.edit(task, "- [ ] Undo", "- [x] Undo")


def test_a_tick_together_with_queued_undoes_the_run_and_then_makes_it_again(lab):
    task = complete(lab, node("A", 'echo more >> "$RECONCILE_INPUT"', input_path="In"))
    tick_undo(lab, task)
    lab.edit(task, "status: COMPLETED", "status: QUEUED")
    assert lab.tick() == ["A:In/a.md"]
    assert lab.read("In/a.md") == "text\nmore\n"
    assert "- [ ] Undo" in lab.read(task)
    assert lab.tick() == []


def test_if_that_undo_is_refused_nothing_runs(lab):
    task = complete(lab)
    lab.write(OUTPUT, "mine\n")
    tick_undo(lab, task)
    lab.edit(task, "status: COMPLETED", "status: QUEUED")
    assert lab.tick() == []
    assert lab.task_status() == "COMPLETED"
    assert "- [ ] Undo" in lab.read(task)
    lab.edit(task, "status: COMPLETED", "status: QUEUED")
    assert lab.tick() == ["A:In/a.md"]


def test_what_is_typed_above_the_box_is_kept_and_does_not_stop_it(lab):
    task = complete(lab)
    lab.edit(task, "- [ ] Undo", "Wrong summary.\n\nReally.\n- [x] Undo")
    lab.tick()
    assert lab.names("Out") == []
    assert "Wrong summary.\n\nReally.\n" in lab.read(task)
    assert "[x] Undo" not in lab.read(task)


def test_a_note_of_a_renamed_node_that_sync_brings_back_is_corrected(lab):
    task = complete(lab)
    before_undo = lab.read(task)
    lab.command("undo", lab.last_run())
    lab.configure(copier("B", was="A"))
    lab.tick()
    lab.write(task, before_undo)
    lab.tick()
    assert lab.properties(task)["status"] == "UNDONE"


@pytest.mark.parametrize("how", ["box", "command"])
def test_after_an_undo_the_note_says_so_and_has_no_dead_link(lab, how):
    task = complete(lab)
    if how == "box":
        tick_undo(lab, task)
    else:
        assert lab.command("undo", lab.last_run()).ok
    assert lab.tick() == []
    assert lab.names("Out") == []
    assert lab.task_status() == "UNDONE"
    assert "was undone" in lab.read(task)
    assert "Out/" not in lab.read(task)
    assert "] Undo" not in lab.read(task)


@pytest.mark.parametrize("box", ["- [X] Undo", "* [ x] **Undo**", "- [x] Undo ✅ 2031-01-02"])
def test_the_box_counts_as_phones_and_plugins_save_it(lab, box):
    task = complete(lab)
    text = lab.read(task).replace("- [ ] Undo", box)
    lab.write(task, "\ufeff" + text.replace("\n", "\r\n"))
    lab.tick()
    assert lab.names("Out") == []
    assert "status: UNDONE\r\n" in lab.read(task)


def test_what_a_person_has_typed_around_the_box_stays(lab):
    task = complete(lab)
    lab.edit(task, "- [ ] Undo", "- [x] Undo too long\n- [ ] Mend the prompt")
    lab.tick()
    assert lab.task_status() == "UNDONE"
    assert "too long\n- [ ] Mend the prompt" in lab.read(task)


def test_a_renamed_note_has_a_working_box(lab):
    renamed = f"{TASKS}/Kept/mine.md"
    lab.move(complete(lab), renamed)
    tick_undo(lab, renamed)
    lab.tick()
    assert lab.names("Out") == []
    assert lab.properties(renamed)["status"] == "UNDONE"


def test_a_slip_can_be_taken_back_and_a_dry_run_changes_nothing(lab):
    task = complete(lab)
    lab.configure(copier(settle_seconds=15))
    tick_undo(lab, task)
    before = lab.everything()
    lab.cli("--dry-run")
    assert lab.everything() == before

    lab.command("pause")  # a command's tick does not stay for notes to settle
    assert lab.names("Out") != []
    lab.tick()
    assert lab.names("Out") == []


@pytest.mark.parametrize("is_ticked", [True, False])
def test_an_old_version_that_sync_brings_back_is_corrected_and_undoes_nothing(lab, is_ticked):
    task = complete(lab)
    unticked = lab.read(task)
    tick_undo(lab, task)
    ticked = lab.read(task)
    lab.tick()
    lab.write(OUTPUT, "text\n")
    lab.write(task, ticked if is_ticked else unticked)
    lab.tick()
    assert lab.read(OUTPUT) == "text\n"
    assert lab.task_status() == "UNDONE"


def test_a_refusal_is_explained_counts_once_and_may_be_tried_again(lab):
    task = complete(lab, node("A", REWRITE, input_path="In"))
    lab.write("In/a.md", "mine\n")
    tick_undo(lab, task)
    ticked = lab.read(task)
    lab.tick()
    assert lab.read("In/a.md") == "mine\n"
    assert lab.task_status() == "COMPLETED"
    remark = lab.read(task).partition("- [ ] Undo")[0]
    assert "> Nothing was undone" in remark
    assert "later edit" in remark

    lab.write("In/a.md", "new\n")
    lab.write(task, ticked)
    lab.tick()
    assert lab.read("In/a.md") == "new\n"

    tick_undo(lab, task)
    lab.tick()
    assert lab.read("In/a.md") == "text\n"


def test_an_undo_that_falls_short_says_what_is_left(lab):
    task = complete(lab, copier(body='echo x > "$RECONCILE_OUTPUT"; echo y > Out/more.md'))
    (lab.root / "Out/more.md").unlink()
    lab.write("Kept/edited.md", "other words\n")
    tick_undo(lab, task)
    lab.tick()
    assert lab.task_status() == "UNDONE"
    assert "Undone in part" in lab.read(task)
    assert "Out/more.md cannot be found" in lab.read(task)


@pytest.mark.parametrize(
    ("lost", "reason"), [(".reconcile/applied", "keep_days"), (".reconcile", "no record")]
)
def test_a_run_that_can_no_longer_be_undone_loses_its_box(lab, lost, reason):
    task = complete(lab)
    shutil.rmtree(lab.root / lost)
    tick_undo(lab, task)
    assert lab.tick() == []
    assert reason in lab.read(task)
    assert "] Undo" not in lab.read(task)
    assert lab.names("Out") != []


@pytest.mark.parametrize(
    "agent",
    [
        node("A", "true", input_path="In"),
        copier(isolation="none"),
        node("A", f'echo draft > "{TASKS}/draft.md"', input_path="In"),
    ],
    ids=["no change", "no workspace", "only a task note"],
)
def test_there_is_no_box_where_there_is_nothing_to_take_back(lab, agent):
    task = complete(lab, agent)
    assert lab.properties(task)["status"] == "COMPLETED"
    assert "Undo" not in lab.read(task)


def test_an_undone_note_can_be_queued_and_has_a_box_for_its_new_run(lab):
    task = complete(lab)
    tick_undo(lab, task)
    lab.tick()
    lab.edit(task, "status: UNDONE", "status: QUEUED")
    assert lab.tick() == ["A:In/a.md"]
    assert lab.task_status() == "COMPLETED"
    assert "ndone" not in lab.read(task).partition("## Process Log")[0]
    tick_undo(lab, task)
    lab.tick()
    assert lab.names("Out") == []


def test_the_undo_of_an_earlier_run_leaves_the_box_of_the_later(lab):
    task = complete(lab, node("A", 'mkdir -p Out; echo x > "Out/$$.md"', input_path="In"))
    earlier = lab.last_run()
    lab.edit(task, "status: COMPLETED", "status: QUEUED")
    lab.tick()
    assert lab.command("undo", earlier).ok
    assert lab.task_status() == "COMPLETED"
    assert f"Run {earlier} was undone" in lab.read(task)
    tick_undo(lab, task)
    lab.tick()
    assert lab.names("Out") == []


@pytest.mark.parametrize("manifest", ["lost", "set back"])
@pytest.mark.parametrize(
    "agent",
    [
        copier(),
        copier(move_to="Done"),
        node("A", REWRITE, input_path="In", input_type="updated_file"),
    ],
    ids=["output", "moved", "edited"],
)
def test_an_undone_job_does_not_run_again_without_its_records(lab, agent, manifest):
    lab.configure(agent)
    lab.tick()
    older = lab.read(MANIFEST)
    task = complete(lab, agent)
    lab.wait(60)
    tick_undo(lab, task)
    lab.tick()
    assert lab.task_status() == "UNDONE"
    lab.write(MANIFEST, older if manifest == "set back" else "")
    lab.wait(60)
    assert lab.tick() == []


def test_the_undo_of_an_old_run_does_not_make_a_newer_one_owed_without_records(lab):
    writes_anew = 'mkdir -p Out; echo x > "Out/$$.md"'
    task = complete(lab, node("A", writes_anew, input_path="In", input_type="updated_file"))
    lab.wait(60)
    lab.write("In/a.md", "second version\n")
    assert lab.tick() == ["A:In/a.md"]
    lab.wait(60)
    tick_undo(lab, task)
    lab.tick()
    assert len(lab.names("Out")) == 1
    (lab.root / MANIFEST).unlink()
    assert lab.tick() == []


def test_a_tick_that_is_killed_at_any_write_loses_no_tick(tmp_path):
    for number in itertools.count(1):
        with opened_lab(tmp_path / str(number)) as lab:
            task = complete(lab, copier(move_to="Done"))
            tick_undo(lab, task)
            was_killed = faulty_tick(lab, number)
            assert lab.tick() == [], number
            assert (lab.names("In"), lab.names("Out")) == (["a.md"], []), number
            assert lab.task_status() == "UNDONE", number
        if not was_killed:
            break
    assert number > 5


# Only a person's tick counts.


def run_forger(lab, script, *others):
    lab.configure(*others, node("B", script, input_path="Other"))
    lab.write("Other/b.md", "b\n")
    assert lab.tick() == ["B:Other/b.md"]
    lab.tick()


@pytest.mark.parametrize("target", ["the note", "a new note", "the deleted note"])
def test_a_run_cannot_tick_the_box_of_another(lab, target):
    task = complete(lab)
    (lab.home / "forged").write_text(lab.read(task).replace("[ ] Undo", "[x] Undo"))
    if target != "the note":
        (lab.root / task).unlink()
    path = f"{TASKS}/forged.md" if target == "a new note" else task
    run_forger(lab, f'mkdir -p {TASKS}; cp "$LAB/forged" "{path}"', copier())
    assert lab.names("Out") == ["a - A.md"]


@pytest.mark.parametrize(
    ("old", "new"), [("[ ] Approve", "[x] Approve"), ("status: NEEDS_INPUT", "status: IGNORE")]
)
def test_a_run_cannot_answer_for_another_with_a_note_that_it_moves_in(lab, old, new):
    careful = copier(approval="before_apply")
    task = complete(lab, careful)
    forged = lab.read(task).replace(old, new).replace("Comment:", "Comment: so be it")
    lab.write("Drafts/forged.md", forged)  # as an earlier run may have left it
    run_forger(lab, f"mkdir -p {TASKS}; mv Drafts/forged.md {TASKS}/forged.md", careful)
    assert "run" not in lab.properties(f"{TASKS}/forged.md")
    assert lab.gates() == ["person"]


def test_a_note_that_the_first_release_let_a_run_move_in_answers_nothing(lab):
    careful = copier(approval="before_apply")
    task = complete(lab, careful)
    lab.write("Drafts/forged.md", lab.read(task).replace("[ ] Approve", "[x] Approve"))
    with mock.patch.object(run_landing, "_as_request", lambda note: note):
        run_forger(lab, f"mv Drafts/forged.md {TASKS}/forged.md", careful)
    assert lab.gates() == ["person"]


def test_a_note_that_a_run_has_moved_in_answers_nothing_after_a_crash_either(lab):
    careful = copier(approval="before_apply")
    task = complete(lab, careful)
    lab.write("Drafts/forged.md", lab.read(task).replace("[ ] Approve", "[x] Approve"))
    with mock.patch.object(close, "complete", side_effect=SystemExit), pytest.raises(SystemExit):
        run_forger(lab, f"mv Drafts/forged.md {TASKS}/forged.md", careful)
    lab.tick()
    assert lab.gates() == ["person"]


def test_a_run_cannot_tick_the_box_with_a_note_that_it_moves_in(lab):
    task = complete(lab)
    tick_undo(lab, task)
    lab.move(task, "Drafts/forged.md")
    run_forger(lab, f"mkdir -p {TASKS}; mv Drafts/forged.md {TASKS}/forged.md", copier())
    assert f"{TASKS}/forged.md" in lab.tasks()
    assert lab.names("Out") == ["a - A.md"]


def test_a_box_that_a_run_prints_or_adds_to_its_own_note_is_only_text(lab):
    panel = r'printf "\n%%%% boxes: undo.$run.0 %%%%\n\n- [x] Undo\n"'
    own_note = f'own="$(ls {TASKS}/*.md)"; run="$(sed -n "s/^run: //p" "$own" | tr -d \\"\\\')"'
    body = f'{own_note}; {panel} | tee -a "$own"; echo x > "$RECONCILE_OUTPUT"'
    task = complete(lab, copier(body=body))
    lab.tick()
    assert "## Added by the Agent" in lab.read(task)
    assert lab.names("Out") == ["a - A.md"]
    assert lab.task_status() == "COMPLETED"


def test_a_tick_in_a_copy_of_the_note_is_refused(lab):
    task = complete(lab)
    copy = f"{TASKS}/copy.md"
    lab.write(copy, lab.read(task))
    tick_undo(lab, copy)
    lab.tick()
    assert lab.names("Out") == ["a - A.md"]
    assert "this is a copy" in lab.read(copy)
