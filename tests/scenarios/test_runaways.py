"""Nothing runs away: backlogs, loops, budgets, pauses and hosts."""

import os
import shutil

import pytest

from tests.support.lab import copier, node

APPEND = 'echo "$RECONCILE_NODE" >> "$RECONCILE_INPUT"'


def fill(lab, number, folder="In"):
    for n in range(number):
        lab.write(f"{folder}/{n}.md", f"{folder} {n}\n")


def editor(name, **keys):
    return node(name, APPEND, input_path="In", input_type="updated_file", **keys)


def test_300_notes_that_were_there_first_start_no_run_and_status_says_how_to_release_them(lab):
    fill(lab, 300)
    lab.configure(copier(ai=True))
    assert lab.tick() == [] and lab.tasks() == []
    status = " ".join(lab.cli("status").split())
    assert "300 jobs" in status and "`reconcile backfill A`" in status
    lab.write("In/new.md", "new\n")
    assert lab.tick() == ["A:In/new.md"]
    assert "--yes" in lab.cli("backfill", "A", code=1) and lab.tick() == []
    assert "5 AI runs" in lab.cli("backfill", "A", "--limit", "5", "--yes")
    assert len(lab.tick()) == 5
    lab.cli("skip", "A", "In/299.md")
    assert "294 jobs" in lab.cli("skip", "A") and lab.owed() == []


def test_a_small_backlog_simply_runs(lab):
    fill(lab, 10)
    lab.configure(copier())
    assert len(lab.tick()) == 10


def test_widening_a_node_holds_only_what_it_newly_finds(lab):
    fill(lab, 11, "Old")
    lab.configure(copier())
    lab.tick()
    fill(lab, 2)
    lab.configure(copier(input_path=["In", "Old"]))
    assert len(lab.tick()) == 2 and len(lab.owed()) == 11


def test_markers_and_requests_found_at_first_sight_are_backlog_too(lab):
    for number in range(6):
        lab.write(f"{number}.md", f"%% #ai {number} %%")
        lab.write(f"_Settings_/Tasks/{number}.md", "---\nstatus: QUEUED\ntask_type: H\n---\nGo")
    lab.configure(node("H", "true", trigger_content_pattern="%%.*#ai.*%%"))
    assert lab.tick() == [] and [entry.gate for entry in lab.owed()] == ["backlog"] * 12


def test_work_that_came_while_a_node_was_faulty_is_owed_once_it_is_mended(lab):
    lab.configure(copier())
    fill(lab, 1)
    lab.tick()
    lab.configure(copier(cron="nonsense"), copier("B", input_path="Other"))
    fill(lab, 12)
    fill(lab, 1, "Other")
    assert "nonsense" in lab.cli(code=2) and lab.new_runs() == ["B:Other/0.md"]
    lab.configure(copier())
    assert len(lab.tick()) == 11


def test_an_edited_prompt_reruns_only_on_request(lab):
    lab.configure(copier(ai=True))
    fill(lab, 2)
    lab.tick()
    lab.edit("orchestrator.yaml", "Do it.", "Do it better.")
    assert lab.tick() == [] and "backfill A --stale" in lab.cli("status")
    lab.cli("backfill", "A", "--stale", "--yes")
    assert len(lab.tick()) == 2 and len(lab.names("Out")) == 2
    assert lab.json("status")["nodes"][0]["stale"] == 0


def test_two_nodes_that_edit_the_same_note_come_to_rest(lab):
    lab.configure(editor("A"), editor("B"))
    fill(lab, 1)
    assert len(lab.tick()) == 3 and lab.tick() == []
    lab.write("In/0.md", "afresh\n")
    assert len(lab.tick()) == 3 and lab.owed() == []


def test_a_node_never_triggers_itself(lab):
    lab.configure(copier(output_path="In"))
    fill(lab, 1)
    assert len(lab.tick()) == 1
    lab.write("In/0 - A.md", "edited by a person\n")
    assert lab.tick() == [] and "its own chain" in lab.cli("why", "In/0 - A.md")


def test_a_job_that_runs_out_of_max_visits_is_held(lab):
    lab.configure(copier(output_path="In", max_visits=3))
    fill(lab, 1)
    assert len(lab.tick()) == 3 and "max_visits (3)" in lab.owed()[0].reason


def test_100_runs_on_one_file_in_a_day_hold_it(lab):
    body = 'echo "$$" >> "$VAULT/In/0.md"'
    lab.configure(node("A", body, input_path="In", input_type="updated_file", task_create=False))
    lab.at("2027-01-05T12:00Z")
    fill(lab, 1)
    assert len(lab.tick()) == 100 and lab.owed()[0].state == "held"


def test_the_daily_budget_defers_ai_runs_and_drops_none(lab):
    lab.configure(copier(ai=True), copier("S"), max_runs_per_day=3)
    lab.at("2027-01-05T12:00Z")
    fill(lab, 5)
    assert sorted(run[0] for run in lab.tick()) == list("AAASSSSS")
    assert [entry.gate for entry in lab.owed()] == ["budget"] * 2
    assert "max\\_runs\\_per\\_day (3)" in lab.read("_Settings_/Reconcile.md")
    assert lab.command("run", "A", paths=("In/0.md",)).ok and len(lab.new_runs()) == 1
    lab.at("2027-01-06T00:00:01Z")
    assert len(lab.tick()) == 2


