"""What the `projects` template makes of an issue that a person closes, reopens or retitles."""

import pytest

from tests.support.lab import git
from tests.support.notes import note
from tests.support.repositories import make_repository, subjects
from tests.support.tracker import (
    OPEN,
    PROJECT,
    RESOLVED,
    issue,
    logged,
    open_shop,
    play_a_person,
    run,
    stages,
)

TASK = f"{PROJECT}/TASKS/OP-1.1 work.md"
RETITLED = f"{PROJECT}/ISSUES/OP-1 Better.md"


@pytest.fixture
def repository(lab):
    return make_repository(lab.home / "home/shop")


@pytest.fixture
def shop(lab):
    return open_shop(lab)


def where(lab):
    [path] = [path for path in (OPEN, RESOLVED) if (lab.root / path).exists()]
    return path


def by_hand(lab, *, drag=False, status="", types=False):
    """All between two ticks. The file is a new one, as when sync brings it."""
    path = where(lab)
    text = lab.read(path)
    if status:
        text = text.replace(f"status: {lab.properties(path)['status']}", f"status: {status}")
    if types:
        text += "It broke again.\n"
    (lab.root / path).unlink()
    lab.write({OPEN: RESOLVED, RESOLVED: OPEN}[path] if drag else path, text)
    lab.tick()


BEGINNINGS = {
    "open": (OPEN, {"status": "open"}),
    "ours": (RESOLVED, {"status": "wontfix", "resolved": "2020-01-02", "flow": "done"}),
    "imported": (RESOLVED, {"status": "wontfix", "resolved": "2020-01-02"}),
    "undated": (RESOLVED, {"status": "wontfix"}),
}


@pytest.mark.parametrize(
    ("beginning", "change", "status"),
    [
        ("open", {"status": "wontfix"}, "wontfix"),
        ("open", {"drag": True}, "resolved"),
        ("open", {"drag": True, "status": "wontfix"}, "wontfix"),
        ("ours", {"drag": True, "types": True}, "open"),
        ("ours", {"status": "blocked"}, "blocked"),
        ("ours", {"drag": True, "status": "open"}, "open"),
        ("imported", {"drag": True, "types": True}, "open"),
        ("undated", {"drag": True}, "open"),
        ("undated", {"status": "open"}, "open"),
    ],
)
def test_what_has_changed_counts_and_a_drag_takes_it_back(shop, beginning, change, status):
    path, properties = BEGINNINGS[beginning]
    shop.write(path, note(id="OP-1", **properties))
    shop.write(TASK, "Notes.\n")
    shop.tick()
    assert shop.read(path) == note(id="OP-1", **properties)

    def check(status):
        is_closed = status in ("resolved", "wontfix")
        assert where(shop) == (RESOLVED if is_closed else OPEN)
        now = shop.properties(where(shop))
        assert now["status"] == status
        assert ("resolved" in now) == ("flow" in now) == is_closed
        assert shop.owed() == []

    by_hand(shop, **change)
    check(status)
    assert (shop.root / TASK).exists() == (where(shop) == OPEN)
    by_hand(shop, drag=True)
    check("open" if beginning == "open" else "resolved")
    assert logged(shop).count("op-resolve") == 1


def test_an_issue_that_is_dragged_back_before_any_tick_is_reopened(shop):
    shop.write(OPEN, note(id="OP-1", status="open"))
    run(shop, "RESOLVE", issue="OP-1")
    by_hand(shop, drag=True)
    assert shop.properties(OPEN)["status"] == "open"


def test_a_date_that_is_typed_before_the_status_stays(shop):
    shop.write(OPEN, note(id="OP-1", status="open", resolved="2020-01-02"))
    shop.tick()
    by_hand(shop, status="resolved")
    assert str(shop.properties(RESOLVED)["resolved"]) == "2020-01-02"


