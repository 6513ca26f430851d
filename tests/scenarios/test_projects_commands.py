"""The `projects` template without agents: its commands, and what follows a change by hand."""

import os
import re

import pytest

from tests.support.faults import tick_that_dies_while_applying
from tests.support.lab import DAY, executable
from tests.support.notes import note
from tests.support.repositories import make_repository
from tests.support.tracker import (
    OPEN,
    PROJECT,
    RESOLVED,
    audit,
    logged,
    open_shop,
    response,
    run,
    without_schedule,
)
from tests.support.tracker import issue as issue_for_agents

ATTENTION = "Projects/Attention.md"
ON_GITHUB = "https://github.example.invalid/me/shop/issues/7"


@pytest.fixture
def shop(lab):
    return open_shop(lab)


def issue(lab, name="OP-1", **properties):
    issue_for_agents(lab, name, orchestrator_autonomy="none", **properties)


def properties(lab, name):
    return lab.properties(f"{PROJECT}/ISSUES/{name}.md")


def test_an_issue_goes_from_new_to_resolved_by_commands_alone(lab):
    make_repository(lab.home / "home/shop")
    lab.cli("init", "--template", "projects")
    without_schedule(lab)
    assert f"-> {PROJECT}/" in lab.cli("run", "PROJECT", "project=shop", "repo_path=~/shop")
    made = lab.cli("run", "ISSUE", "title=Add a cart", "--question", "Collect items.")
    assert f"-> {PROJECT}/ISSUES/SHOP-1 Add a cart.md" in made
    lab.write("Index.md", f"[[{PROJECT}/ISSUES/SHOP-1 Add a cart]]\n")
    lab.cli("run", "WORK", "issue=SHOP-1")
    assert lab.properties(f"{PROJECT}/ISSUES/SHOP-1 Add a cart.md")["status"] == "in-progress"
    for number in range(2, 9):  # more than a run may delete unasked
        lab.write(f"{PROJECT}/TASKS/SHOP-1.{number} step.md", f"Step {number}.\n")
    lab.cli("run", "SECTION", "issue=shop-1", "name=Plan", "content=First this.")
    lab.cli("run", "SECTION", "issue=SHOP-1", "name=Plan", "content=Then that.", "append=true")
    for _ in range(2):
        lab.cli("run", "COMMIT", "issue=SHOP-1", "sha=3fa9c1e55", 'subject=Fix: "cart" #1')
    lab.cli("run", "PR", "issue=SHOP-1", "url=https://example.invalid/pull/2")
    lab.cli("run", "RESOLVE", "issue=SHOP-1")

    path = f"{PROJECT}/RESOLVED ISSUES/SHOP-1 Add a cart.md"
    resolved = lab.properties(path)
    assert resolved["status"] == "resolved"
    assert "resolved" in resolved
    assert "agent" not in resolved
    assert resolved["commits"] == ['3fa9c1e Fix: "cart" #1']
    assert resolved["pr"] == "https://example.invalid/pull/2"
    assert "## Plan\n\nFirst this.\n\nThen that.\n\n## Tasks" in lab.read(path)
    assert lab.names(f"{PROJECT}/TASKS") == []
    assert lab.read("Index.md") == "[[SHOP-1 Add a cart]]\n"
    assert {"ok": True, "command": "op-resolve", "path": path}.items() <= response(lab).items()
    assert "resolved already" in lab.cli("run", "RESOLVE", "issue=SHOP-1", code=1)

    assert lab.tick() == []
    assert lab.owed() == []
    commands = "op-new op-work op-set-section op-set-section op-append-commit op-set-pr op-resolve"
    assert logged(lab, "SHOP-1") == commands.split()
    for entry in audit(lab):
        assert list(entry) == sorted(entry)
        assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", entry["ts"])
    assert lab.tasks() == []
    assert list(lab.root.rglob("__pycache__")) == []