def test_the_cost_cap_binds_even_what_a_person_starts(lab):
    answer = '{"type":"result","result":"ok","is_error":false,"total_cost_usd":0.6,"usage":{}}'
    (lab.home / "claude").write_text(f"#!/bin/sh\necho A >> \"$LAB/runs\"; echo '{answer}'\n")
    (lab.home / "claude").chmod(0o755)
    paid = {"name": "A", "prompt": "Do it.", "input_path": "In", "max_parallel": 1}
    lab.configure(
        paid, executors={"claude_code": {"binary": str(lab.home / "claude")}}, max_cost_per_day=1
    )
    fill(lab, 4)
    assert len(lab.tick()) == 2 and "$1.20 of $1.00" in lab.cli("status")
    assert "max_cost_per_day" in lab.cli("run", "A", code=1) and lab.new_runs() == []
    assert lab.json("--dry-run", "--at", "2099-01-01")["likely_cost_usd"] > 1


def test_work_stays_owed_during_a_pause(lab):
    lab.configure(copier("A"), copier("B"))
    lab.cli("pause", "a")
    fill(lab, 1)
    assert lab.tick() == ["B:In/0.md"] and "resume A" in lab.owed()[0].reason
    lab.cli("resume")
    assert lab.tick() == ["A:In/0.md"]


def test_ticks_on_another_host_do_nothing(lab):
    fill(lab, 1)
    for host in ("some-other-host", "ci"):
        lab.configure(copier(), runs_on=host)
        assert lab.cli() == "" and not (lab.root / ".reconcile").exists()
    assert len(lab.tick(ci=True)) == 1
    lab.configure(copier(), runs_on=os.uname().nodename.upper())
    fill(lab, 2)
    assert len(lab.tick()) == 1


def test_a_move_keeps_the_chain(lab):
    writer = node("A", 'echo "$$" > "Mid/$$.md"', True, input_path="In", output_path="Mid")
    lab.configure(writer, node("B", "true", input_path="Mid", move_to="In"), max_runs_per_day=5)
    fill(lab, 1)
    assert len(lab.tick()) == 2 and lab.owed() == []


def test_only_a_persons_edit_releases_a_held_note(lab):
    fill(lab, 11)
    lab.configure(node("A", "echo link >> In/1.md", input_path="In", input_type="updated_file"))
    lab.tick()
    lab.write("In/0.md", "edited\n")
    assert lab.tick() == ["A:In/0.md"] and len(lab.owed()) == 10


@pytest.mark.parametrize("cache_lost", [False, True])
def test_a_new_ignored_property_reruns_nothing(lab, cache_lost):
    for number in range(12):
        lab.write(f"In/{number}.md", f"---\nviewed: 1\n---\n{number}\n")
    lab.configure(editor("A"))
    lab.command("skip", "A", paths=("In/0.md", "In/1.md"))
    lab.configure(editor("A"), ignore_properties=["viewed"])
    if cache_lost:
        shutil.rmtree(lab.home / "cache")
    assert lab.tick() == [] and len(lab.owed()) == 10


def test_what_a_failure_leaves_in_a_note_gives_no_job_another_try(lab):
    rules = {"set_properties": {"error": "{{error}}"}}
    failing = [
        copier(name, f"exit {n}", max_retries=0, on_failure=rules) for n, name in enumerate("AB", 1)
    ]
    in_place = node("C", f"{APPEND}; exit 1", input_path="In", isolation="none")
    lab.configure(*failing, in_place, max_concurrent=1)
    fill(lab, 1)
    assert sorted(lab.tick()) == ["A:In/0.md", "B:In/0.md", "C:In/0.md"] and lab.tick() == []


def test_a_retry_under_a_wrong_clock_does_not_end_later_rests(lab):
    lab.configure({"name": "A", "command": "no-such-program", "input_path": "In"})
    fill(lab, 1)
    lab.wait(86400)
    lab.tick()
    assert lab.command("retry").ok
    lab.wait(-86400)
    lab.tick()
    assert len(lab.summary.runs) == 1 and lab.owed()[0].gate == "backoff"


@pytest.mark.parametrize("finish", [{}, {"move_to": "In/done"}])
def test_an_agent_that_renames_its_input_does_not_trigger_itself(lab, finish):
    keys = {"input_path": "In", "input_type": "updated_file", **finish}
    lab.configure(node("A", 'mv "$RECONCILE_INPUT" "In/$$.md"', True, **keys), max_runs_per_day=4)
    fill(lab, 1)
    assert len(lab.tick()) == 1 and lab.owed() == []
    assert [path.read_text() for path in (lab.root / "In").rglob("*.md")] == ["In 0\n"]


def test_a_node_that_moves_its_input_waits_for_a_paused_one(lab):
    lab.configure(node("M", "true", input_path="In", move_to="Done"), copier("C"))
    lab.command("pause", "C")
    fill(lab, 1)
    assert lab.tick() == []
    lab.command("resume")
    assert lab.tick() == ["C:In/0.md", "M:In/0.md"]
