"""When `refresh` owes a run, and what `status` counts as stale."""

import shutil

import pytest

from reconcile.manifest.compaction import essentials
from reconcile.model.gates import Gate
from reconcile.model.ledger import Ledger
from reconcile.model.snapshot import Moment
from reconcile.plan.planner import plan
from tests.support.lab import COPY, TASKS, copier, node

RAN = ["A:In/a.md"]
TEXT = "---\nstatus: ready\n---\nThe tide comes in twice a day.\n"


def processed(lab, *others, body=COPY, **keys):
    lab.configure(copier(body=body, **{"refresh": True, **keys}), *others)
    lab.write("In/a.md", TEXT)
    assert "A:In/a.md" in lab.tick()


def add_line(lab, line="And more.", path="In/a.md"):
    lab.write(path, f"{lab.read(path)}{line}\n")


def stale(lab):
    first = lab.json("status")["nodes"][0]
    return first["stale"], first["stale_inputs"], first["stale_prompts"]


def change_all(lab, count, word):
    for number in range(count):
        add_line(lab, word, f"In/{number}.md")


def test_each_change_owes_one_run_and_why_says_so(lab):
    processed(lab)
    for line in ("Second.", "Third."):
        add_line(lab, line)
        assert "has changed since it was processed" in lab.cli("why", "In/a.md")
        assert "has changed since it was processed" in lab.cli("--dry-run")
        assert "the job for it is owed already" in lab.cli("status")
        assert lab.tick() == RAN
        assert lab.tick() == []
        assert line in lab.read("Out/a - A.md")


def test_a_touch_a_rename_and_an_ignored_property_owe_nothing(lab):
    processed(lab)
    lab.write("In/a.md", TEXT.replace("\n", "\r\n"))
    assert lab.tick() == []
    lab.edit("In/a.md", "status:", "modified: today\r\nstatus:")
    assert lab.tick() == []
    lab.move("In/a.md", "In/b.md")
    assert lab.tick() == []
    add_line(lab, path="In/b.md")
    assert lab.tick() == ["A:In/b.md"]


@pytest.mark.parametrize("refresh", [True, False])
def test_a_change_of_ignore_properties_makes_nothing_stale(lab, refresh):
    processed(lab, refresh=refresh)
    lab.wait(5)
    lab.configure(copier(refresh=refresh), ignore_properties=["status"])
    assert lab.tick() == []
    assert stale(lab) == (0, 0, 0)


@pytest.mark.parametrize("refresh", [True, False])
def test_a_rewritten_link_is_no_change(lab, refresh):
    mover = node("M", "true", input_path="Inbox", rename_to="Ebb")
    lab.configure(copier(refresh=refresh), mover)
    lab.write("In/a.md", "See [[Untitled]].\n")
    lab.write("Inbox/Untitled.md", "Low water.\n")
    assert lab.tick(only=("A",)) == RAN
    assert lab.tick() == ["M:Inbox/Untitled.md"]
    assert lab.read("In/a.md") == "See [[Ebb]].\n"
    assert lab.tick() == []
    assert stale(lab) == (0, 0, 0)


def test_own_edits_and_their_undo_owe_nothing(lab):
    processed(lab, body=f'{COPY}; echo Read. >> "$RECONCILE_INPUT"', add_tags=["seen"])
    run = lab.last_run()
    assert lab.tick() == []
    assert lab.command("undo", run).ok
    assert lab.read("In/a.md") == TEXT
    assert lab.tick() == []
    add_line(lab)
    assert lab.tick() == RAN
    assert lab.tick() == []


def test_nodes_downstream_follow_once_and_the_chain_does_not_come_back(lab):
    writes_back = f"{COPY}; echo Cards made. >> In/a.md"
    cards = node("B", writes_back, input_path="Out", output_path="Cards", refresh=True)
    processed(lab, cards)
    assert lab.tick() == []
    assert stale(lab) == (0, 0, 0)
    add_line(lab)
    assert lab.tick() == [*RAN, "B:Out/a - A.md"]
    assert lab.tick() == []


def test_an_edit_during_a_refresh_stays_owed(lab):
    typing = 'if grep -q Second "$RECONCILE_INPUT" && ! grep -q Third "$RECONCILE_INPUT"; then '
    processed(lab, body=f'{typing} echo Third. >> "$VAULT/In/a.md"; fi; {COPY}')
    add_line(lab, "Second.")
    assert lab.tick() + lab.tick() == RAN * 2
    assert "Third." in lab.read("Out/a - A.md")


def test_a_refresh_settles_longer_than_a_first_run_and_keeps_the_interval(lab):
    lab.write(
        "orchestrator.yaml",
        "nodes:\n  - {name: A, command: [touch, Out/x.md], input_path: In, output_path: Out,"
        " refresh: true, min_interval_minutes: 30}\n",
    )
    lab.write("In/a.md", TEXT)
    assert "still for 5 s" in lab.owed()[0].reason
    lab.wait(6)
    lab.tick()
    add_line(lab)
    assert "still for 120 s" in lab.owed()[0].reason
    lab.tick()
    lab.wait(130)
    assert lab.gates() == [Gate.INTERVAL]
    lab.wait(1800)
    assert lab.states() == ["ready"]


