"""A move is a rename. Other files that a run deletes go to the trash."""

import errno
import os

import pytest

from reconcile.lifecycle import commit
from tests.support.faults import tick_that_dies_while_applying
from tests.support.histories.meanwhile import before_a_file_enters
from tests.support.lab import node
from tests.support.nodes import watcher

TIDES = "Neap tides follow the quarter moons.\n"
TYPED = TIDES + "Check this.\n"
HEADER = "---\ndone: true\n---\n"


def test_a_deleted_duplicate_of_a_moved_file_goes_to_the_trash(lab):
    body = "mv Old/a.md Old/kept.md; rm Old/b.md"
    lab.configure(node("A", body, input_path="In", output_type="none"))
    lab.write("Old/a.md", "same\n")
    lab.write("Old/b.md", "same\n")
    lab.write("In/go.md", "go\n")

    lab.tick()

    assert lab.names("Old") == ["kept.md"]
    assert lab.names(".trash/Old") == ["b.md"]


def test_a_deleted_duplicate_of_an_input_with_move_to_goes_to_the_trash(lab):
    lab.configure(node("A", "rm Old/b.md", input_path="In", output_type="none", move_to="Done"))
    lab.write("Old/b.md", "same\n")
    lab.write("In/a.md", "same\n")

    lab.tick()

    assert lab.names("Done") == ["a.md"]
    assert lab.names(".trash/Old") == ["b.md"]


@pytest.fixture(params=["", HEADER], ids=["moved", "edited and moved"])
def header(request, lab):
    """What a node adds to In/a.md as it moves that to Done."""
    keys = {"set_properties": {"done": True}} if request.param else {}
    lab.configure(watcher(move_to="Done", **keys))
    lab.write("In/a.md", TIDES)
    return request.param


def assert_one_note_and_one_run(lab, text):
    lab.tick()
    assert lab.names("In") == []
    assert lab.names("Done") == ["a.md"]
    assert lab.read("Done/a.md") == text
    assert lab.all_runs() == ["A:In/a.md"]
    assert lab.owed() == []


def test_a_note_that_is_only_moved_stays_the_same_file(lab):
    lab.configure(watcher(move_to="Done"))
    lab.write("In/a.md", TIDES)
    before = (lab.root / "In/a.md").stat()
    lab.tick()
    after = (lab.root / "Done/a.md").stat()
    assert (after.st_ino, after.st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


def test_a_save_just_before_the_rename_goes_along(lab, header):
    with before_a_file_enters(lab.root / "Done", lambda: lab.write("In/a.md", TYPED)):
        lab.tick()
    assert_one_note_and_one_run(lab, header + TYPED)


@pytest.fixture
def after_the_rename(monkeypatch):
    """A list of things that are to happen then."""
    actions = []
    rename = commit.rename

    def rename_and_act(*arguments):
        was_renamed = rename(*arguments)
        while actions:
            actions.pop()()
        return was_renamed

    monkeypatch.setattr(commit, "rename", rename_and_act)
    return actions


def test_a_save_under_the_old_name_just_after_it_is_taken_in(lab, header, after_the_rename):
    after_the_rename.append(lambda: lab.write("In/a.md", TYPED))
    assert_one_note_and_one_run(lab, header + TYPED)


def test_a_new_note_under_the_old_name_is_not(lab, header, after_the_rename):
    after_the_rename.append(lambda: lab.write("In/a.md", "Buy milk.\n"))
    assert lab.tick() == ["A:In/a.md", "A:In/a.md"]
    assert lab.read("Done/a.md") == header + TIDES
    assert lab.read("Done/a 2.md") == header + "Buy milk.\n"


def die_before_the_rename(lab, monkeypatch):
    def die(*_):
        raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(commit, "rename", die)
        lab.tick()


def test_a_save_after_a_crash_goes_along(lab, header, monkeypatch):
    die_before_the_rename(lab, monkeypatch)
    lab.write("In/a.md", TYPED)
    assert_one_note_and_one_run(lab, header + TYPED)


def test_a_rename_after_a_crash_is_followed(lab, header, monkeypatch):
    die_before_the_rename(lab, monkeypatch)
    lab.move("In/a.md", "In/b.md")
    assert_one_note_and_one_run(lab, header + TIDES)


def test_a_crash_between_the_rename_and_the_edit_is_made_good(lab, header):
    tick_that_dies_while_applying(lab, files_written=0)
    assert lab.names("In") == []
    assert_one_note_and_one_run(lab, header + TIDES)


def test_a_move_to_another_disk_is_a_copy(lab, header, monkeypatch):
    rename = os.rename

    def rename_within_a_disk(source, target):
        if target.parent.name == "Done":
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        rename(source, target)

    monkeypatch.setattr(os, "rename", rename_within_a_disk)
    assert_one_note_and_one_run(lab, header + TIDES)
