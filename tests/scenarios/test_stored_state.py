"""What a release stored opens whole, and an upgrade starts no run."""

import json
import re
from datetime import datetime

import pytest

from reconcile.plan import backfill
from tests.support.lab import BLOCK, copier, node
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


def test_the_runs_of_format_1_can_be_blamed_and_retracted(lab):
    open_sample(lab, "format-1")
    [output] = lab.names("Out")

    lines = lab.json("blame", f"Out/{output}")["lines"]
    lab.cli("retract", "In/a.md", "--yes")

    assert {(line["node"], line["source"]) for line in lines} == {("NEW", "In/a.md")}
    assert lab.names("Out") == []


def test_a_stored_lineage_and_the_versions_of_a_refresh_open_whole(lab):
    open_sample(lab, "format-2-lineage")
    assert lab.json("blame", "Latest.md")["lines"][-1]["source"] == "In/b.md"

    lab.edit("In/a.md", "slow", "quick")
    lab.tick()
    assert lab.read("Out/a - SUM.md").endswith("Tides are quick.\nThe moon is near.\n")

    for source in ("In/a.md", "In/b.md"):
        lab.cli("retract", source, "--yes")
    assert lab.read("Latest.md") == "Nothing yet.\n"


def test_the_first_append_makes_it_format_2_and_keeps_every_record(lab):
    open_sample(lab, "format-1")
    _, *records = lab.read(".reconcile/manifest.jsonl").splitlines()
    lab.command("pause")
    version_line, *lines = lab.read(".reconcile/manifest.jsonl").splitlines()
    assert version_line == '{"reconcile_manifest":2}'
    assert lines[: len(records)] == records


@pytest.mark.parametrize("sample", ["format-1-moves", "format-2"])
def test_stored_work_follows_its_files(lab, sample):
    open_sample(lab, sample)
    lab.tick()
    [asking] = [owed for owed in lab.owed() if owed.job.node == "ASK"]
    lab.move("Asks/a.md", "Asks/b.md")
    assert lab.command("approve", asking.run).ok
    assert lab.read("Asks/b.md") == "Why are there two tides a day?\nagent\n"
    assert lab.read("Hubs/Hub.md") == "All about the sea.\nagent\n"

    lab.write("In/Untitled.md", "Buy milk.\n")
    [filing] = lab.json("log", "FILE")["runs"]
    assert lab.command("undo", filing["id"]).ok
    assert lab.read("In/Untitled.md") == "Buy milk.\n"
    assert lab.read("In/Untitled 2.md") == "Neap tides follow the quarter moons.\n"
    assert lab.names("Done") == []

    lab.command("run", "SUM", paths=("Hubs/Hub.md",))
    assert lab.names("Out") == ["Hub - SUM.md"]


def test_stored_checks_answers_and_rewritten_links_open_whole(lab):
    open_sample(lab, "format-2-links")
    lab.tick()
    held = {owed.job.node: owed.run for owed in lab.owed()}
    assert sorted(held) == ["LINK", "TAG"]

    assert lab.command("approve", held["LINK"]).ok
    assert lab.read("Out/a - LINK.md") == "See [[Nowhere]].\n"
    assert lab.command("approve", held["TAG"]).ok
    assert lab.read("Journal/Log.md").endswith("- Logged.\n")
    assert lab.read("Notes/a.md") == "Neap tides\n"

    [filing] = lab.json("log", "FILE")["runs"]
    assert lab.command("undo", filing["id"]).ok
    assert lab.read("Hubs/Hub.md") == "All about [[Untitled|the tides]].\n"
    assert nodes_run_by_a_tick(lab) == []


def test_the_kept_and_the_staged_state_of_scripts_open_whole(lab):
    open_sample(lab, "format-2-state")
    [held] = lab.owed()
    assert lab.command("approve", held.run).ok
    assert lab.read(".reconcile/state/FET.state") == "seen\nseen\n"
    lab.command("run", "POLL")
    assert lab.read(".reconcile/state/POLL.state") == "asked\nasked\n"
    assert {run["node"] for run in lab.json("log")["runs"]} == {"FET"}


def test_a_staged_answer_and_a_reached_limit_open_whole(lab):
    open_sample(lab, "format-2-answers")
    owed = {planned.job.node: planned for planned in lab.owed()}
    assert "rests until 2026-12-04 12:00" in owed["SUM"].reason
    assert lab.survey().plan.spend["SUM"].notional == 0.25
    assert lab.command("approve", owed["FIL"].run).ok
    assert lab.properties("Inbox/Tides.md") == {"pages": 4}
    assert nodes_run_by_a_tick(lab) == []


def test_a_marker_that_the_first_release_overlooked_waits_for_a_yes(lab):
    open_sample(lab, "format-1-moves")
    lab.write("Notes/c.md", "%% #ai typed just now %%\n")
    assert nodes_run_by_a_tick(lab) == ["MRK"]
    assert "before the upgrade" in lab.cli("why", "Notes/b.md")
    lab.command("backfill", "MRK")
    assert nodes_run_by_a_tick(lab) == ["MRK"]


def test_jobs_that_failed_under_format_1_stay_failed(lab):
    open_sample(lab, "format-1-failures")
    lab.tick()
    nodes = ["PLAIN", "RICH", "PRINT", "TEAM-one", "TEAM-two", "DENT", "MARK", "HOUR", "NOTE"]
    assert states(lab) == dict.fromkeys(nodes, "failed")