def test_a_rejected_refresh_waits_for_the_next_change_and_for_the_interval(lab):
    processed(lab)
    lab.configure(copier(refresh=True, approval="before_apply", min_interval_minutes=30))
    add_line(lab)
    lab.wait(3600)
    assert lab.tick() == RAN
    assert lab.command("reject", lab.last_run()).ok
    assert lab.owed() == []
    assert "that refresh was turned down" in lab.cli("why", "In/a.md")
    assert stale(lab) == (1, 1, 0)

    add_line(lab, "Third.")
    assert lab.gates() == [Gate.INTERVAL]
    lab.wait(3600)
    assert lab.tick() == RAN


def test_a_refresh_that_finds_nothing_to_do_leaves_nothing_stale(lab):
    processed(lab)
    ignoring = "perl -pi -e 's/^status:.*/status: IGNORE/' \"$RECONCILE_TASK\""
    lab.configure(copier(body=ignoring, refresh=True))
    add_line(lab)
    assert lab.tick() == RAN
    assert [lab.properties(task)["status"] for task in lab.tasks()].count("IGNORE") == 1
    assert stale(lab) == (0, 0, 0)
    add_line(lab, "Third.")
    assert lab.tick() == RAN


def test_a_refresh_whose_input_was_away_is_still_a_refresh(lab):
    processed(lab)
    lab.configure(copier(refresh=True, approval="before_run"))
    add_line(lab)
    lab.tick()
    text = lab.read("In/a.md")
    (lab.root / "In/a.md").unlink()
    lab.tick()
    lab.wait(600)
    lab.tick()
    assert lab.owed() == []
    lab.write("In/a.md", text)
    assert [planned.job.event for planned in lab.owed()] == ["modified"]


@pytest.mark.parametrize("skipped", [True, False])
def test_backlog_that_is_edited_does_not_run(lab, skipped):
    lab.fill(3)
    lab.configure(copier(refresh=True), backlog_limit=2)
    lab.tick()
    if skipped:
        assert lab.command("skip", "A").ok
    add_line(lab, path="In/0.md")
    assert lab.tick() == []
    assert stale(lab) == (0, 0, 0)


def test_to_add_refresh_finds_a_backlog_and_to_remove_it_starts_nothing(lab):
    lab.configure(copier(), backlog_limit=2)
    lab.tick()
    lab.fill(3)
    lab.tick()
    change_all(lab, 3, "Changed.")
    assert lab.tick() == []

    lab.configure(copier(refresh=True), backlog_limit=2)
    assert lab.tick() == []
    assert lab.gates() == [Gate.BACKLOG] * 3
    assert lab.command("backfill", "A", limit=1).ok
    assert [each.job.event for each in lab.owed() if each.state == "ready"] == ["modified"]
    assert len(lab.tick()) == 1

    lab.configure(copier(), backlog_limit=2)
    assert lab.tick() == []
    assert lab.owed() == []


@pytest.mark.parametrize("keys", [{}, {"when": {"done": None}, "set_properties": {"done": "yes"}}])
def test_a_bulk_rewrite_is_held_and_a_skip_is_only_for_that_change(lab, keys):
    lab.configure(copier(ai=True, refresh=True, **keys), bulk_limit=2)
    lab.tick()
    lab.fill(3)
    assert len(lab.tick()) == 3
    change_all(lab, 3, "Linted.")
    assert lab.tick() + lab.tick() == []
    assert lab.gates() == [Gate.BACKLOG] * 3

    assert lab.command("skip", "A").ok
    assert lab.owed() == []
    add_line(lab, path="In/1.md")
    assert lab.tick() == ["A:In/1.md"]


def test_the_note_must_still_match(lab):
    processed(lab, when={"status": "ready"})
    add_line(lab)
    assert lab.tick() == RAN
    assert lab.tick() == []
    lab.edit("In/a.md", "ready", "draft")
    assert lab.tick() == []
    lab.edit("In/a.md", "draft", "ready")
    assert lab.tick() + lab.tick() == RAN


def test_a_match_that_the_node_itself_has_ended_does_not_count(lab):
    processed(lab, when={"status": "ready"}, set_properties={"status": "done"})
    add_line(lab)
    assert lab.tick() + lab.tick() == RAN
    lab.edit("In/a.md", "done", "archived")
    assert lab.tick() == []


def test_a_tag_that_the_node_takes_out_is_not_needed(lab):
    lab.configure(copier(refresh=True, tagged=["todo"], remove_tags=["todo"]))
    lab.write("In/a.md", "Tides. #todo\n")
    lab.write("In/b.md", "Never tagged.\n")
    assert lab.tick() == RAN
    add_line(lab)
    add_line(lab, path="In/b.md")
    assert lab.tick() + lab.tick() == RAN


