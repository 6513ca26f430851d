"""Without a manifest, a task note counts only for the file that evidence ties it to."""

import json
import os
import shutil
from datetime import datetime

import pytest

from tests.support.lab import DAY, TASKS, copier, node

PATTERN = "%%.*?#ai.*?%%"
ENDED = datetime.fromisoformat("2026-03-17T10:05:00Z").timestamp()
AI4PKM_NOTE = """\
---
created: 2026-03-17T10:00:00.123456
status: "PROCESSED"
task_type: "{node}"
generation_log: ""
{more}---

## Input

Target file: `[[{path}]]`

## Process Log

- [2026-03-17 10:05:00] Done
- [2026-03-17 10:00:00] Started
"""


def lose_manifest(lab):
    shutil.rmtree(lab.root / ".reconcile")


def ran_under_ai4pkm(lab, name, path, text, more=""):
    """An input that the agent edited during its run, and the task note, with their own times."""
    task = f"{TASKS}/{name} - {os.path.basename(path)}"
    lab.write(path, text)
    lab.write(task, AI4PKM_NOTE.format(node=name, path=path, more=more))
    os.utime(lab.root / path, (ENDED - 60, ENDED - 60))
    os.utime(lab.root / task, (ENDED, ENDED))


@pytest.mark.parametrize("input_type", ["new_file", "updated_file"])
@pytest.mark.parametrize("starts_empty", [False, True])
def test_a_new_note_under_an_old_name_runs_and_the_renamed_one_does_not(
    lab, input_type, starts_empty
):
    lab.configure(copier(input_type=input_type))
    lab.write("In/Untitled.md", "first\n")
    lab.tick()
    lose_manifest(lab)
    lab.move("In/Untitled.md", "In/Filed.md")
    if starts_empty:
        lab.write("In/Untitled.md", "")
        assert lab.tick() == []
    lab.write("In/Untitled.md", "second\n")
    assert lab.tick() == ["A:In/Untitled.md"]


def test_an_empty_note_under_the_name_of_a_deleted_one_runs_once_it_is_filled(lab):
    lab.configure(copier())
    lab.write("In/Untitled.md", "first\n")
    lab.tick()
    lose_manifest(lab)
    lab.write("In/Untitled.md", "")
    lab.tick()
    lab.write("In/Untitled.md", "second\n")
    assert lab.tick() == ["A:In/Untitled.md"]


def test_a_note_that_later_runs_edited_and_moved_is_not_run_again(lab):
    first = copier("A", set_properties={"a": "done"})
    mover = copier("B", input_path="In/New", set_properties={"b": "done"}, move_to="In/Done")
    editor = node("C", 'echo more >> "$RECONCILE_INPUT"', input_path="In/Done")
    lab.configure(first, mover, editor)
    lab.write("In/New/a.md", "text\n")
    assert lab.tick() == ["A:In/New/a.md", "B:In/New/a.md", "C:In/Done/a.md"]
    lose_manifest(lab)
    lab.move("In/Done/a.md", "In/Done/renamed.md")
    lab.write("In/New/a.md", "another\n")
    assert sorted(f"{each.job.node}:{each.job.path}" for each in lab.owed()) == [
        "A:In/New/a.md",
        "B:In/New/a.md",
    ]


@pytest.mark.parametrize("copy", ["In/a.md", "In/copy.md"])
def test_a_copy_of_a_note_that_was_filed_out_of_sight_runs(lab, copy):
    lab.configure(copier("A"), copier("B", move_to="Done"))
    lab.write("In/a.md", "text\n")
    assert lab.tick() == ["A:In/a.md", "B:In/a.md"]
    lose_manifest(lab)
    lab.write(copy, lab.read("Done/a.md"))
    assert lab.tick() == [f"A:{copy}", f"B:{copy}"]


def test_a_filed_note_that_a_person_has_moved_back_stays_done(lab):
    lab.configure(copier("A"), copier("B", move_to="Done"))
    lab.write("In/a.md", "text\n")
    lab.tick()
    lose_manifest(lab)
    lab.move("Done/a.md", "In/back.md")
    assert lab.tick() == []


@pytest.mark.parametrize("folder", ["Done", "In/Done"])
def test_a_second_highlight_runs_where_another_node_has_filed_the_first(lab, folder):
    header = "---\nsource: https://example.invalid/a\n---\n"
    lab.configure(copier("A"), copier("B", move_to=folder))
    lab.write("In/a.md", header + "first\n")
    assert lab.tick() == ["A:In/a.md", "B:In/a.md"]
    lose_manifest(lab)
    lab.write("In/a.md", header + "second\n")
    assert lab.tick() == ["A:In/a.md", "B:In/a.md"]


def test_notes_stay_done_when_their_folder_is_renamed_in_the_config_too(lab):
    lab.configure(copier())
    lab.fill(2)
    lab.tick()
    lose_manifest(lab)
    lab.move("In", "Inbox")
    lab.configure(copier(input_path="Inbox"))
    assert lab.tick() == []