def test_a_refusal_says_why_and_leaves_only_its_response(shop):
    issue(shop, "OP-1", agent="claude", children="[OP-2]")
    issue(shop, "OP-2")
    issue(shop, "OP-3")
    issue(shop, "Copy", id="OP-3")
    issue(shop, "Later/OP-4", id="OP-4")
    issue(shop, "OP-5", status="wontfix")
    shop.write(f"{PROJECT}/ISSUES/OP-6.md", "---\n  id: OP-6\n---\nText.\n")
    before = shop.everything()
    for name, variables, reason in [
        ("WORK", {}, "issue must be an id"),
        ("WORK", {"issue": "OP-12"}, 'no issue "OP-12"'),
        ("WORK", {"issue": "OP-3"}, "is ambiguous"),
        ("WORK", {"issue": "OP-1"}, 'claimed by "claude"'),
        ("WORK", {"issue": "OP-5"}, "OP-5 is wontfix"),
        ("PR", {"issue": "OP-6", "url": "https://example.invalid/1"}, "cannot be read"),
        ("RESOLVE", {"issue": "OP-1"}, "open children: OP-2"),
        ("RESOLVE", {"issue": "OP-2", "state": "wontfix"}, 'no variable "state"'),
        ("RESOLVE", {"issue": "OP-4"}, "in a subfolder"),
        ("COMMIT", {"issue": "OP-2", "sha": "HEAD", "subject": "x"}, "hex digits"),
        ("PR", {"issue": "OP-2", "url": "javascript:x"}, "a web address"),
        ("SECTION", {"issue": "OP-2", "name": "Scope"}, "content must be"),
    ]:
        refused = run(shop, name, **variables)
        assert refused.status == "FAILED"
        assert reason in refused.message
        assert response(shop)["ok"] is False
        assert reason in response(shop)["error"]
    assert before.items() <= shop.everything().items()
    assert {planned.job.node for planned in shop.owed()} == {"UPKEEP", "CLOSE", "REOPEN"}
    assert shop.tasks() == []


def test_work_takes_over_by_force_and_keeps_the_stages_away(shop):
    issue_for_agents(shop, agent="claude", agent_session="abc")
    run(shop, "WORK", issue="OP-1", agent="me", force="true")
    assert shop.properties(OPEN)["agent"] == "me"
    assert "agent_session" not in shop.properties(OPEN)
    assert shop.tick() == []


def test_a_resolve_can_be_undone_after_later_commands_and_the_log_stays(shop):
    issue(shop)
    issue(shop, "OP-2")
    shop.write(f"{PROJECT}/TASKS/OP-1.1 work.md", "Notes.\n")
    shop.tick()
    resolve = run(shop, "RESOLVE", issue="OP-1", status="wontfix")
    assert shop.properties(RESOLVED)["status"] == "wontfix"
    run(shop, "WORK", issue="OP-2")
    shop.tick()
    assert shop.command("undo", resolve.id).ok
    assert shop.properties(OPEN)["status"] == "open"
    assert "OP-1.1 work.md" in shop.names(f"{PROJECT}/TASKS")
    for _ in range(2):
        shop.wait(DAY)
        shop.tick()
    assert logged(shop) == ["bypass", "op-resolve", "bypass"]


@pytest.mark.parametrize("date", ["", "\nresolved: 2020-01-02"])
def test_an_issue_is_closed_by_hand_dragged_back_and_closed_again(shop, date):
    issue(shop)
    shop.write(f"{PROJECT}/TASKS/OP-1.1 work.md", "Notes.\n")
    shop.tick()
    for _ in range(2):
        shop.edit(OPEN, "status: open", f"status: wontfix{date}")
        shop.tick()
        assert shop.properties(RESOLVED)["status"] == "wontfix"
        assert (str(shop.properties(RESOLVED)["resolved"]) == "2020-01-02") == bool(date)
        assert shop.names(f"{PROJECT}/TASKS") == []
        shop.move(RESOLVED, OPEN)
        shop.tick()
        assert shop.properties(OPEN)["status"] == "open"
        assert "resolved" not in shop.properties(OPEN)
    assert logged(shop).count("op-resolve") == 2
    shop.move(OPEN, RESOLVED)
    shop.tick()
    assert shop.properties(RESOLVED)["status"] == "resolved"
    assert shop.owed() == []


def test_parent_and_children_follow_each_other_from_either_side(shop):
    issue(shop, "OP-1")
    issue(shop, "OP-2", parent='"[[OP-1]]"')
    issue(shop, "OP-3", children="\n  - OP-77")
    run(shop, "ISSUE", title="Part", parent="OP-1")
    shop.tick()
    assert properties(shop, "OP-1")["children"] == ["OP-4", "OP-2"]

    shop.edit(f"{PROJECT}/ISSUES/OP-3.md", "  - OP-77", "  - OP-77\n  - OP-2")
    shop.tick()
    assert properties(shop, "OP-2")["parent"] == "OP-3"
    assert properties(shop, "OP-1")["children"] == ["OP-4"]

    shop.edit(OPEN, "  - OP-4\n", "")
    shop.edit(f"{PROJECT}/ISSUES/OP-2.md", "parent: OP-3\n", "")
    shop.tick()
    assert "parent" not in properties(shop, "OP-4 Part")
    assert properties(shop, "OP-3")["children"] == ["OP-77"]
    assert shop.owed() == []


