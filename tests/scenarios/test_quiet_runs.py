"""A `quiet` script leaves a task note, a log and a dashboard row only when it has news."""

import pytest

from tests.support.lab import executable, node

LOGS = "_Settings_/Logs"
DASHBOARD = "_Settings_/Reconcile.md"


def poll(lab, body, *others, **keys):
    """One slot of a quiet node. Returns the agents that the tick started."""
    keys = {"cron": "0 * * * *", "output_path": "Out", "quiet": True, **keys}
    lab.configure(node("A", body, **keys), *others)
    lab.at("2027-03-01T10:30:00+00:00")
    lab.tick()
    lab.wait(3600)
    return lab.tick()


def visible(lab):
    return {path: file for path, file in lab.everything().items() if ".reconcile" not in path.parts}


def test_a_poll_that_finds_nothing_changes_nothing_that_a_person_sees(lab):
    follower = node("B", "true", trigger_wait_for=["A"])
    assert poll(lab, 'echo x >> "$RECONCILE_STATE"', follower) == ["A:2027-03-01"]
    before = visible(lab)
    lab.wait(3600)
    assert lab.tick() == ["A:2027-03-01"]

    assert visible(lab) == before
    assert lab.tasks() == []
    assert lab.names(LOGS) == []
    assert "None yet." in lab.read(DASHBOARD)
    assert lab.json("log")["runs"] == []
    assert [run["log"] for run in lab.json("log", "A")["runs"]] == [None, None]


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("echo text > Out/new.md", "COMPLETED"),
        ("echo one feed is broken", "IGNORE"),
        ("echo x > .seen.json", "IGNORE"),
        ("exit 1", "FAILED"),
    ],
)
def test_any_news_is_told_as_usual(lab, body, status):
    poll(lab, "echo on my way >&2; " + body)
    [log] = lab.names(LOGS)
    assert lab.task_status() == status
    assert log in lab.properties(lab.task())["generation_log"]
    assert "\non my way\n" in lab.read(f"{LOGS}/{log}")
    assert lab.last_run() in lab.read(DASHBOARD)
    assert lab.json("show", lab.last_run())["task"] == lab.task()


def test_a_retry_goes_on_in_the_same_task_note(lab):
    poll(lab, '[ -e "$LAB/mended" ]')
    (lab.home / "mended").touch()
    lab.wait(120)
    assert lab.tick()
    assert lab.task_status() == "IGNORE"


def test_trouble_is_on_the_dashboard_and_leaves_no_note(lab):
    poll(lab, "", command=["no-such-program"])
    assert "is resting" in lab.read(DASHBOARD)
    assert lab.tasks() == []


def test_an_input_that_it_passes_over_is_not_edited_or_owed(lab):
    body = 'if grep -q go "$RECONCILE_INPUT"; then echo done >> "$RECONCILE_INPUT"; fi'
    keys = {"input_path": "In", "output_type": "update_file", "move_to": "Done", "quiet": True}
    lab.configure(node("A", body, **keys))
    for name in ("go", "go too", "stay"):
        lab.write(f"In/{name}.md", f"{name}\n")
    lab.tick()
    assert lab.names("In") == ["stay.md"]
    assert len(lab.tasks()) == len(lab.names(LOGS)) == 2
    assert lab.owed() == []


def test_a_paid_run_is_never_quiet(lab):
    lab.configure(node("A", "true", ai=True, quiet=True, input_path="In", output_path="Out"))
    lab.write("In/a.md", "text\n")
    lab.tick()
    assert lab.task_status() == "FAILED"


def test_a_run_by_hand_after_trouble_succeeds_without_a_word_of_rest(lab):
    lab.configure(node("A", command=["./later.sh"], quiet=True))
    assert "RESTING" in lab.cli("run", "A", code=1)
    executable(lab.root / "later.sh")
    assert "RESTING" not in lab.cli("run", "A")