def test_an_undone_closing_stays_undone_and_can_be_opened(shop):
    shop.write(OPEN, note(id="OP-1", status="resolved"))
    shop.tick()
    [closing] = [each for each in shop.summary.runs if each.node == "CLOSE"]
    assert shop.command("undo", closing.id).ok
    shop.tick()
    assert "set its status to open" in run(shop, "WORK", issue="OP-1").message
    by_hand(shop, status="open")
    assert run(shop, "WORK", issue="OP-1").status == "COMPLETED"


@pytest.mark.parametrize("folder", ["ISSUES", "RESOLVED ISSUES"])
def test_closing_a_copy_takes_only_the_tasks_that_link_to_the_copy(shop, folder):
    shop.write(OPEN, note(id="OP-1", status="open"))
    shop.write(TASK, "Notes.\n")
    shop.write(f"{PROJECT}/TASKS/by id.md", note(issue="OP-1"))
    shop.write(f"{PROJECT}/TASKS/of the copy.md", note(issue='"[[OP-1 copy]]"'))
    status = "wontfix" if folder == "ISSUES" else "open"
    shop.write(f"{PROJECT}/{folder}/OP-1 copy.md", note("A copy.", id="OP-1", status=status))
    shop.tick()
    assert shop.properties(f"{PROJECT}/RESOLVED ISSUES/OP-1 copy.md")["flow"] == "done"
    assert shop.names(f"{PROJECT}/TASKS") == ["OP-1.1 work.md", "by id.md"]


def test_an_issue_in_a_subfolder_is_closed_once_it_is_dragged_as_told(shop):
    path = f"{PROJECT}/ISSUES/Later/OP-1.md"
    shop.write(path, note(id="OP-1", status="open"))
    shop.tick()
    shop.edit(path, "open", "wontfix")
    shop.tick()
    [failed] = shop.owed()
    assert "Drag it to RESOLVED ISSUES" in failed.reason
    shop.move(path, RESOLVED)
    shop.tick()
    assert shop.properties(RESOLVED)["flow"] == "done"
    assert shop.owed() == []


def test_an_issue_that_is_dragged_away_during_a_stage_ends_as_resolved(shop, repository):
    (shop.root / RESOLVED).parent.mkdir()
    # The tick looks for news every 2 s, and so sees the move while the stage is running.
    play_a_person(shop, "IMPLEMENT", f'mv "$VAULT/{OPEN}" "$VAULT/{RESOLVED}"; sleep 3')
    issue(shop, flow="implement")
    assert stages(shop) == ["IMPLEMENT"]
    properties = shop.properties(RESOLVED)
    assert (properties["status"], properties["flow"]) == ("resolved", "done")
    assert logged(shop).count("op-resolve") == 1
    assert shop.owed() == []


def test_an_issue_that_is_retitled_while_it_waits_keeps_its_branch_and_question(shop, repository):
    issue(shop, title="Worse", flow="implement", orchestrator_autonomy="hitl")
    shop.tick()
    shop.tick_box("Approve", part="IMPLEMENT")
    assert stages(shop) == ["IMPLEMENT", "REVIEW"]
    shop.write(RETITLED, shop.read(OPEN).replace("Worse", "Better"))
    (shop.root / OPEN).unlink()
    assert stages(shop) == []
    shop.tick_box("Approve", part="FINALIZE")  # there is only one such note
    assert stages(shop) == ["FINALIZE"]
    assert git(repository, "branch", "--list", "worktree-*") == "worktree-OP-1"
    assert shop.owed() == []