def test_answered_markers_of_a_renamed_note_stay_answered(lab):
    answer = 'echo answer >> "$RECONCILE_INPUT"'
    lab.configure(node("H", answer, input_path="In", trigger_content_pattern=PATTERN))
    lab.write("In/a.md", "%% #ai one %%\n\n%% #ai two %%\n")
    assert len(lab.tick()) == 2
    lose_manifest(lab)
    lab.move("In/a.md", "In/b.md")
    lab.write("In/a.md", "Another note.\n\n%% #ai one %%\n")
    assert lab.tick() == ["H:In/a.md"]


def test_a_marker_that_was_removed_and_is_typed_again_runs(lab):
    keys = {"trigger_content_pattern": PATTERN, "post_process_action": "remove_trigger_content"}
    lab.configure(node("H", "true", input_path="In", **keys))
    lab.write("In/a.md", "Text\n\n%% #ai go %%\n")
    lab.tick()
    lose_manifest(lab)
    lab.write("In/a.md", "More text\n\n%% #ai go %%\n")
    assert lab.tick() == ["H:In/a.md"]


@pytest.fixture
def switched(lab):
    lab.configure(
        copier("MOD", input_type="updated_file"),
        node("HTC", "true", input_path="Ask", trigger_content_pattern=PATTERN),
    )
    for name in "ab":
        ran_under_ai4pkm(lab, "MOD", f"In/{name}.md", f"{name}\n")
        ran_under_ai4pkm(lab, "HTC", f"Ask/{name}.md", f"%% #ai {name} %%\n\n%% #ai too %%\n")
    return lab


def test_only_an_edit_made_during_the_switch_from_ai4pkm_runs(switched):
    switched.write("In/b.md", "edited\n")
    switched.write("Ask/b.md", "%% #ai something else %%\n")
    assert sorted(switched.tick()) == ["HTC:Ask/b.md", "MOD:In/b.md"]


def test_a_fresh_copy_of_an_ai4pkm_vault_reruns_nothing(switched):
    copy = switched.home / "copy"
    switched.root = shutil.copytree(switched.root, copy, copy_function=shutil.copyfile)
    assert switched.tick() == []
    assert switched.owed() == []


@pytest.mark.parametrize(
    "spelled",
    [json.dumps, lambda data: f"|\n  {data}", lambda data: "'" + data.replace('"', '\\"') + "'"],
    ids=["quoted", "block", "left escaped"],
)
def test_the_source_tells_an_edited_or_renamed_clipping_from_a_new_one(lab, spelled):
    def clipping(page, text=""):
        return f"---\nsource: https://example.invalid/é/{page}\n---\n{page} {text}\n"

    lab.configure(copier("EIC"))
    for page in ("edited", "renamed"):
        data = json.dumps({"frontmatter": {"source": f"https://example.invalid/é/{page}"}})
        more = f"trigger_data_json: {spelled(data)}\n"
        ran_under_ai4pkm(lab, "EIC", f"In/{page}.md", clipping(page), more)
    lab.write("In/edited.md", clipping("edited", "==highlight=="))
    lab.move("In/renamed.md", "In/filed.md")
    lab.write("In/renamed.md", clipping("another"))
    os.utime(lab.root / "In/renamed.md", (ENDED - DAY, ENDED - DAY))
    assert lab.tick() == ["EIC:In/renamed.md"]


@pytest.mark.parametrize("source", ["\\ud800", "\\u12", "\\"])
def test_a_task_note_with_nonsense_for_times_and_source_still_counts(lab, source):
    lab.configure(copier("EIC"))
    more = f'trigger_data_json: |\n  {{"source": "https://{source}"}}\n'
    ran_under_ai4pkm(lab, "EIC", "In/a.md", "text\n", more)
    lab.edit(lab.task(), "2026-03-17 10:05:00", "2026-13-45 99:00:00")
    assert lab.tick() == []


@pytest.mark.parametrize(
    ("trigger_file", "owed"),
    [
        ("In/x/a.md", ["b", "y/b"]),
        ("./In/x/a.md", ["b", "y/b"]),
        ("[[a]]", ["b", "y/b"]),
        ('"[[x/A|the note]]"', ["b", "y/b"]),
        ("[[b]]", ["x/a", "y/b"]),  # the one that Obsidian would open
        ("[[z/a]]", ["b", "x/a", "y/b"]),
    ],
)
def test_a_finished_note_may_name_its_node_as_agent_and_link_its_input(lab, trigger_file, owed):
    lab.configure(copier())
    for name in ("x/a", "b", "y/b"):
        lab.write(f"In/{name}.md", f"{name}\n")
    lab.write(
        f"{TASKS}/t.md", f"---\nstatus: COMPLETED\nagent: A\ntrigger_file: {trigger_file}\n---\n"
    )
    assert sorted(lab.tick()) == [f"A:In/{name}.md" for name in owed]
