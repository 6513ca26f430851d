"""A death or a full disk at any write: every change lands once, and no agent runs twice."""

from itertools import count

import pytest

from tests.support.faults import faulty_tick
from tests.support.lab import COPY, copier, node, opened_lab, script

SHARES = 4  # the writes are dealt out, so that the tests can run side by side
NOTE = "---\nstatus: new\n---\nfirst\n%% #ai go %%\nlast\n"


def set_up(lab):
    """A tick that does a bit of everything: a merge, a review, finishing edits and a chain."""
    edits = 'echo linked >> Topic.md; echo answer >> "$RECONCILE_INPUT"; rm Old.md; ' + COPY
    work = copier(
        body='echo typed >> "$VAULT/Topic.md"; ' + edits,
        ai=True,
        trigger_content_pattern="%%.*#ai.*%%",
        post_process_action="remove_trigger_content",
        set_properties={"status": "done"},
        move_to="Done",
        review={"executor": "critic"},
    )
    follower = node(
        "B", 'echo next >> "$RECONCILE_INPUT"', input_path="Out", input_type="updated_file"
    )
    lab.configure(work, follower, executors={"critic": {"command": script("echo VERDICT: pass")}})
    for path, text in {"In/a.md": NOTE, "Topic.md": "# Topic\n", "Old.md": "old\n"}.items():
        lab.write(path, text)


def check(lab):
    assert lab.all_runs() == ["A:In/a.md", "A:In/a.md", "B:Out/a - A.md"]
    assert lab.read("Topic.md") == "# Topic\ntyped\nlinked\n"
    assert lab.read("Done/a.md") == "---\nstatus: done\n---\nfirst\nlast\nanswer\n"
    assert lab.read("Out/a - A.md") == NOTE + "answer\nnext\n"
    assert lab.names("In") == []
    assert lab.names("Done") == ["a.md"]
    assert lab.names("Out") == ["a - A.md"]
    assert lab.names(".trash") == ["Old.md"]
    assert [lab.properties(path)["status"] for path in lab.tasks()] == ["COMPLETED"] * 2
    assert lab.owed() == []
    assert not list((lab.root / ".reconcile/staged").iterdir())


@pytest.mark.long
@pytest.mark.parametrize("share", range(SHARES))
@pytest.mark.parametrize("full_disk", [False, True], ids=["killed", "disk full"])
def test_a_tick_recovers_from_a_fault_at_any_write(tmp_path, full_disk, share):
    for number in count(1 + share, SHARES):
        with opened_lab(tmp_path / str(number)) as lab:
            set_up(lab)
            struck = faulty_tick(lab, number, full_disk)
            added = lab.read("Topic.md").removeprefix("# Topic\n")
            assert added in ("", "typed\n", "typed\nlinked\n"), "a file is never half written"
            lab.tick()
            check(lab)
        if not struck:
            break
    assert number > 100, "the tick's writes are no longer all counted"


def died_about_to_write(lab):
    """Whether the manifest says, in whole lines, that a change set is being applied."""
    manifest = lab.root / ".reconcile/manifest.jsonl"
    if not manifest.exists():
        return False
    text = manifest.read_text()
    return text.endswith("}\n") and "applying" in text


def test_recovery_holds_a_file_that_changed_while_the_tick_was_dead(tmp_path):
    for number in count(1):
        with opened_lab(tmp_path / str(number)) as lab:
            lab.configure(node("A", "echo agent >> In/a.md", input_path="In"))
            lab.write("In/a.md", "text\n")
            assert faulty_tick(lab, number)
            if not died_about_to_write(lab):
                continue
            lab.write("In/a.md", "mine\ntext\n")
            lab.tick()
            assert len(lab.all_runs()) == 1
            assert lab.read("In/a.md") == "mine\ntext\n"
            assert "could not be written: In/a.md" in lab.owed()[0].reason
            return


def test_a_lost_staged_set_makes_its_job_run_again(lab):
    lab.configure(copier(approval="before_apply"))
    lab.write("In/a.md", "text\n")
    lab.tick()
    (lab.root / ".reconcile/staged").rename(lab.home / "lost")
    lab.command("approve", lab.owed()[0].run)
    assert len(lab.tick()) == 1
    assert lab.owed()[0].gate == "person"
