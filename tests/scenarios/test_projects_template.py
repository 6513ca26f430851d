"""The `projects` template, from `reconcile init` onwards, with a shell script as the agent."""

import contextlib
import os

import psutil
import pytest
import yaml

from tests.support.faults import tick_that_dies_while_applying
from tests.support.lab import DAY, git
from tests.support.notes import note
from tests.support.repositories import make_repository, subjects
from tests.support.tracker import (
    OPEN,
    PROJECT,
    RESOLVED,
    issue,
    logged,
    misbehave,
    open_shop,
    stages,
)

STAGES = ["EVALUATE", "PLAN", "IMPLEMENT", "REVIEW", "FINALIZE"]
SIMPLE = [stage for stage in STAGES if stage != "PLAN"]


@pytest.fixture
def repository(lab):
    return make_repository(lab.home / "home/shop")


@pytest.fixture
def shop(lab, repository):
    """Without UPKEEP, which would double the runs of every test."""
    return open_shop(lab, upkeep=False)


@pytest.fixture
def whole_shop(lab, repository):
    return open_shop(lab)


def test_a_new_vault_has_no_complaint_and_owes_nothing(lab):
    lab.cli("init", "--template", "projects")
    tick = lab.json()
    for part in ("runs", "jobs", "warnings", "errors"):
        assert tick[part] == []


def test_a_new_project_gets_its_folders_status_policy_and_board(lab, repository):
    lab.cli("init", "--template", "projects")
    command = ("run", "PROJECT", "--var", "project=shop", "--var", "repo_path=~/shop")
    lab.cli(*command)
    made = " ".join(sorted(path.name for path in (lab.root / PROJECT).iterdir()))
    assert made == "DOCS ISSUES RESOLVED ISSUES STATUS.md TASKS WORKFLOW.md shop.base"
    status = {"project": "shop", "prefix": "SHOP", "type": "project-status", "repo_path": "~/shop"}
    assert lab.properties(f"{PROJECT}/STATUS.md") == status
    assert yaml.safe_load(lab.read(f"{PROJECT}/shop.base"))["views"][0]["name"] == "Board"
    assert "is a project already" in lab.cli(*command, code=1)


@pytest.mark.parametrize(
    ("name", "variables", "reason"),
    [
        ("PROJECT", {"project": "../up", "repo_path": "~/shop"}, "must be one word"),
        ("PROJECT", {"project": "Aux", "repo_path": "~/shop"}, "that Windows takes"),
        ("PROJECT", {"project": "new", "repo_path": "~"}, "not the top folder"),
        ("PROJECT", {"project": "op", "repo_path": "~/shop"}, "has the prefix OP"),
        ("ISSUE", {"project": "shpo", "title": "Cart"}, "one of: shop"),
        ("PROJECT", {"project": "new", "repo": "~/shop"}, 'no variable "repo"'),
        ("ISSUE", {"title": "Cart", "prio": "high"}, 'no variable "prio"'),
        ("ISSUE", {"title": "Cart", "parent": "OP-7"}, 'no issue "OP-7"'),
        ("ISSUE", {"title": "Cart", "depends_on": "OP-7"}, 'no issue "OP-7"'),
        ("ISSUE", {}, "title must be one line"),
    ],
)
def test_a_mistyped_command_says_why_and_makes_nothing(shop, name, variables, reason):
    shop.command("run", name, vars=variables)
    assert reason in shop.summary.runs[0].message
    made = sorted(path.name for path in (shop.root / "Projects").rglob("*"))
    assert made == ["Attention.md", "STATUS.md", "_scratch", "op-last-response.md", "shop"]
    assert shop.owed() == []


def test_a_new_issue_gets_the_id_above_the_highest_in_both_folders(shop):
    issue(shop, "OP-9", orchestrator_autonomy="")
    shop.write(f"{PROJECT}/RESOLVED ISSUES/Renamed.md", note(id="OP-12", status="resolved"))
    title = 'Cart: "add"... a/b %%#1?'
    variables = {"title": title, "depends_on": "OP-9, OP-12"}
    shop.command("run", "ISSUE", vars=variables, text="Keep the items.")
    path = f"{PROJECT}/ISSUES/OP-13 Cart add a b 1.md"
    wanted = {"id": "OP-13", "title": title, "status": "open", "depends_on": ["OP-9", "OP-12"]}
    assert wanted.items() <= shop.properties(path).items()
    assert "## Scope\n\nKeep the items.\n" in shop.read(path)
    assert shop.tick() == []