@pytest.mark.parametrize("written", [0, 1])
def test_each_change_by_hand_is_logged_once_even_across_a_crash(shop, written):
    issue(shop)
    shop.tick()
    shop.edit(OPEN, "status: open", "status: blocked")
    tick_that_dies_while_applying(shop, files_written=written)
    shop.tick()
    run(shop, "PR", issue="OP-1", url="https://example.invalid/1")
    shop.edit(OPEN, "Easy.", "Hard.")
    shop.tick()
    (shop.root / OPEN).unlink()
    shop.wait(DAY)
    shop.tick()
    assert logged(shop) == ["bypass", "bypass", "op-set-pr", "bypass", "bypass"]
    assert audit(shop)[-1]["note"] == "gone"


def test_a_damaged_state_is_named_with_its_remedy(shop):
    issue(shop)
    shop.tick()
    shop.write(".reconcile/state/UPKEEP.state", "<<<<<<< HEAD\n")
    shop.edit(OPEN, "Easy.", "Hard.")
    shop.tick()
    assert "UPKEEP.state is damaged" in shop.owed()[0].reason
    (shop.root / ".reconcile/state/UPKEEP.state").unlink()
    shop.command("retry", "UPKEEP")
    shop.tick()
    assert shop.owed() == []


def test_a_full_log_is_rotated_and_no_copy_of_it_is_kept(shop):
    shop.edit(
        "orchestrator.yaml", "orchestrator:\n", "orchestrator:\n  workspace_attachment_mb: 0\n"
    )
    issue(shop)
    full = "{}\n" * (10 * 2**20 // 3)
    shop.write("Projects/_scratch/op-audit.jsonl", full)
    for number in range(1, 6):
        shop.write(f"Projects/_scratch/op-audit-{number}.jsonl", f'{{"old":{number}}}\n')
    assert run(shop, "WORK", issue="OP-1").status == "COMPLETED"
    assert logged(shop) == ["op-work"]
    assert len(shop.read("Projects/_scratch/op-audit-1.jsonl")) == len(full)
    assert shop.read("Projects/_scratch/op-audit-5.jsonl") == '{"old":4}\n'
    assert len(shop.names("Projects/_scratch")) == 7
    assert max(file.stat().st_size for file in (shop.root / ".reconcile").rglob("*")) < 2**20


def test_the_attention_note_changes_only_with_its_lists_whatever_the_file_times(shop):
    shipped = shop.read(ATTENTION)
    issue(shop, "OP-1", status="in-progress")
    shop.tick()
    assert shop.read(ATTENTION) == shipped
    issue(shop, "OP-2", status="blocked", blocked_reason='"No ![[x]] <b>"')
    shop.tick()
    assert "|OP-2]]: No !&#91;&#91;x&#93;&#93; &#60;b&#62;\n" in shop.read(ATTENTION)

    shop.wait(DAY + 3600)
    os.utime(shop.root / OPEN, (shop.clock.now(), shop.clock.now()))
    shop.tick()
    assert shop.read(ATTENTION).endswith(f"for a day\n\n- [[{PROJECT}/ISSUES/OP-1|OP-1]]\n")

    before = shop.everything()
    shop.wait(DAY)
    shop.tick()
    changed = {file for file, seen in shop.everything().items() if before.get(file) != seen}
    assert {file.name for file in changed} <= {"manifest.jsonl", "Reconcile.md"}
    shop.edit(OPEN, "Easy.", "Begun.")
    shop.tick()
    assert "OP-1" not in shop.read(ATTENTION)


def test_a_persons_own_attention_note_stays(shop):
    shop.write(ATTENTION, "My essay on attention.\n")
    issue(shop, status="blocked")
    shop.tick()
    assert shop.read(ATTENTION) == "My essay on attention.\n"
    assert "|OP-1]]" in shop.read("Projects/_scratch/Attention.md")


def test_an_issue_that_would_wait_for_ever_is_listed(shop):
    issue_for_agents(shop, "OP-1", depends_on="OP-77")
    issue_for_agents(shop, "OP-2", parent="OP-3")
    issue_for_agents(shop, "OP-3", parent="OP-2")
    issue(shop, "OP-4", children="OP-77")
    issue_for_agents(shop, "OP-5", depends_on="OP-4")
    shop.tick()
    listed = re.findall(r"\|(OP-\d)]]: it waits for ([\w-]+)", shop.read(ATTENTION))
    assert listed == [("OP-1", "OP-77"), ("OP-2", "itself"), ("OP-3", "itself")]


def test_a_deleted_child_leaves_its_parent_until_it_is_back(shop):
    child = f"{PROJECT}/ISSUES/OP-2 Tax.md"
    issue(shop, children="[OP-77]")
    issue(shop, "OP-2 Tax", id="OP-2", parent="OP-1")
    shop.tick()
    assert logged(shop) == ["bypass", "reconcile-upkeep"]
    shop.move(child, ".trash/child.md")
    shop.tick()
    assert shop.properties(OPEN)["children"] == ["OP-77"]
    shop.move(".trash/child.md", child)
    shop.wait(3600)
    shop.tick()
    assert shop.properties(OPEN)["children"] == ["OP-77", "OP-2"]


def test_the_issues_of_an_imported_project_cost_one_run_and_no_edit(shop):
    shop.tick()
    for number in range(10):
        issue(shop, f"OP-{number}")
        old = note(id=f"OP-1{number}", status="resolved", resolved="2020-01-02")
        shop.write(f"{PROJECT}/RESOLVED ISSUES/OP-1{number}.md", old)
    before = {file: seen for file, seen in shop.everything().items() if "ISSUES" in str(file)}
    shop.tick()
    assert [each.node for each in shop.summary.runs] == ["UPKEEP"]
    assert [entry["note"] for entry in audit(shop)] == ["first seen"] * 20
    assert before.items() <= shop.everything().items()
    assert shop.owed() == []


@pytest.fixture
def gh(shop, monkeypatch):
    """A stand-in, ahead of any other. It notes its arguments, and what is resolved by then."""
    text = f'#!/bin/sh\necho "$* $(ls "$VAULT/{PROJECT}/RESOLVED ISSUES")" >> "$LAB/gh"\n'
    text += 'if [ -e "$LAB/offline" ]; then echo no network >&2; exit 1; fi\n'
    program = executable(shop.home / "bin/gh", text)
    monkeypatch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}")
    return shop.home / "gh"


