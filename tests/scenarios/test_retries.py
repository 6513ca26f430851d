"""A failed job runs again when something has changed that could mend it, and only then."""

import re

import pytest

from tests.support.lab import copier, node, script
from tests.support.stored import nodes_run_by_a_tick, open_sample

FAILING = {"executor": "mine", "prompt": "Do it.", "input_path": "In", "max_retries": 0}
BROKEN = {"mine": {"command": script("exit 1")}}


@pytest.fixture
def failed(lab):
    lab.configure({"name": "A", **FAILING}, executors=BROKEN)
    lab.write("In/a.md", "text\n")
    assert lab.tick() == ["A:In/a.md"]
    assert lab.states() == ["failed"]
    return lab


@pytest.mark.parametrize(
    "keys",
    [
        {"prompt": "Do it better."},
        {"timeout_minutes": 90},
        {"allow": ["shell"]},
        {"agent_params": {"model": "large"}},
        {"env": {"MODE": "careful"}},
        {"output_path": "Out"},
    ],
    ids=str,
)
def test_a_change_to_how_the_node_runs_earns_another_try(failed, keys):
    failed.configure({"name": "A", **FAILING, **keys}, executors=BROKEN)
    assert failed.tick() == ["A:In/a.md"]


@pytest.mark.parametrize(
    "keys",
    [
        {"name": "Another Title", "id": "A"},
        {"task_priority": "high"},
        {"keywords": ["notes"]},
        {"max_parallel": 1},
        {"set_properties": {"seen": True}},
        {"max_runs_per_day": 5},
        {"input_path": ["In", "More"]},
    ],
    ids=str,
)
def test_a_change_that_cannot_mend_a_run_earns_none(failed, keys):
    failed.configure({"name": "A", **FAILING, **keys}, executors=BROKEN)
    assert failed.tick() == []


@pytest.mark.parametrize(
    "mended",
    [
        {"command": script("exit 0")},
        {"command": script("exit 1"), "args": ["--force"]},
        {"command": script("exit 1"), "env": {"MODE": "careful"}},
    ],
    ids=["command", "args", "env"],
)
def test_mending_the_executor_earns_another_try(failed, mended):
    failed.configure({"name": "A", **FAILING}, executors={"mine": mended})
    assert failed.tick() == ["A:In/a.md"]


def test_an_executor_that_the_node_does_not_use_earns_none(failed):
    executors = BROKEN | {"other": {"command": ["true"]}}
    failed.configure({"name": "A", **FAILING}, executors=executors)
    assert failed.tick() == []


def test_mending_a_missing_program_ends_its_executors_rest(lab):
    lab.configure({"name": "A", **FAILING}, executors={"mine": {"command": ["no-such-program"]}})
    lab.write("In/a.md", "text\n")
    lab.tick()
    assert lab.gates() == ["backoff"]
    lab.configure({"name": "A", **FAILING}, executors={"mine": {"command": script("true")}})
    assert lab.tick() == ["A:In/a.md"]


def test_no_secret_goes_into_the_stored_fingerprint(lab):
    lab.configure(node("A", "true"))
    fingerprints = set()
    for key in ("first-key", "second-key"):
        lab.write("secrets.yaml", f"defaults: {{env: {{API_KEY: {key}}}}}\n")
        fingerprints.add(lab.survey().config.nodes["A"].fingerprint)
    assert len(fingerprints) == 1


def test_the_fingerprint_is_the_same_in_every_release(lab):
    """If this fails, an upgrade would rerun every failed job."""
    lab.configure(copier(command=["true"], review={"executor": "claude_code"}))
    assert lab.survey().config.nodes["A"].fingerprint == "ddc470b2c585b3ec"


@pytest.mark.parametrize(
    ("old", "new", "retried"),
    [
        ("exit 3", "exit 5", ["PRINT", "RICH", "TEAM-two"]),
        ("task_priority: high", "task_priority: low", []),
        ("timeout_minutes: 2.5", "timeout_minutes: 5", ["RICH"]),
    ],
)
def test_the_same_rules_hold_for_jobs_that_failed_before_the_upgrade(lab, old, new, retried):
    open_sample(lab, "format-1-failures")
    assert nodes_run_by_a_tick(lab) == []
    lab.edit("orchestrator.yaml", old, new)
    assert nodes_run_by_a_tick(lab) == retried


def test_a_node_that_was_mended_just_before_the_upgrade_is_tried_again(lab):
    open_sample(lab, "format-1-failures")
    lab.edit("orchestrator.yaml", "timeout_minutes: 2.5", "timeout_minutes: 5")
    assert nodes_run_by_a_tick(lab) == ["RICH"]


def test_a_secret_that_is_part_of_a_plain_value_earns_none(lab):
    lab.configure({"name": "A", **FAILING, "env": {"MODE": "production"}}, executors=BROKEN)
    lab.write("In/a.md", "text\n")
    assert lab.tick() == ["A:In/a.md"]
    lab.write("secrets.yaml", "other_tool: {stage: prod}\n")
    assert lab.tick() == []


@pytest.mark.parametrize(
    "secrets",
    [
        "executors: {mine: {args: [--key, KEY]}}",
        "executors: {mine: {env: {API_KEY: KEY}}}",
        "defaults: {agent_params: {token: KEY}}",
        "defaults: {vars: {token: KEY}}",
    ],
)
def test_a_new_value_for_a_key_earns_none_wherever_it_is_used(lab, secrets):
    lab.configure({"name": "A", **FAILING}, executors=BROKEN)
    lab.write("secrets.yaml", secrets.replace(" KEY", " first-key"))
    lab.write("In/a.md", "text\n")
    assert lab.tick() == ["A:In/a.md"]
    lab.write("secrets.yaml", secrets.replace(" KEY", " second-key"))
    assert lab.tick() == []


def test_a_job_that_failed_between_a_downgrade_and_a_second_upgrade_stays_failed(lab):
    open_sample(lab, "format-1-failures")
    assert nodes_run_by_a_tick(lab) == []
    lab.edit("orchestrator.yaml", "timeout_minutes: 2.5", "timeout_minutes: 5")
    lab.wait(60)
    assert nodes_run_by_a_tick(lab) == ["RICH"]

    # The first release would have written the same records, without this field.
    manifest = ".reconcile/manifest.jsonl"
    lab.write(manifest, re.sub(r',"retry_key":"\w+"', "", lab.read(manifest)))
    assert nodes_run_by_a_tick(lab) == []
