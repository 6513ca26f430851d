"""A script's RECONCILE_STATE is kept together with its run's changes, or not at all."""

from itertools import count

import pytest

from tests.support.faults import faulty_tick
from tests.support.lab import Lab, git, node, opened_lab, script
from tests.support.nodes import says

STORED = ".reconcile/state/A.state"
# Takes the next number, notes it in the state, and writes a note of that name.
TAKE_NEXT = 'n=$(($(cat "$RECONCILE_STATE" || echo 0) + 1)); echo $n > "$RECONCILE_STATE"; '
WRITE = 'echo "$RECONCILE_INPUT" > "Out/$n.md"; '


def counter(body=TAKE_NEXT + WRITE, **keys):
    return node("A", body, **{"cron": "0 * * * *", "output_path": "Out", **keys})


def next_slot(lab):
    lab.wait(3600)
    return lab.tick()


def begin(lab, *nodes, **settings):
    lab.configure(*nodes, **settings)
    lab.at("2027-03-01T10:30:00+00:00")
    lab.tick()


def has_state(lab):
    return (lab.root / STORED).exists()


def test_each_run_gets_what_the_last_one_left_also_in_a_fresh_clone(lab):
    begin(lab, counter())
    next_slot(lab)
    next_slot(lab)
    git(lab.root, "init")
    git(lab.root, "add", ".")
    git(lab.root, "commit", "-m", "Notes")
    git(lab.home, "clone", "--quiet", "vault", "clone")

    clone = Lab(lab.home, "clone")
    clone.clock = lab.clock
    next_slot(clone)
    assert clone.names("Out") == ["1.md", "2.md", "3.md"]


def test_each_node_has_its_own(lab):
    other = counter(TAKE_NEXT + 'echo b > "Out/b$n.md"') | {"name": "B"}
    begin(lab, counter(), other)
    next_slot(lab)
    next_slot(lab)
    assert lab.names("Out") == ["1.md", "2.md", "b1.md", "b2.md"]


@pytest.mark.parametrize("ending", ["exit 1", says("IGNORE", "no"), says("NEEDS_INPUT", "what")])
def test_it_is_dropped_when_the_notes_are(lab, ending):
    begin(lab, counter(TAKE_NEXT + WRITE + ending))
    assert next_slot(lab)
    assert lab.names("Out") == []
    assert not has_state(lab)


def test_a_run_that_finds_nothing_still_moves_on(lab):
    begin(lab, counter(TAKE_NEXT))
    next_slot(lab)
    next_slot(lab)
    assert lab.read(STORED) == "2\n"
    assert [lab.properties(task)["status"] for task in lab.tasks()] == ["IGNORE"] * 2


@pytest.mark.parametrize(("answer", "notes"), [("approve", ["1.md", "2.md"]), ("reject", ["1.md"])])
def test_the_next_run_waits_for_the_answer_to_staged_work(lab, answer, notes):
    begin(lab, counter(approval="before_apply"))
    next_slot(lab)
    [held] = lab.owed()
    assert next_slot(lab) == []
    assert "node_state" in lab.gates()
    assert not has_state(lab)

    lab.command(answer, held.run)
    lab.tick()
    lab.command("approve", lab.owed()[0].run)
    assert lab.names("Out") == notes


def test_it_passes_through_a_review_and_a_revision(lab):
    once = 'if [ -e "$LAB/seen" ]; then echo VERDICT: pass; else echo VERDICT: revise; fi; '
    critic = script(once + 'touch "$LAB/seen"; echo 99 > "$RECONCILE_STATE"')
    begin(lab, counter(review={"executor": "critic"}), executors={"critic": {"command": critic}})
    next_slot(lab)
    assert lab.names("Out") == ["1.md", "2.md"]
    assert lab.read(STORED) == "2\n"


def test_runs_that_could_go_side_by_side_lose_no_update(lab):
    lab.configure(counter(cron="", input_path="In"))
    lab.fill(8)
    runs = lab.tick()
    assert lab.names("Out") == [f"{number}.md" for number in range(1, 9)]
    assert lab.read(STORED) == "8\n"
    assert len(runs) <= 8 + 2, "only those that began with the very first run again"


@pytest.mark.parametrize(("size", "is_kept"), [(2**20, True), (2**20 + 1, False)])
def test_it_may_have_one_megabyte(lab, size, is_kept):
    begin(lab, counter(f'head -c {size} /dev/zero > "$RECONCILE_STATE"; echo a > Out/a.md'))
    next_slot(lab)
    assert has_state(lab) == is_kept
    assert bool(lab.names("Out")) == is_kept
    assert ("over the limit of 1 MB" in lab.summary.runs[0].message) != is_kept


def test_a_script_can_remove_it(lab):
    begin(lab, counter('rm "$RECONCILE_STATE"; echo a > Out/a.md'))
    lab.write(STORED, "old")
    next_slot(lab)
    assert not has_state(lab)


def test_undo_takes_the_notes_back_and_they_do_not_come_again(lab):
    begin(lab, counter())
    next_slot(lab)
    lab.command("undo", lab.last_run())
    next_slot(lab)
    assert lab.names("Out") == ["2.md"]


def test_the_terminal_tells_of_a_dot_file_that_was_dropped(lab):
    lab.configure(node("A", "echo a > Out/a.md; echo [] > .seen.json", output_path="Out"))
    said = lab.cli("run", "A")
    assert "Dropped .seen.json" in said
    assert "RECONCILE_STATE" in said


@pytest.mark.long
@pytest.mark.parametrize("quiet", [False, True])
def test_a_kill_at_any_write_keeps_both_state_and_notes_once(tmp_path, quiet):
    for number in count(1):
        with opened_lab(tmp_path / str(number)) as lab:
            begin(lab, counter(quiet=quiet))
            lab.wait(3600)
            struck = faulty_tick(lab, number)
            assert lab.names("Out") or not has_state(lab), "the state is never ahead of the notes"
            lab.tick()
            assert lab.read(STORED) == "1\n"
            assert lab.names("Out") == ["1.md"]
            assert lab.task_status() == "COMPLETED"
        if not struck:
            break
    assert number > 20