@pytest.mark.parametrize(("body", "expected"), [("Easy.", SIMPLE), ("Hard.", STAGES)])
def test_an_issue_goes_from_open_to_resolved_in_one_tick(whole_shop, repository, body, expected):
    shop = whole_shop
    shop.at("2031-03-04T12:00:00+00:00")
    shop.write(f"{PROJECT}/TASKS/OP-12.1 work.md", note(issue='"[[OP-12]]"'))
    issue(shop, body=body, launch_vars="[checks=make check]")
    assert stages(shop) == expected
    properties = shop.properties(RESOLVED)
    assert properties["status"] == "resolved"
    assert str(properties["resolved"]) == "2031-03-04"
    commit = git(repository, "log", "-1", "--format=%h %s", "worktree-OP-1")
    assert properties["commits"] == [commit]
    assert not {"agent", "launch_vars", "verdict", "flow_done"} & properties.keys()
    assert shop.names(f"{PROJECT}/ISSUES") == []
    assert shop.names(f"{PROJECT}/TASKS") == ["OP-12.1 work.md"]
    assert [file.name for file in (shop.root / ".trash").rglob("*.md")] == ["OP-1.1 work.md"]
    assert git(repository, "log", "--format=%s") == "Begin"
    assert os.listdir(repository.parent) == ["shop"]
    by_stages = [cmd for cmd in logged(shop) if cmd != "reconcile-next"]
    assert by_stages == ["bypass", "op-work", *(f"reconcile-{each.lower()}" for each in expected)]
    assert shop.tick() == []
    assert shop.owed() == []


def test_a_projects_policy_and_variables_reach_the_prompts(shop):
    shop.write(f"{PROJECT}/WORKFLOW.md", note("Use tabs.", type="workflow"))
    shop.edit(f"{PROJECT}/STATUS.md", "prefix:", "vars: [checks=make check]\nprefix:")
    issue(shop)
    for stage in stages(shop):
        prompt = shop.prompt(stage)
        assert "Use tabs." in prompt
        assert "The checks are: make check." in prompt
        assert "{{" not in prompt
    assert "Merge nothing and push nothing." in shop.prompt("FINALIZE")


@pytest.mark.parametrize(
    ("flow", "first"), [("planning", 1), ("implementation", 2), ("finalization", 4), ("done", 0)]
)
def test_an_issue_starts_at_its_flow_in_either_spelling(shop, flow, first):
    issue(shop, body="Hard.", flow=flow)
    assert stages(shop) == STAGES[first:]


def test_a_note_from_windows_keeps_its_line_ends(shop):
    issue(shop, flow='"implementation"  # by hand', orchestrator_autonomy="hitl")
    shop.write(OPEN, "\ufeff" + shop.read(OPEN).replace("\n", "\r\n"))
    shop.tick()
    text = shop.read(OPEN)
    assert text.startswith("\ufeff")
    assert "flow: implement\r\n" in text
    assert text.count("\n") == text.count("\r\n")


@pytest.mark.parametrize("stage", STAGES)
def test_a_tick_killed_in_a_stage_resumes_at_that_stage(shop, repository, stage):
    misbehave(shop, stage, ': > "$LAB/began"; exec sleep 60')  # forks nothing to miss
    issue(shop, body="Hard.")
    tick = shop.start()
    shop.until_blocked()
    root = psutil.Process(tick.pid)
    processes = [root, *root.children(recursive=True)]
    # As in a power cut, none of them may live to see another die.
    for process in processes:
        process.suspend()
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):  # a sandbox takes its own along
            process.kill()
    tick.communicate()
    misbehave(shop, stage, "")
    assert len(shop.new_runs()) == STAGES.index(stage) + 1
    assert stages(shop) == STAGES[STAGES.index(stage) :]
    assert shop.read(RESOLVED).count(" was here.") == 5
    assert subjects(repository, "worktree-OP-1") == ["Work"]


@pytest.mark.parametrize("written", range(3))
def test_resolving_survives_a_crash_between_any_two_of_its_writes(shop, written):
    issue(shop, flow="finalize", orchestrator_autonomy="hitl")
    shop.tick()
    shop.tick_box("Approve", part="FINALIZE")
    tick_that_dies_while_applying(shop, files_written=written)
    assert stages(shop) == ["FINALIZE"]
    assert shop.properties(RESOLVED)["status"] == "resolved"
    assert shop.names(f"{PROJECT}/ISSUES") == []
    assert shop.names(f"{PROJECT}/TASKS") == []


def test_a_hitl_issue_waits_across_ticks_and_goes_on_with_the_comment(shop):
    issue(shop, orchestrator_autonomy="hitl")
    assert stages(shop) == ["EVALUATE"]
    shop.wait(DAY)
    assert stages(shop) == []
    shop.tick_box("Approve", "Keep the old name.", part="IMPLEMENT")
    assert stages(shop) == ["IMPLEMENT", "REVIEW"]
    assert stages(shop) == []
    assert "Keep the old name." in shop.prompt("IMPLEMENT")
    shop.tick_box("Approve", "Mention the rename.", part="FINALIZE")
    assert stages(shop) == ["FINALIZE"]
    assert "Mention the rename." in shop.prompt("FINALIZE")
    assert shop.properties(RESOLVED)["status"] == "resolved"


