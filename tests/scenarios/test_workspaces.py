"""What a run gets to see, and where it works."""

import os
import time

import pytest

from tests.support.lab import COPY, DAY, copier
from tests.support.nodes import editor
from tests.support.workspaces import (
    KINDS,
    SANDBOX_FOR,
    skip_without_overlay,
    stop_the_times_of_folders,
    trust_fresh_files,
)


@pytest.fixture(params=KINDS)
def either_kind(request, lab):
    """The defaults under which runs get that kind of workspace."""
    if request.param == "overlay":
        skip_without_overlay(lab)
    yield {"sandbox": SANDBOX_FOR[request.param]}
    assert (lab.vault.cache / "workspaces/base").exists() == (request.param == "overlay")


def test_a_run_never_sees_what_is_private_or_left_by_an_earlier_run(lab, either_kind):
    body = '{ grep -Rs hidden .; find . -type f; } > "$LAB/seen"; echo hidden > left.md; exit 1'
    lab.configure(
        copier(body=body.replace("hidden", "hid''den")), private=["health/"], defaults=either_kind
    )
    for path in ("Health/h.md", ".stversions/Health/h.md", ".obsidian/x", ".git/x", ".trash/x.md"):
        lab.write(path, "hidden\n")
    lab.write("secrets.yaml", "vars: {a: hidden}")
    lab.write(".claude/settings.json", "{}")
    lab.write("In/a.md", "text\n")
    (lab.root / "link.md").symlink_to("Health/h.md")
    lab.tick()
    lab.wait(61)
    assert len(lab.tick()) == 1
    seen = (lab.home / "seen").read_text()
    assert "hidden" not in seen
    assert "left.md" not in seen
    assert "./.claude/settings.json" in seen
    assert "private" in lab.cli("run", "A", "--input", "Health/h.md", code=1)


def test_what_was_left_out_of_a_workspace_is_not_read_as_deleted(lab):
    lab.configure(
        copier(body='find . -type f > "$RECONCILE_OUTPUT"', reads=["Topics/", "*.png"]),
        workspace_attachment_mb=0.001,
    )
    for path in ("Topics/t.md", "Diary/d.md", "old.png", "shown.png"):
        lab.write(path, "x" * 2000)
    lab.write("In/a.md", "![[shown.png]]\n")
    lab.tick()
    listed = lab.read("Out/a - A.md")
    assert "t.md" in listed
    assert "d.md" not in listed
    assert "shown.png" in listed
    assert "In/a.md" in listed
    # An attachment past the limit may be left out, but then the prompt says so.
    assert ("old.png" in listed) != ("1 older attachments" in lab.prompt())
    assert lab.names("Diary") == ["d.md"]
    assert "old.png" in lab.names(".")


def test_isolation_none_runs_in_the_vault_and_may_write_outside_it(lab):
    outside = str(lab.home / "outside")
    lab.configure(copier(output_path=outside))
    assert "isolation: none" in lab.cli(code=2)
    lab.configure(
        copier(output_path=outside, isolation="none"),
        editor("echo more >> In/a.md", name="B", isolation="none", input_type="updated_file"),
        max_concurrent=1,
    )
    lab.write("In/a.md", "text\n")
    assert len(lab.tick()) == 2
    assert lab.tick() == []
    assert os.listdir(outside) == ["a - A.md"]
    assert lab.read("In/a.md") == "text\nmore\n"


def test_a_run_sees_what_the_ticks_earlier_runs_wrote_also_where_folders_have_no_times(
    lab, either_kind, monkeypatch
):
    trust_fresh_files(monkeypatch)
    stop_the_times_of_folders(lab, monkeypatch)
    body = (
        'ls Out > "$LAB/listed"; echo "$RECONCILE_INPUT" >> Log/all.md; touch "$RECONCILE_OUTPUT"'
    )
    lab.configure(copier(body=body, max_parallel=1), defaults=either_kind)
    lab.write("Log/all.md", "")
    lab.write("Out/old.md", "")
    lab.fill(3)
    assert len(lab.tick()) == 3
    assert len((lab.home / "listed").read_text().splitlines()) == 3
    assert sorted(lab.read("Log/all.md").split()) == ["In/0.md", "In/1.md", "In/2.md"]


def test_a_run_sees_what_one_without_a_workspace_has_just_written(lab, either_kind, monkeypatch):
    trust_fresh_files(monkeypatch)
    look = 'cat Log/all.md > "$RECONCILE_OUTPUT"'
    lab.configure(
        copier(body=look, priority="high"),
        copier("B", body=f"echo B >> Log/all.md; {COPY}", isolation="none", sandbox="off"),
        copier("C", body=look, priority="low"),
        defaults=either_kind,
        max_concurrent=1,
    )
    lab.write("Log/all.md", "start\n")
    lab.write("In/a.md", "text\n")
    assert lab.tick() == ["A:In/a.md", "B:In/a.md", "C:In/a.md"]
    assert lab.read("Out/a - C.md") == "start\nB\n"


def test_a_task_note_replaced_by_a_link_does_not_bring_a_private_note_out(lab, either_kind):
    body = 'rm "$RECONCILE_TASK"; ln -s "$VAULT/Private/p.md" "$RECONCILE_TASK"'
    lab.configure(editor(body), private=["Private/"], defaults=either_kind)
    lab.write("Private/p.md", "---\nstatus: FAILED\nmessage: decoy\n---\n")
    lab.write("In/a.md", "text\n")
    assert len(lab.tick()) == 1
    telling = [file.name for file, (data, _) in lab.everything().items() if b"decoy" in data]
    assert telling == ["p.md"]


def test_what_is_printed_does_not_follow_a_link_into_the_real_vault(lab, either_kind):
    body = 'rmdir Out; ln -s "$VAULT/Private" Out; echo printed'
    lab.configure(
        copier(body=body, output_from="stdout"), private=["Private/"], defaults=either_kind
    )
    lab.write("Private/p.md", "hidden\n")
    lab.write("In/a.md", "text\n")
    lab.tick()
    assert lab.names("Private") == ["p.md"]
    assert "a link is in its place" in lab.read(lab.task())


@pytest.mark.parametrize(("days", "is_kept"), [(13, True), (15, False)])
def test_a_copy_is_kept_for_two_weeks_after_its_last_run(lab, days, is_kept):
    lab.configure(copier())
    lab.write("In/a.md", "a\n")
    lab.tick()
    copy = lab.vault.cache / "workspaces/0"
    os.utime(copy, (0, time.time() - days * DAY))
    lab.configure(copier(isolation="none"))
    lab.write("In/b.md", "b\n")
    lab.tick()
    assert (copy / "vault/In/a.md").exists() == is_kept