MISREAD = "format-1-python-3.11.2"  # there, the release took frontmatter for a part of the prompt
FAILED_WHEN_MISREAD = dict.fromkeys(["PROMPT", "SKILL", "REVIEW", "QUOTED"], "failed")


def test_jobs_that_failed_with_a_misread_prompt_stay_failed_until_it_is_edited(lab):
    open_sample(lab, MISREAD)
    assert nodes_run_by_a_tick(lab) == []
    assert states(lab) == FAILED_WHEN_MISREAD

    config = lab.read("orchestrator.yaml")
    lab.write("orchestrator.yaml", config.replace("defaults: {", "defaults: {task_priority: low, "))
    assert nodes_run_by_a_tick(lab) == []

    lab.write("_Settings_/Skills/style.md", "---\nname: style\n---\nBe thorough.\n")
    assert nodes_run_by_a_tick(lab) == ["QUOTED", "SKILL"]


def test_they_stay_failed_if_the_upgrade_was_noted_without_the_misread_fingerprint(lab):
    open_sample(lab, MISREAD)
    lab.command("pause")
    lab.tick()
    manifest = lab.read(".reconcile/manifest.jsonl")
    without, removed = re.subn(r',"misread_fingerprint":"\w+"', "", manifest)
    assert removed == len(FAILED_WHEN_MISREAD)
    lab.write(".reconcile/manifest.jsonl", without)
    assert states(lab) == FAILED_WHEN_MISREAD


def test_work_done_with_a_misread_prompt_is_not_stale_until_it_is_edited(lab):
    open_sample(lab, MISREAD)
    lab.tick()
    assert backfill.stale(lab.survey().plan, lab.config().nodes["DONE"]) == []

    lab.write("_Settings_/Prompts/Enrich (PROMPT).md", "---\ntitle: Enrich\n---\nShorten it.\n")
    [job] = backfill.stale(lab.survey().plan, lab.config().nodes["DONE"])
    assert job.path == "In/a.md"


def test_a_slot_that_format_1_called_superseded_only_in_words_can_be_backfilled(lab):
    open_sample(lab, "format-1-failures")
    since = datetime.fromisoformat("2026-12-01T10:45Z").timestamp()
    assert lab.command("backfill", "HOUR", since=since).message.startswith("Released 1 job ")
    assert nodes_run_by_a_tick(lab) == ["HOUR"]


def leave_run_as_the_first_release_would(lab, **prepared):
    """Kill a tick while its agent waits at `BLOCK`, and then let the agent go on."""
    with lab.start() as killed:
        lab.until_blocked()
        killed.kill()
    [folder] = (lab.vault.cache / "runs").iterdir()
    (folder / "receipt.json").unlink()
    prepared |= {"kind": "command", "task": lab.task()}
    (folder / "prepared.json").write_text(json.dumps(prepared))
    lab.unblock()


@pytest.mark.parametrize("isolation", ["workspace", "none"])
def test_a_run_that_the_first_release_left_uncollected_is_not_made_again(lab, isolation):
    lab.configure(copier(body=BLOCK + "echo printed", output_from="stdout", isolation=isolation))
    lab.write("In/a.md", "text\n")
    place = {"workspace": 0} if isolation == "workspace" else {"folder": "Out"}
    leave_run_as_the_first_release_would(lab, output="Out/a - A.md", **place)
    assert lab.tick() == ["A:In/a.md"]
    assert lab.read("Out/a - A.md") == "printed\n"
    assert lab.task_status() == "COMPLETED"


def test_the_edit_of_an_uncollected_failed_run_without_a_workspace_earns_no_other_try(lab):
    edits_and_fails = BLOCK + 'echo more >> "$RECONCILE_INPUT"; exit 1'
    lab.configure(node("A", edits_and_fails, input_path="In", isolation="none", max_retries=0))
    lab.write("In/a.md", "text\n")
    leave_run_as_the_first_release_would(lab, files=["In/a.md"], look={"In/a.md": 1})
    assert lab.tick() == ["A:In/a.md"]
    assert lab.states() == ["failed"]


def test_no_stored_hash_depends_on_the_order_of_a_set(lab):
    """Each interpreter orders its sets by another seed."""
    keys = {"allow": ["web", "shell"], "env": {"A": "1", "B": "2"}, "reads": ["In/", "Out/"]}
    lab.configure(copier(body="exit 1", ai=True, max_retries=0, **keys))
    lab.write("In/a.md", "text\n")
    lab.cli(code=1, PYTHONHASHSEED="1")
    for seed in "234":
        lab.cli("status", "--json", PYTHONHASHSEED=seed)
        assert [job["state"] for job in json.loads(lab.stdout)["jobs"]] == ["failed"]


def test_a_stored_approval_of_a_trial_goes_on(lab):
    open_sample(lab, "format-2-trials")
    [asking] = [owed for owed in lab.owed() if owed.gate == "person"]
    assert lab.command("approve", asking.run).ok
    assert lab.read("Out/a - SUM.md") == "A note.\n"
    assert lab.owed() == []
    [run] = lab.json("log")["runs"]
    assert run["trial"] is True