def test_an_issue_that_is_retitled_during_a_stage_goes_on_from_there(shop, repository):
    # The pause lets the tick's first look pass, which might else fall between the two steps.
    retitle = f"""
        sleep 0.7
        mv "$VAULT/{OPEN}" "$VAULT/{RETITLED}"
        perl -pi -e s/Worse/Better/ "$VAULT/{RETITLED}"
    """
    play_a_person(shop, "IMPLEMENT", retitle)
    issue(shop, title="Worse", flow="implement")
    assert stages(shop) == ["IMPLEMENT", "REVIEW", "FINALIZE"]
    assert shop.properties(f"{PROJECT}/RESOLVED ISSUES/OP-1 Better.md")["title"] == "Better"
    assert git(repository, "branch", "--list", "worktree-*") == "worktree-OP-1"
    assert subjects(repository, "worktree-OP-1") == ["Work"]


def test_resolve_files_an_issue_whose_status_was_just_set(shop):
    shop.write(OPEN, note(id="OP-1", status="open"))
    shop.tick()
    shop.edit(OPEN, "open", "wontfix")
    run(shop, "RESOLVE", issue="OP-1")
    shop.tick()
    assert shop.properties(RESOLVED)["status"] == "wontfix"


def test_an_issue_that_is_closed_during_its_last_stage_runs_no_more(shop, repository):
    close = f'perl -pi -e "s/status: in-progress/status: resolved/" "$VAULT/{OPEN}"; sleep 3'
    play_a_person(shop, "FINALIZE", close)
    issue(shop, flow="finalize")
    assert stages(shop) == ["FINALIZE"]
    assert shop.properties(RESOLVED)["status"] == "resolved"


def test_an_issue_that_the_plugin_has_taken_to_its_end_is_closed_by_its_status(shop):
    shop.write(OPEN, note(id="OP-1", status="in-progress", flow="done"))
    shop.tick()
    by_hand(shop, status="resolved")
    assert shop.properties(RESOLVED)["status"] == "resolved"


@pytest.mark.parametrize("change", [{"drag": True}, {"status": "open"}])
@pytest.mark.parametrize(("old", "new"), [("resolved: ", "was: "), ("done", "implement")])
def test_a_reopening_counts_though_date_or_flow_is_changed_with_it(shop, change, old, new):
    shop.write(OPEN, note(id="OP-1", status="wontfix"))
    shop.tick()
    shop.edit(RESOLVED, old, new)
    by_hand(shop, **change)
    assert shop.properties(OPEN)["status"] == "open"


def test_so_does_that_of_one_which_another_tool_resolved_long_ago(shop):
    shop.write(OPEN, note(id="OP-1", status="open"))
    shop.tick()
    shop.move(OPEN, RESOLVED)
    shop.write(RESOLVED, note(id="OP-1", status="resolved", resolved="2020-01-02", flow="finalize"))
    shop.tick()
    by_hand(shop, drag=True)
    assert shop.properties(OPEN)["status"] == "open"
    assert "flow" not in shop.properties(OPEN)


def test_an_issue_can_be_closed_by_hand_after_an_undo_of_resolve(shop):
    shop.write(OPEN, note(id="OP-1", status="open"))
    resolving = run(shop, "RESOLVE", issue="OP-1")
    shop.tick()
    assert shop.command("undo", resolving.id).ok
    by_hand(shop, status="wontfix")
    assert shop.properties(RESOLVED)["status"] == "wontfix"


def test_or_after_it_was_reopened_and_started_with_no_tick_between(shop):
    shop.write(OPEN, note(id="OP-1", status="wontfix"))
    shop.tick()
    shop.move(RESOLVED, OPEN)
    shop.edit(OPEN, "wontfix", "open")
    run(shop, "WORK", issue="OP-1")
    by_hand(shop, status="resolved")
    assert shop.properties(RESOLVED)["status"] == "resolved"


def test_a_new_issue_that_is_closed_before_any_tick_is_no_imported_one(shop):
    run(shop, "ISSUE", title="Cart")
    [name] = shop.names(f"{PROJECT}/ISSUES")
    shop.move(f"{PROJECT}/ISSUES/{name}", RESOLVED)
    by_hand(shop, status="resolved")
    assert shop.properties(RESOLVED)["flow"] == "done"
