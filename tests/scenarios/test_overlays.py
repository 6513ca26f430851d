"""The base that overlays share, and how long a workspace stays in the cache."""

import itertools
import os
import shutil
import time

import pytest

from reconcile.changes.workspaces import shared_base
from tests.support.faults import faulty_tick
from tests.support.lab import BLOCK, COPY, DAY, copier, until
from tests.support.workspaces import Runs, skip_without_overlay, trust_fresh_files


@pytest.fixture(autouse=True)
def overlays_work(lab, monkeypatch):
    skip_without_overlay(lab)
    trust_fresh_files(monkeypatch)


def files_in(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {str(file.relative_to(folder)): file.read_bytes() for file in files}


def homes(lab):
    return sorted(os.listdir(lab.vault.cache / "workspaces"))


def test_the_base_stays_while_a_run_has_it_and_the_deltas_shrink_once_it_is_free(lab, monkeypatch):
    monkeypatch.setattr(shared_base, "MOST_BEHIND", 2)
    lab.configure(copier())
    lab.fill(20, "Old")
    runs = Runs(lab, "overlay")
    first = runs.start()
    base, delta = first.workspace.layers.lower
    as_mounted = files_in(base)
    assert files_in(delta) == {}

    lab.fill(3, "New")
    second = runs.start()
    assert second.workspace.layers.lower[0] == base
    assert sorted(files_in(second.workspace.layers.lower[1])) == [f"New/{n}.md" for n in range(3)]
    first.collect()
    runs.look()
    assert len(files_in(delta)) == 3
    assert files_in(base) == as_mounted

    second.collect()
    assert "New/0.md" in runs.look()
    assert files_in(delta) == {}


def test_a_run_is_lost_if_its_base_was_made_again(lab):
    lab.configure(copier())
    runs = Runs(lab, "overlay")
    run = runs.start()
    shutil.rmtree(lab.vault.cache / "workspaces/base")
    runs.look()
    assert run.collect() is None


def test_the_run_of_a_killed_tick_keeps_its_base_and_is_merged_against_it(lab):
    edit = BLOCK + "cat Notes/gone.md >> Notes/n.md; " + COPY
    lab.configure(
        copier(body=edit, sandbox="vault"),
        copier("B", body='ls Notes > "$LAB/listed"; ' + COPY, input_path="In2", sandbox="vault"),
    )
    lab.write("Notes/n.md", "one\n\ntwo\n")
    lab.write("Notes/gone.md", "three\n")
    lab.write("In/a.md", "text\n")
    tick = lab.start()
    lab.until_blocked()
    tick.kill()
    tick.communicate()

    lab.edit("Notes/n.md", "one", "ONE")
    (lab.root / "Notes/gone.md").unlink()
    lab.write("In2/b.md", "other\n")
    tick = lab.start()
    until((lab.root / "Out/b - B.md").exists)
    lab.unblock()
    tick.communicate()
    assert (lab.home / "listed").read_text() == "n.md\n"
    assert lab.read("Notes/n.md") == "ONE\n\ntwo\nthree\n"
    assert homes(lab) == ["base"]


@pytest.mark.long
def test_a_tick_may_die_at_any_write_to_the_layers(lab, monkeypatch):
    monkeypatch.setattr(shared_base, "MOST_BEHIND", 0)
    lab.configure(copier(body='cat Notes/* > "$RECONCILE_OUTPUT"', sandbox="vault"))
    for number in itertools.count(1, 3):
        for folder in ("Notes", "In", "Out", "_Settings_", ".reconcile"):
            shutil.rmtree(lab.root / folder, ignore_errors=True)
        lab.write(f"Notes/{number}.md", f"note {number}\n")
        lab.write("In/a.md", f"input {number}\n")
        faulty_tick(lab, number)
        has_started = bool(lab.new_runs())
        lab.wait(61)
        lab.tick()
        assert lab.read("Out/a - A.md") == f"note {number}\n"
        if has_started:
            break
    assert number > 20


def test_a_weekly_node_keeps_its_copy_beside_a_base(lab):
    lab.configure(copier())
    lab.write("In/a.md", "a\n")
    lab.tick()
    copy = lab.vault.cache / "workspaces/0"
    lab.configure(copier(sandbox="vault"))
    lab.write("In/b.md", "b\n")
    lab.tick()
    assert homes(lab) == ["0", "base"]

    os.utime(copy, (0, time.time() - 8 * DAY))
    lab.write("In/c.md", "c\n")
    lab.tick()
    assert files_in(copy)

    os.utime(copy, (0, time.time() - 15 * DAY))
    lab.write("In/d.md", "d\n")
    lab.tick()
    assert files_in(copy) == {}
    assert (copy / "vault").is_dir()  # where a session of that time is resumed


def test_a_node_with_reads_gets_a_copy_and_no_base_is_made(lab):
    lab.configure(copier(sandbox="vault", reads=["In/"]))
    lab.write("In/a.md", "a\n")
    lab.tick()
    assert lab.read("Out/a - A.md") == "a\n"
    assert homes(lab) == ["0"]


def test_the_base_catches_up_although_nothing_of_a_folder_could_be_copied(lab, monkeypatch):
    monkeypatch.setattr(shared_base, "MOST_BEHIND", 0)
    lab.configure(copier(sandbox="vault"), max_concurrent=1)
    (lab.home / "skills").mkdir()
    (lab.root / ".claude").mkdir()
    (lab.root / ".claude/skills").symlink_to(lab.home / "skills")
    lab.fill(3)
    lab.tick()
    assert [lab.properties(task)["status"] for task in lab.tasks()] == ["COMPLETED"] * 3