def test_a_rejected_stage_does_not_run_until_the_issue_is_taken_again(shop):
    issue(shop, flow="implement", orchestrator_autonomy="hitl")
    shop.tick()
    shop.tick_box("Reject", part="IMPLEMENT")
    assert stages(shop) == []
    assert shop.owed() == []
    shop.edit(OPEN, "agent: reconcile\n", "")
    assert stages(shop) == []
    assert shop.gates() == ["person"]


def test_a_yes_does_not_cover_a_later_plan(shop):
    misbehave(shop, "IMPLEMENT", "exit 1")
    issue(shop, flow="implement", orchestrator_autonomy="hitl")
    shop.tick()
    shop.tick_box("Approve", part="IMPLEMENT")
    shop.tick()
    shop.wait(61)
    shop.tick()
    shop.edit(OPEN, "flow: implement", "flow: plan")
    shop.edit(OPEN, "status: blocked", "status: open")
    assert stages(shop) == ["PLAN"]
    [planned] = shop.owed()
    assert planned.job.node == "IMPLEMENT"
    assert planned.gate == "person"


def test_an_agent_cannot_edit_its_way_past_the_persons_yes(shop):
    misbehave(shop, "EVALUATE", "put orchestrator_autonomy full; put flow finalize")
    issue(shop, orchestrator_autonomy="hitl")
    assert stages(shop) == ["EVALUATE"]
    [planned] = shop.owed()
    assert planned.job.node == "IMPLEMENT"
    assert planned.gate == "person"


def test_review_sends_an_issue_back_twice_then_it_is_blocked_until_reopened(shop):
    misbehave(shop, "REVIEW", "verdict=revise")
    issue(shop)
    assert stages(shop) == ["EVALUATE", *["IMPLEMENT", "REVIEW"] * 3]
    properties = shop.properties(OPEN)
    assert properties["status"] == "blocked"
    assert "max_revisions" in properties["blocked_reason"]
    assert len(properties["commits"]) == 3
    assert stages(shop) == []
    misbehave(shop, "REVIEW", "")
    shop.edit(OPEN, "status: blocked", "status: open")
    assert stages(shop) == ["REVIEW", "FINALIZE"]
    assert "blocked_reason" not in shop.properties(RESOLVED)
    assert shop.owed() == []


def test_the_loop_ends_even_if_an_agent_resets_the_count(shop):
    misbehave(shop, "REVIEW", "verdict=revise; put revisions 0")
    shop.write("orchestrator.yaml", shop.read("orchestrator.yaml").replace("sits: 10", "sits: 2"))
    issue(shop, flow="implement")
    assert stages(shop) == ["IMPLEMENT", "REVIEW"] * 2
    assert "max_visits" in shop.properties(OPEN)["blocked_reason"]


@pytest.mark.parametrize(
    ("stage", "body", "reason"),
    [
        ("EVALUATE", "complexity=medium", "did not set complexity"),
        ("IMPLEMENT", "echo no compiler >&2; exit 1", "no compiler"),
        ("IMPLEMENT", "exit 0", "did not change its input"),
        ("REVIEW", "verdict=", "did not set verdict"),
    ],
)
def test_a_failed_stage_blocks_the_issue_and_reopening_resumes_there(shop, stage, body, reason):
    misbehave(shop, stage, body)
    issue(shop)
    shop.tick()
    shop.wait(61)
    shop.tick()
    properties = shop.properties(OPEN)
    assert properties["status"] == "blocked"
    assert reason in properties["blocked_reason"]
    misbehave(shop, stage, "")
    shop.edit(OPEN, "status: blocked", "status: open")
    assert stages(shop) == SIMPLE[SIMPLE.index(stage) :]


def test_a_blocked_issue_is_listed_and_a_retry_runs_only_its_stage(shop):
    misbehave(shop, "IMPLEMENT", "exit 1")
    issue(shop, flow="implement")
    shop.tick()
    shop.wait(61)
    shop.tick()
    [planned] = shop.owed()
    assert planned.job.node == "IMPLEMENT"
    assert planned.state == "failed"
    misbehave(shop, "IMPLEMENT", "")
    assert shop.command("retry", planned.run).ok
    assert stages(shop) == ["IMPLEMENT"]
    shop.edit(OPEN, "status: blocked", "status: open")
    assert stages(shop) == ["REVIEW", "FINALIZE"]