def test_github_is_told_once_after_the_resolve_and_only_if_asked_for(shop, gh):
    issue(shop, "OP-2", github_issue=ON_GITHUB)
    run(shop, "RESOLVE", issue="OP-2")
    shop.tick()
    shop.edit(f"{PROJECT}/STATUS.md", "prefix:", "close_github_issue: true\nprefix:")
    issue(shop, github_issue=ON_GITHUB, status="wontfix")
    shop.tick()
    shop.edit(RESOLVED, "Easy.", "Never mind.")
    shop.tick()
    shop.write(f"{PROJECT}/RESOLVED ISSUES/OP-1 Old.md", shop.read(RESOLVED) + "Retitled.\n")
    (shop.root / RESOLVED).unlink()
    shop.tick()
    # As a stage does that ends after its issue was closed.
    shop.edit(f"{PROJECT}/RESOLVED ISSUES/OP-1 Old.md", "flow: done", "flow: review")
    shop.tick()
    assert gh.read_text() == f"issue close {ON_GITHUB} --reason not planned OP-1.md\nOP-2.md\n"


def test_a_failure_on_github_is_reported_and_undoes_nothing(shop, gh):
    shop.edit("orchestrator.yaml", "close_github_issue: false", "close_github_issue: true")
    (shop.home / "offline").touch()
    issue(shop, github_issue=ON_GITHUB)
    run(shop, "RESOLVE", issue="OP-1")
    shop.tick()
    assert shop.properties(RESOLVED)["status"] == "resolved"
    [failed] = shop.owed()
    assert "no network" in failed.reason
    assert "github_close_failed" in [entry.get("note") for entry in audit(shop)]
    (shop.home / "offline").unlink()
    shop.command("retry", failed.run)
    shop.tick()
    assert gh.read_text().count("--reason completed") == 2
    assert shop.owed() == []