@pytest.mark.parametrize("is_lost", [True, False])
def test_a_lost_or_older_manifest_pays_for_no_refresh_twice(lab, is_lost):
    processed(lab)
    manifest = lab.root / ".reconcile/manifest.jsonl"
    older = manifest.read_bytes()
    for line in ("Second.", "Third."):
        lab.wait(5)
        add_line(lab, line)
        assert lab.tick() == RAN
    assert len(lab.names(TASKS)) == 3

    if is_lost:
        shutil.rmtree(lab.root / ".reconcile")
    else:
        manifest.write_bytes(older)
    assert lab.tick() == []
    add_line(lab, "Fourth.")
    assert [planned.job.event for planned in lab.owed()] == ["modified"]


def test_compaction_keeps_what_was_turned_down(lab):
    processed(lab)
    add_line(lab)
    assert lab.command("skip", "A", paths=("In/a.md",)).ok
    survey = lab.survey()
    compacted = Ledger()
    compacted.extend(essentials(survey.plan.ledger, lab.clock.now()))
    assert compacted.closed == survey.plan.ledger.closed
    assert plan(survey.config, survey.snapshot, compacted, Moment(lab.clock.now())).jobs == []


def test_a_renamed_node_and_new_workers_go_on_refreshing(lab):
    processed(lab)
    workers = [{"label": "x"}, {"label": "y"}]
    lab.configure(copier("B", refresh=True, was=["A"], workers=workers))
    assert lab.tick() == []
    add_line(lab)
    assert sorted(lab.tick()) == ["B-x:In/a.md", "B-y:In/a.md"]


def test_status_counts_each_stale_note_once_and_backfill_reruns_both_kinds(lab):
    lab.configure(copier(ai=True))
    lab.fill(2)
    lab.tick()
    add_line(lab, path="In/0.md")
    assert lab.tick() == []
    assert stale(lab) == (1, 1, 0)
    assert "A: 1 stale (1 input changed since the run)" in lab.cli("status")
    assert "the node has no refresh" in lab.cli("why", "In/0.md")

    lab.configure(copier(ai=True) | {"prompt": "Do it better."})
    assert stale(lab) == (2, 1, 2)
    lab.cli("backfill", "A", "--stale", "--yes")
    assert sorted(lab.tick()) == ["A:In/0.md", "A:In/1.md"]
    assert lab.tick() == []
    assert stale(lab) == (0, 0, 0)


@pytest.mark.parametrize(
    ("refresh", "count", "words"),
    [
        (False, 1, "--stale` reruns it."),
        (False, 2, "--stale` reruns them."),
        (True, 1, "the job for it is owed already."),
        (True, 2, "the jobs for them are owed already."),
    ],
)
def test_status_speaks_of_one_stale_note_or_of_several(lab, refresh, count, words):
    lab.configure(copier(refresh=refresh))
    lab.fill(count)
    lab.tick()
    change_all(lab, count, "More.")
    assert words in lab.cli("status")


def test_backfill_reruns_a_stale_note_that_the_node_has_marked_as_done(lab):
    processed(lab, refresh=False, when={"status": "ready"}, set_properties={"status": "done"})
    add_line(lab)
    lab.cli("backfill", "A", "--stale", "--yes")
    assert lab.tick() + lab.tick() == RAN


def test_a_node_that_only_edits_its_input_has_nothing_stale(lab):
    lab.configure(node("A", 'echo Read. >> "$RECONCILE_INPUT"', input_path="In"))
    lab.write("In/a.md", TEXT)
    assert lab.tick() == RAN
    add_line(lab)
    assert stale(lab) == (0, 0, 0)


IN_VAIN = [
    ({"input_path": [], "cron": "@daily"}, "without a trigger on new or changed", False),
    ({"input_type": "deleted_file"}, "without a trigger on new or changed", False),
    ({"trigger_content_pattern": "%% ai %%"}, "markers", False),
    ({"input_type": "daily_files", "cron": "@daily"}, "batch", False),
    ({"isolation": "none"}, "overwrite your corrections", False),
    ({"move_to": "Done/{{date}}"}, "out of input_path", True),
    ({"output_type": "daily_file"}, "second text to the daily_file", True),
    ({"output_path": "", "append_to": "Log"}, "second text to append_to", True),
]


@pytest.mark.parametrize(("keys", "words", "stays_on"), IN_VAIN)
def test_refresh_in_vain_gets_a_warning_unless_it_is_a_default(lab, keys, words, stays_on):
    lab.configure(copier(refresh=True, **keys))
    [warning] = lab.config().warnings
    assert words in warning.cause
    assert warning.remedy
    assert lab.config().nodes["A"].refresh is stays_on

    lab.configure(copier(**keys), defaults={"refresh": True})
    assert lab.config().warnings == []
    assert not lab.config().nodes["A"].refresh


@pytest.mark.parametrize(
    "keys", [{}, {"move_to": "In/Done"}, {"append_to": "Log"}, {"input_type": "updated_file"}]
)
def test_refresh_that_can_work_gets_no_warning(lab, keys):
    lab.configure(copier(refresh=True, **keys))
    assert lab.config().warnings == []
    assert lab.config().nodes["A"].refresh
