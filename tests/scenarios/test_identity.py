"""Nothing is paid for twice, and nothing is missed: which file is which, and what has changed."""

import os
import shutil
import unicodedata

import pytest

from tests.support.lab import COPY, copier, git, node

NOTE = "---\ntitle: A\ntags: [x, y]\nupdated: 2027-01-01\n---\nBody\n"


@pytest.fixture
def done(lab):
    lab.configure(
        copier("NEW"),
        copier("MOD", input_type="updated_file"),
        node("DEL", "true", input_path="In", input_type="deleted_file"),
    )
    lab.write("In/a.md", NOTE)
    assert sorted(lab.tick()) == ["MOD:In/a.md", "NEW:In/a.md"]
    return lab


def move_vault(lab):
    lab.root = lab.root.rename(lab.home / "moved")


def clone(lab):
    git(lab.root, "init")
    git(lab.root, "add", "-A")
    git(lab.root, "commit", "-m", "state")
    git(lab.home, "clone", lab.root, "clone")
    lab.root = lab.home / "clone"


def folder_away(lab):
    (lab.root / "In").rename(lab.home / "away")
    assert lab.tick() == []
    (lab.home / "away").rename(lab.root / "In")


def stay_outside(lab):
    lab.move("In/a.md", "Elsewhere/b.md")
    assert lab.tick() == []
    lab.move("Elsewhere/b.md", "In/c.md")


def emptied_for_a_moment(lab):
    lab.write("In/a.md", "")
    assert lab.tick() == []
    lab.write("In/a.md", NOTE)


def evicted(lab):
    lab.move("In/a.md", "In/.a.md.icloud")
    assert lab.tick() == []
    lab.move("In/.a.md.icloud", "In/a.md")


HARMLESS = {
    "touch": lambda lab: os.utime(lab.root / "In/a.md", (1, 1)),
    "rename": lambda lab: lab.move("In/a.md", "In/deep/b.md"),
    "move of the vault": move_vault,
    "fresh clone": clone,
    "lost cache": lambda lab: shutil.rmtree(lab.home / "cache"),
    "lost manifest": lambda lab: shutil.rmtree(lab.root / ".reconcile"),
    "updated property": lambda lab: lab.edit("In/a.md", "2027-01-01", "2027-02-02"),
    "CRLF": lambda lab: lab.write("In/a.md", NOTE.replace("\n", "\r\n")),
    "BOM": lambda lab: lab.write("In/a.md", NOTE.encode("utf-8-sig")),
    "UTF-16": lambda lab: lab.write("In/a.md", NOTE.encode("utf-16")),
    "key order and quoting": lambda lab: lab.write(
        "In/a.md", "---\ntags:\n  - x\n  - 'y'\ntitle: \"A\"\n---\nBody"
    ),
    "folder away": folder_away,
    "stay outside": stay_outside,
    "emptied": emptied_for_a_moment,
    "evicted": evicted,
    "conflict copy": lambda lab: lab.write("In/a.sync-conflict-20270101-101010-ABC.md", "x"),
    "edited prompt": lambda lab: lab.write("_Settings_/Prompts/New (NEW).md", "Other words."),
}


@pytest.mark.parametrize("change", HARMLESS)
def test_no_run_follows(done, change):
    HARMLESS[change](done)
    assert done.tick() == []
    assert done.owed() == []
    [path] = [p for p in (done.root / "In").rglob("*.md") if "conflict" not in p.name]
    path.write_text("A real edit\n")
    assert done.tick() == [f"MOD:{path.relative_to(done.root)}"]


