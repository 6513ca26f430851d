"""Nothing runs away: a bulk rewrite waits for a yes, and `skip --all` clears what a node owes."""

import pytest

from tests.support.lab import BLOCK, COPY, DAY, TASKS, copier, node


def lint(lab, folder="In"):
    for name in lab.names(folder):
        lab.write(f"{folder}/{name}", lab.read(f"{folder}/{name}") + "linted\n")


def test_a_linter_pass_over_300_notes_starts_no_run_and_says_why(lab):
    lab.fill(300)
    lab.configure(copier(ai=True, input_type="updated_file"))
    lab.command("skip", "A")
    lint(lab)
    lab.write("In/new.md", "new\n")
    assert lab.tick() == ["A:In/new.md"]
    status = " ".join(lab.cli("status").split())
    assert "300 jobs" in status
    assert "bulk_limit" in status
    assert "bulk_limit" in lab.cli("why", "In/7.md")
    assert "rewritten at once" in lab.read("_Settings_/Reconcile.md")

    lab.cli("backfill", "A", "--limit", "2", "--yes")
    assert len(lab.tick()) == 2
    assert "298 jobs" in lab.cli("skip", "A")
    assert lab.owed() == []


def test_a_folder_rename_with_its_links_rewritten_starts_no_run(lab):
    lab.configure(copier(ai=True, bulk_limit=2))
    lab.fill(3, "In/Old")
    lab.tick()
    lab.move("In/Old", "In/New")
    lint(lab, "In/New")
    assert lab.tick() == []
    assert lab.gates() == ["backlog"] * 3


def run_script_once(lab, body, *others):
    """Leaves the jobs that follow from it unstarted."""
    lab.configure(node("S", body, cron="0 0 1 1 *", writes=["**"]), *others)
    lab.command("pause", "A")
    lab.tick()
    lab.cli("run", "S")
    assert len(lab.new_runs()) == 1
    lab.command("resume")


READY = r"---\nstatus: ready\n---\n"


@pytest.mark.parametrize(
    "keys",
    [{}, {"when": {"status": "ready"}}, {"trigger_content_pattern": "hey pkm"}],
    ids=["created", "when", "marker"],
)
@pytest.mark.parametrize("origin", ["nothing", "Unwatched", "Watched"])
def test_new_notes_that_a_script_files_flow(lab, origin, keys):
    for number in range(3):
        lab.write(f"{origin}/{number}.md", f"hey pkm {number}\n" + f"a line of {number}\n" * 20)
    body = f"""mkdir -p In; for n in 0 1 2; do
        (printf -- '{READY}'; cat {origin}/$n.md) > In/$n.md
        [ {origin} = nothing ] || rm {origin}/$n.md
    done"""
    watcher = node("W", "true", input_path="Watched")
    run_script_once(lab, body, copier(ai=True, bulk_limit=2, **keys), watcher)
    assert sorted(lab.tick()) == ["A:In/0.md", "A:In/1.md", "A:In/2.md"]


@pytest.mark.parametrize(
    "keys", [{}, {"when": {"status": "ready"}}, {"trigger_content_pattern": "hey pkm"}]
)
def test_new_notes_that_finishing_edits_file_flow(lab, keys):
    filer = node("S", "true", input_path="Inbox", move_to="In", set_properties={"status": "ready"})
    lab.configure(filer, copier(ai=True, bulk_limit=0, **keys))
    lab.tick()
    lab.write("Inbox/a.md", "hey pkm\n")
    assert lab.tick() == ["S:Inbox/a.md", "A:In/a.md"]


@pytest.mark.parametrize("input_type", ["new_file", "updated_file"])
@pytest.mark.parametrize("name", ["New/$n.md", "renamed-$n.md"])
def test_notes_that_a_script_moves_and_rewrites_are_held(lab, name, input_type):
    watcher = copier(ai=True, bulk_limit=2, input_type=input_type)
    lab.configure(watcher)
    lab.fill(3)
    lab.tick()
    body = f"mkdir In/New; for n in 0 1 2; do echo [[link $n]] > In/{name}; rm In/$n.md; done"
    run_script_once(lab, body, watcher)
    assert lab.tick() == []
    assert lab.gates() == ["backlog"] * 3


def test_a_failed_job_that_a_rewrite_holds_can_still_be_retried(lab):
    lab.configure(copier(body="false", ai=True, max_retries=0, bulk_limit=0))
    lab.fill(1)
    lab.tick()
    run = lab.last_run()
    lint(lab)
    assert lab.tick() == []
    lab.command("retry", run)
    assert lab.tick() == ["A:In/0.md"]


def test_skip_all_closes_what_is_held_failed_asked_about_or_only_waiting(lab):
    body = f'grep -qv fail "$RECONCILE_INPUT" && {COPY}'
    keys = {"input_type": "updated_file", "approval": "before_apply", "max_retries": 0}
    lab.fill(11)
    lab.configure(copier(body=body, **keys), copier("B", input_path="Other"))
    lab.tick()
    lab.write("In/fails.md", "fail\n")
    lab.write("In/waits.md", "text\n")
    lab.tick()
    lab.command("pause")
    lint(lab)
    lab.write("In/new.md", "new\n")
    lab.write(f"{TASKS}/Request.md", "---\nstatus: QUEUED\ntask_type: A\n---\nGo")
    lab.fill(1, "Other")

    assert "15 jobs" in lab.cli("skip", "A", "--all")
    lab.command("resume")
    assert lab.tick() == ["B:Other/0.md"]
    assert lab.owed() == []
    assert [lab.task_status(part) for part in ("fails", "waits", "Request")] == ["IGNORE"] * 3
    assert lab.names("Out") == ["0 - B.md"]
    assert "owes nothing" in lab.cli("skip", "A", "--all", code=1)
    lab.write("In/0.md", "edited\n")
    assert lab.tick() == ["A:In/0.md"]


@pytest.mark.parametrize(
    "keys",
    [
        {"cron": "0 1 * * *"},
        {"cron": "0 1 * * *", "catch_up": "all"},
        {"cron": "0 1 * * *", "input_path": "In", "input_type": "daily_file"},
        {"trigger_wait_for": ["UP"]},
        {"input_path": "In", "trigger_content_pattern": "%% #ai.*%%"},
    ],
)
def test_skip_all_leaves_nothing_owed_whatever_the_trigger(lab, keys):
    lab.configure(copier("UP"), node("A", "true", **keys))
    lab.command("pause", "A")
    lab.write("In/a.md", "%% #ai go %%\n\n%% #ai go %%\n")
    lab.wait(40 * DAY)
    lab.tick()
    assert lab.owed() != []
    assert lab.command("skip", "A", everything=True).ok
    lab.command("resume")
    assert lab.tick() == []
    assert lab.owed() == []
    if "input_type" in keys:
        lab.wait(DAY)
        assert lab.tick() == [], "the batch's files are done too"


def test_skip_all_lets_a_running_job_finish(lab):
    lab.configure(copier(body=BLOCK + COPY, max_parallel=1))
    lab.fill(3)
    tick = lab.start()
    lab.until_blocked()
    said = lab.cli("skip", "A", "--all")
    lab.unblock()
    tick.communicate(timeout=60)
    assert "Marked 2 jobs as done. Left to finish: 1 running job." in said
    assert len(lab.all_runs()) == 1
    assert len(lab.names("Out")) == 1


def test_skip_all_with_a_path_is_refused(lab):
    lab.configure(copier())
    lab.fill(2)
    assert "Give one or the other" in lab.cli("skip", "A", "In/0.md", "--all", code=2)
    assert len(lab.owed()) == 2
