"""One tick holds the lock, and neither commands nor new work wait for it to end."""

from tests.support.lab import BLOCK, COPY, copier, node, until


def test_five_ticks_started_at_once_run_each_job_once(lab):
    lab.configure(copier(body="sleep 0.2; " + COPY))
    lab.fill(6)
    ticks = [lab.start() for _ in range(5)]
    for tick in ticks:
        _, stderr = tick.communicate()
        assert stderr == ""
        assert tick.returncode == 0
    assert sorted(lab.all_runs()) == [f"A:In/{number}.md" for number in range(6)]


def test_new_work_does_not_wait_behind_a_long_run(lab):
    lab.configure(copier("SLOW", BLOCK + COPY), copier("QUICK", input_path="Other"))
    lab.write("In/a.md", "text\n")
    tick = lab.start()
    lab.until_blocked()
    lab.write("Other/b.md", "more\n")
    until(lambda: lab.names("Out") == ["b - QUICK.md"])
    lab.unblock()
    assert tick.communicate()[0].count("COMPLETED") == 2


def test_commands_work_while_another_tick_holds_the_lock(lab):
    manual = node("M", "echo hi", output_path="M", output_from="stdout")
    lab.configure(copier("SLOW", BLOCK + COPY), manual)
    lab.write("In/a.md", "text\n")
    tick = lab.start()
    lab.until_blocked()
    assert lab.json()["skipped"] == "another tick holds the lock"
    assert [job["state"] for job in lab.json("status")["jobs"]] == ["running"]
    assert "running" in lab.cli("why", "In/a.md")
    [run] = lab.json("run", "M")["runs"]
    assert run["status"] == "COMPLETED"
    assert lab.read(run["changed"][0]) == "hi\n"
    assert "+hi" in lab.cli("show", run["id"])
    lab.cli("undo", run["id"])
    assert lab.names("M") == []
    lab.cli("reject", lab.json("log", "SLOW")["runs"][0]["id"])
    tick.communicate(timeout=30)
    assert lab.names("Out") == []
    assert lab.task_status("SLOW") == "IGNORE"


def test_a_tick_whose_lock_file_is_replaced_stops(lab):
    lab.configure(copier(body='rm "$VAULT/.reconcile/lock"; sleep 1; ' + COPY))
    lab.write("In/a.md", "text\n")
    assert "was replaced" in lab.cli(code=2)
    assert lab.tick() == ["A:In/a.md"]
    assert lab.names("Out") == ["a - A.md"]