def test_a_same_size_edit_with_its_mtime_restored_runs_once(done):
    status = (done.root / "In/a.md").stat()
    done.edit("In/a.md", "Body", "Text")
    os.utime(done.root / "In/a.md", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert done.tick() == ["MOD:In/a.md"]
    assert done.tick() == []


def test_an_edit_made_during_a_run_gets_exactly_one_more_run(lab):
    typing = 'grep -q typed "$VAULT/In/a.md" || echo typed >> "$VAULT/In/a.md"; '
    lab.configure(copier(body=typing + COPY, input_type="updated_file"))
    lab.write("In/a.md", "text\n")
    assert len(lab.tick()) == 2
    assert lab.tick() == []
    assert lab.names("Out") == ["a - A.md"]
    assert lab.read("Out/a - A.md") == "text\ntyped\n"


def test_a_copy_is_a_new_file(done):
    done.write("In/copy.md", NOTE)
    assert sorted(done.tick()) == ["MOD:In/copy.md", "NEW:In/copy.md"]


def test_two_files_that_swap_names_owe_nothing(done):
    done.write("In/b.md", "other\n")
    done.tick()
    done.write("In/a.md", "other\n")
    done.write("In/b.md", NOTE)
    assert done.tick() == []


def test_a_clipping_renamed_and_edited_is_known_by_its_source(lab):
    lab.configure(copier())
    lab.write("In/a.md", "---\nsource: https://example.com/a\n---\nText\n")
    lab.tick()
    lab.move("In/a.md", "In/b.md")
    lab.edit("In/b.md", "Text", "Edited")
    assert lab.tick() == []


def test_a_deleted_file_runs_once_and_other_content_under_its_name_is_new(done):
    done.move("In/a.md", ".trash/a.md")
    assert done.tick() == ["DEL:In/a.md"]
    assert done.tick() == []
    done.write("In/a.md", "something else\n")
    assert sorted(done.tick()) == ["MOD:In/a.md", "NEW:In/a.md"]


def test_a_file_that_comes_back_unchanged_owes_nothing(done):
    (done.root / "In/a.md").unlink()
    done.tick()
    done.write("In/a.md", NOTE)
    assert done.tick() == []


def test_when_most_files_vanish_at_once_their_deleted_jobs_are_held(lab):
    lab.configure(node("DEL", "true", input_path="In", input_type="deleted_file"))
    lab.fill(12, "In/sub")
    lab.tick()
    shutil.rmtree(lab.root / "In/sub")
    assert lab.tick() == []
    assert lab.states() == ["held"] * 12


def test_a_folder_that_cannot_be_listed_is_unknown_not_empty(done, monkeypatch):
    os_open = os.open

    def refuse(path, *more, **options):
        if str(path).endswith("/In"):
            raise PermissionError(1, "Operation not permitted")
        return os_open(path, *more, **options)

    with monkeypatch.context() as patch:
        patch.setattr(os, "open", refuse)
        assert done.tick() == []
        assert "cannot be listed" in str(done.summary.warnings[0])
    assert done.tick() == []


def test_an_empty_note_waits_for_its_text(lab):
    lab.configure(copier())
    lab.write("In/Untitled.md", "\n")
    assert lab.tick() == []
    assert lab.owed()[0].reason == "it is empty"
    lab.write("In/Untitled.md", "text\n")
    assert lab.tick() == ["A:In/Untitled.md"]


def test_a_rename_during_a_run_is_followed(lab):
    body = 'mkdir "$VAULT/Kept"; mv "$VAULT/In/a.md" "$VAULT/Kept/b.md"; echo more >> In/a.md'
    lab.configure(node("A", body, input_path="In", output_type="update_file"))
    lab.write("In/a.md", "text\n")
    assert lab.tick() == ["A:In/a.md"]
    assert lab.read("Kept/b.md") == "text\nmore\n"
    assert lab.names("In") == []


def test_decomposed_and_very_long_names_work_like_others(lab):
    lab.configure(copier(input_path="받은함"))
    folder, name = (unicodedata.normalize("NFD", text) for text in ("받은함", "메모.md"))
    lab.write(f"{folder}/{name}", "text\n")
    lab.write(f"{folder}/{'가' * 84}.md", "long\n")
    assert len(lab.tick()) == 2
    assert len(lab.names("Out")) == 2
    assert len(lab.tasks()) == 2
    lab.move(f"{folder}/{name}", f"{folder}/메모.md")
    assert lab.tick() == []


def test_when_git_takes_the_manifest_back_finished_notes_are_adopted_again(done):
    older = done.read(".reconcile/manifest.jsonl")
    done.write("In/b.md", "second\n")
    assert len(done.tick()) == 2
    done.write(".reconcile/manifest.jsonl", older)
    assert done.tick() == []


def test_a_manifest_replaced_during_a_run_costs_no_second_run(lab):
    body = '(cd "$VAULT/.reconcile"; head -n 1 manifest.jsonl > m; mv m manifest.jsonl); '
    lab.configure(copier(body=body + COPY))
    lab.write("In/a.md", "text\n")
    assert lab.tick() == ["A:In/a.md"]
    assert lab.tick() == []
    assert lab.names("Out") == ["a - A.md"]


def test_when_runs_each_time_a_note_comes_to_match(lab):
    lab.configure(copier(when={"status": "ready", "tags": ["a", "b"], "draft": {"not": True}}))
    counts = []
    for header in ("draft", "Ready", "Ready\nmore: 1", "ready\ndraft: true", "ready"):
        lab.write("In/a.md", f"---\ntags: [b, c]\nstatus: {header}\n---\nText\n")
        counts.append(len(lab.tick()))
    assert counts == [0, 1, 0, 0, 1]


def test_min_interval_spaces_the_runs_on_one_file(lab):
    lab.configure(copier(input_type="updated_file", min_interval_minutes=30))
    lab.write("In/a.md", "one\n")
    lab.tick()
    lab.write("In/a.md", "two\n")
    assert lab.tick() == []
    assert lab.owed()[0].gate == "interval"
    lab.wait(1801)
    assert len(lab.tick()) == 1


def test_files_that_vanished_with_their_folder_are_deleted_once_it_is_back_without_them(done):
    shutil.rmtree(done.root / "In")
    assert done.tick() == []
    (done.root / "In").mkdir()
    assert done.tick() == ["DEL:In/a.md"]


def test_an_owed_deletion_survives_a_change_of_settings(done):
    done.command("pause")
    (done.root / "In/a.md").unlink()
    done.tick()
    done.write(".reconcileignore", "Templates/\n")
    done.command("resume")
    assert done.tick() == ["DEL:In/a.md"]


def test_a_node_that_moves_its_input_goes_last_and_knows_it_when_it_is_moved_back(lab):
    mover = node("A", "true", input_path="In", move_to="Done", set_properties={"done": True})
    lab.configure(mover, copier("B"), max_concurrent=1)
    lab.write("In/a.md", "text\n")
    assert lab.tick() == ["B:In/a.md", "A:In/a.md"]
    lab.move("Done/a.md", "In/a.md")
    assert lab.tick() == []


def test_a_file_that_an_agent_moves_keeps_its_owed_job(lab):
    lab.configure(copier(body=COPY + "; mkdir -p In/t; mv In/b.md In/t; true"), max_concurrent=1)
    lab.write("In/a.md", "a\n")
    lab.write("In/b.md", "b\n")
    assert lab.tick() == ["A:In/a.md", "A:In/t/b.md"]


@pytest.mark.parametrize(("id_property", "runs"), [("", ["A:In/b.md"]), ("UID", [])])
def test_a_retitled_note_is_known_by_its_id_also_if_that_is_turned_on_late(lab, id_property, runs):
    lab.configure(copier())
    lab.write("In/a.md", "---\nuid: 20270105\ntitle: A\n---\nText.\n")
    lab.tick()
    lab.configure(copier(), id_property=id_property)
    assert lab.tick() == []

    lab.move("In/a.md", "In/b.md")
    lab.edit("In/b.md", "title: A", "title: B")
    assert lab.tick() == runs
