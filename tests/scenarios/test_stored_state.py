"""What a release stored opens whole, and an upgrade starts no run."""

import pytest

from tests.support.stored import STORED, nodes_run_by_a_tick, open_sample


def states(lab):
    return {owed.job.node: owed.state for owed in lab.owed()}


@pytest.mark.parametrize("sample", sorted(folder.name for folder in STORED.iterdir()))
def test_an_upgrade_starts_no_run(lab, sample):
    open_sample(lab, sample)
    assert nodes_run_by_a_tick(lab) == []
    assert nodes_run_by_a_tick(lab) == []


def test_the_runs_of_a_sample_would_be_noticed(lab):
    open_sample(lab, "format-1")
    lab.write("In/b.md", "A new note.\n")
    assert nodes_run_by_a_tick(lab) == ["ASK", "BAD", "NEW", "OLD"]


def test_a_vault_stored_in_format_1_opens_whole(lab):
    open_sample(lab, "format-1")
    assert nodes_run_by_a_tick(lab) == []
    assert states(lab) == {"ASK": "held", "BAD": "failed", "OLD": "held"}

    [asking] = [owed for owed in lab.owed() if owed.job.node == "ASK"]
    assert lab.command("approve", asking.run).ok
    assert lab.read("Asked/a - ASK.md") == lab.read("In/a.md")

    [finished] = lab.json("log", "NEW")["runs"]
    assert lab.command("undo", finished["id"]).ok
    assert lab.names("Out") == []


def test_jobs_that_failed_under_format_1_stay_failed(lab):
    open_sample(lab, "format-1-failures")
    lab.tick()
    nodes = ["PLAIN", "RICH", "PRINT", "TEAM-one", "TEAM-two", "DENT", "MARK", "HOUR", "NOTE"]
    assert states(lab) == dict.fromkeys(nodes, "failed")
