"""A node that waits for others runs once they have gone quiet."""

from tests.support.lab import DAY, copier, node
from tests.support.nodes import LIST, daily


def test_fan_in_alone_runs_once_for_each_burst_and_is_told_the_outputs(lab):
    lab.configure(copier(), node("F", LIST, trigger_wait_for="A", output_path="Sum"))
    assert lab.tick() == []
    for names in ("ab", "c"):
        for name in names:
            lab.write(f"In/{name}.md", name)
        assert [run[0] for run in lab.tick()] == ["A"] * len(names) + ["F"]
        assert [n for n in "abc" if f"Out/{n} - A.md" in lab.prompt("F")] == list(names)
    assert lab.tick() == []


def test_fan_in_waits_for_a_retry_and_goes_ahead_after_its_awake_time(lab):
    failing = copier(body="exit 1", max_retries=9)
    lab.configure(failing, daily(trigger_wait_for="A", wait_timeout_minutes=3))
    lab.at("2027-01-05T00:59:00Z")
    lab.tick()
    lab.wait(65)
    lab.write("In/a.md", "text\n")
    assert lab.tick() == ["A:In/a.md"]
    assert lab.owed()[0].reason == "waits for A: 1 job awaits a retry at 01:01"
    lab.wait(3600, asleep=True)
    assert lab.tick() == ["A:In/a.md"]
    lab.wait(185)
    assert lab.tick() == ["D:2027-01-05"]
    assert "Missing: In/a.md is waiting" in lab.prompt("D")


def test_a_failed_upstream_job_does_not_block(lab):
    lab.configure(copier(body="exit 1", max_retries=0), daily(trigger_wait_for="A"))
    lab.tick()
    lab.wait(DAY)
    lab.write("In/a.md", "text\n")
    assert [run[0] for run in lab.tick()] == ["A", "D"]


def test_workers_each_have_an_output_and_a_fan_in_node_gets_them_all(lab):
    workers = [{"executor": "fake", "label": label} for label in ("X", "Y")]
    summing = node("F", LIST, trigger_wait_for="A", output_path="Sum")
    lab.configure(copier(ai=True, workers=workers), summing)
    lab.write("In/a.md", "text\n")
    assert len(lab.tick()) == 3
    assert lab.names("Out") == ["a - A-X.md", "a - A-Y.md"]
    assert "Out/a - A-X.md" in lab.prompt("F")
    assert "Out/a - A-Y.md" in lab.prompt("F")


def test_a_fan_in_job_that_failed_waits_for_the_next_burst_to_end(lab):
    lab.configure(copier(max_parallel=1), node("F", "exit 1", trigger_wait_for="A", max_retries=0))
    for names in ("a", "bcd"):
        for name in names:
            lab.write(f"In/{name}.md", name)
        assert [run[0] for run in lab.tick()] == ["A"] * len(names) + ["F"]
