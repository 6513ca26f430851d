"""The `projects` template with a real git repository, and the real claude against the stub."""

import re
import threading

import pytest

from tests.agents.clis import CLAUDE
from tests.agents.summariser import DONE, tick
from tests.support.lab import git
from tests.support.repositories import make_repository, subjects

pytestmark = pytest.mark.agents

SECTIONS = {
    "Evaluate": "Initial Evaluation",
    "Plan": "Plan",
    "Implement": "Notes",
    "Review": "Notes",
    "Finalize": "Summary",
}


def play(request):
    """What a model that follows the prompt would do, from the prompt alone."""
    asked = re.search(rf"^({'|'.join(SECTIONS)}) .*?issue (SHOP-\d)", request.text, re.M)
    if not asked:
        return DONE
    stage, issue = asked.groups()
    vault = re.findall(r"^- Vault: (.+) \(", request.text, re.M)[0]
    note = vault + "/" + re.findall(r"^- Input Path: (.+)", request.text, re.M)[0]
    heading = f"## {SECTIONS[stage]}\n"
    steps = CLAUDE.edit(note, heading, f"{heading}\n{stage} is done.\n")
    if stage == "Evaluate":
        complexity = "simple" if issue == "SHOP-1" else "complex"
        steps += CLAUDE.edit(note, "op_managed:", f"complexity: {complexity}\nop_managed:")
    elif stage == "Implement":
        steps += CLAUDE.write(f"{issue}.txt", "The work.\n")
        steps += CLAUDE.shell(f"git add . && git commit -m '{issue}: work'")
    elif stage == "Review":
        steps += CLAUDE.edit(note, "op_managed:", "verdict: pass\nop_managed:")
    return steps + DONE


def side_by_side():
    """As `play`, but neither issue is implemented until both are about to be."""
    has_begun = {"SHOP-1": threading.Event(), "SHOP-2": threading.Event()}

    def script(request):
        if asked := re.search(r"^Implement .*?issue (SHOP-\d)", request.text, re.M):
            has_begun[asked[1]].set()
            if not all(event.wait(60) for event in has_begun.values()):
                return [{"status": 400, "message": "The other issue has not begun."}]
        return play(request)

    return script


def run(lab, node, **variables):
    made = tick(lab, "run", node, *(f"--var={name}={value}" for name, value in variables.items()))
    assert [run["status"] for run in made["runs"]] == ["COMPLETED"]


@pytest.fixture
def repository(lab):
    lab.cli("init", lab.root, "--template", "projects")
    lab.edit("orchestrator.yaml", "settle_seconds: 5", "settle_seconds: 0")
    lab.edit("orchestrator.yaml", 'cron: "@hourly"', "")  # the real hour may turn at any moment
    repository = make_repository(lab.home / "home/shop")
    run(lab, "PROJECT", project="shop", repo_path="~/shop")
    run(lab, "ISSUE", title="Mend a typo", autonomy="full")
    return repository


def test_a_simple_and_a_complex_issue_are_resolved_side_by_side(lab, stub, repository):
    stub.script = side_by_side()
    run(lab, "ISSUE", title="Add a cart", autonomy="full")
    result = tick(lab)

    assert {run["status"] for run in result["runs"] if run["node"] != "UPKEEP"} == {"COMPLETED"}
    assert result["jobs"] == []
    for name, planned in (("SHOP-1 Mend a typo", False), ("SHOP-2 Add a cart", True)):
        issue = name[:6]
        branch = f"worktree-{name[:6]}"
        path = f"Projects/shop/RESOLVED ISSUES/{name}.md"
        note = lab.properties(path)
        assert note["status"] == "resolved"
        assert re.fullmatch(r"[0-9a-f-]{36}", note["last_session"])
        assert "agent_session" not in note
        assert subjects(repository, branch) == [f"{issue}: work"]
        assert git(repository, "diff", "--name-only", "main", branch) == f"{issue}.txt"
        assert note["commits"] == [git(repository, "log", "-1", "--format=%h %s", branch)]
        for stage in SECTIONS:
            assert (f"{stage} is done." in lab.read(path)) == (planned or stage != "Plan")
    assert git(repository, "log", "--format=%s") == "Begin"
    assert git(repository, "status", "--porcelain") == ""
    assert not (lab.home / "home/shop.worktrees").exists()
    assert not list(lab.root.glob("Projects/shop/TASKS/*"))
    assert tick(lab)["runs"] == []


def test_a_stalled_stage_blocks_the_issue(lab, stub, repository):
    stub.script = [{"text": "Too late.", "delay": 20}]
    config = lab.read("orchestrator.yaml")
    impatient = "max_retries: 0\n      stall_minutes: 0.05"
    lab.write("orchestrator.yaml", config.replace("max_retries: 1", impatient))
    tick(lab)
    note = lab.properties("Projects/shop/ISSUES/SHOP-1 Mend a typo.md")
    assert note["status"] == "blocked"
    assert "stalled" in str(note["blocked_reason"])