@pytest.mark.parametrize(("key", "value"), [("id", ""), ("flow", "deploy")])
def test_an_issue_that_cannot_be_started_is_blocked_before_it_costs_anything(shop, key, value):
    issue(shop, **{key: value})
    assert stages(shop) == []
    assert key in shop.properties(OPEN)["blocked_reason"]


def test_issues_that_are_claimed_blocked_or_not_handed_over_are_left_alone(shop):
    issue(shop, "OP-1", agent="claude", status="in-progress")
    issue(shop, "OP-2", agent_session="abc")
    issue(shop, "OP-3", orchestrator_autonomy="")
    issue(shop, "OP-5", status="blocked")
    before = shop.everything()
    assert shop.tick() == []
    assert before.items() <= shop.everything().items()


def test_an_issue_waits_until_what_it_depends_on_is_closed(shop):
    issue(shop, "OP-1", orchestrator_autonomy="none")
    issue(shop, "OP-2", depends_on="[OP-1]")
    shop.write(f"{PROJECT}/RESOLVED ISSUES/OP-12.md", note(id="OP-12", status="resolved"))
    assert shop.tick() == []
    assert shop.properties(f"{PROJECT}/ISSUES/OP-2.md")["status"] == "open"
    shop.edit(OPEN, "none", "full")
    assert [run[-7:-3] for run in shop.tick()] == ["OP-1"] * 4 + ["OP-2"] * 4


def test_a_parent_waits_for_a_child_that_only_names_it(whole_shop):
    shop = whole_shop
    issue(shop, "OP-1", flow="finalize")
    issue(shop, "OP-2", parent="OP-1", orchestrator_autonomy="none")
    assert shop.tick() == []
    assert "waits for OP-2" in shop.owed()[0].reason
    shop.edit(f"{PROJECT}/ISSUES/OP-2.md", "status: open", "status: wontfix")
    assert stages(shop) == ["FINALIZE"]


def test_subtasks_reach_the_prompt_and_go_with_their_issue_alone(shop):
    issue(shop, "OP-9", flow="finalize")
    shop.write(f"{PROJECT}/TASKS/OP-9.2 by name.md", "Mind the tax.\n")
    shop.write(f"{PROJECT}/TASKS/OP-90.1 other.md", "Of another issue.\n")
    assert stages(shop) == ["FINALIZE"]
    assert "> Mind the tax." in shop.prompt("FINALIZE")
    assert "Of another issue." not in shop.prompt("FINALIZE")
    assert shop.names(f"{PROJECT}/TASKS") == ["OP-90.1 other.md"]


def test_the_plugins_workflow_and_built_ins_work_as_they_are(shop, repository):
    shop.edit("orchestrator.yaml", "- claude_code\n", "- claude_code\n  - copilot_cli\n")
    names = "id title slug project status priority parent pr_url github_issue repo_path branch"
    names += " vault_name agent model mode"
    module = "|".join("{{" + name + "}}" for name in names.split())
    shop.write("Projects/_op-modules/orient.md", module + "\n{{today}} {{vault_path}}")
    steps = "[{step: kickoff, modules: [orient]}, {step: review, modules: [], agent: copilot}]"
    shop.write("Projects/_op-workflow.md", note(steps=steps, default_model="{copilot: gpt-5}"))
    shop.write(f"{PROJECT}/WORKFLOW.md", note(extends="Projects/_op-workflow.md"))
    issue(shop, title="Add a Cart!", priority="low", pr="https://example.invalid/1")

    [preview] = shop.json("run", "REVIEW", "--input", "OP-1", "--dry-run")["prompts"]
    assert preview["executor"] == "copilot_cli"
    values = "OP-1|Add a Cart!|add-a-cart|shop|open|low|(none)|https://example.invalid/1|"
    values += f"|{repository}|worktree-OP-1|vault|copilot|gpt-5|review\n"
    assert values in preview["prompt"]
    assert "{{" not in preview["prompt"]
    shop.edit(OPEN, "priority:", 'parent: "[[OP-7 Checkout]]"\npriority:')
    [preview] = shop.json("run", "REVIEW", "--input", "OP-1", "--dry-run")["prompts"]
    assert "|low|OP-7|" in preview["prompt"]


def test_an_agent_cannot_choose_who_works_next_or_with_what(whole_shop):
    shop = whole_shop
    misbehave(shop, "EVALUATE", "put executor x; put Executor y; put launch_vars '[checks=none]'")
    issue(shop, orchestrator_autonomy="hitl")
    assert stages(shop) == ["EVALUATE"]
    assert not {"executor", "Executor", "launch_vars"} & shop.properties(OPEN).keys()
    assert "OP-1]]: answer in [[_Settings_/Tasks/" in shop.read("Projects/Attention.md")
