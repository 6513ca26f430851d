"""A timer's tick stands in for the watcher while it is alive, and does not stay for ever."""

import os
import time
from unittest import mock

import pytest

from reconcile import idle
from reconcile.tick import housekeeping, staying
from tests.support.lab import BLOCK, COPY, copier, node, until


def while_staying(lab, action):
    """Do this each time that the tick rests, with the seconds that it has rested so far."""
    rest = lab.clock.rest

    def rest_and_act(seconds):
        action(lab.clock.offset)
        return rest(seconds)

    lab.clock.rest = rest_and_act


def save_once(lab, path):
    if not (lab.root / path).exists():
        lab.write(path, f"{path}\n")


def test_each_note_runs_when_it_is_still_even_after_a_long_wait(lab):
    lab.configure(copier("A", settle_seconds=5), copier("B", settle_seconds=50))
    lab.write("In/a.md", "text\n")
    assert lab.tick(timer=True) == ["A:In/a.md", "B:In/a.md"]
    assert 45 < lab.clock.offset < 52


@pytest.mark.parametrize("patience", [60, 0.1])
def test_a_save_cuts_a_stay_short(lab, patience, monkeypatch):
    monkeypatch.setattr(staying, "PATIENCE", patience)
    lab.configure(copier("A", settle_seconds=15), copier("B", input_path="Quick"))
    lab.write("In/a.md", "text\n")
    while_staying(lab, lambda _: save_once(lab, "Quick/b.md"))
    with mock.patch("reconcile.tick.saves.PAUSE_RATIO", 0):  # that pause is on the real clock
        assert lab.tick(timer=True) == ["B:Quick/b.md", "A:In/a.md"]


def test_a_slot_does_not_wait_for_the_end_of_a_stay(lab):
    lab.configure(copier("A", settle_seconds=64), node("S", "true", cron="* * * * *"))
    lab.write("In/a.md", "text\n")
    with mock.patch.object(staying, "PATIENCE", 100):
        lab.tick(timer=True)
    first, *_, last = [run.started for run in lab.survey().plan.ledger.runs.values()]
    assert first.node == "S"
    assert last.at - first.at > 3


@pytest.mark.parametrize("folder_was_there", [True, False])
def test_a_save_while_the_tick_winds_up_is_not_left_to_the_timer(lab, folder_was_there):
    lab.configure(copier())
    if folder_was_there:
        lab.write("In/late.md", "")  # as a program makes it before it writes
    publish = housekeeping.publish
    texts = ["text\n"]

    def publish_and_save(*arguments):
        if texts:
            lab.write("In/late.md", texts.pop())
        return publish(*arguments)

    with mock.patch.object(housekeeping, "publish", publish_and_save):
        assert lab.tick(timer=True) == ["A:In/late.md"]
    assert len(lab.summary.runs) == 1


def test_a_save_during_a_run_starts_its_own(lab):
    lab.configure(copier("A", BLOCK + COPY), copier("B", input_path="Quick"))
    lab.write("In/a.md", "text\n")
    process = lab.start("--timer")
    lab.until_blocked()
    lab.write("Quick/b.md", "other\n")
    assert until(lambda: "B:Quick/b.md" in lab.all_runs())
    lab.unblock()
    process.communicate()
    assert process.returncode == 0


def test_saves_without_end_do_not_keep_a_tick_alive(lab):
    lab.configure(copier(settle_seconds=5))
    lab.write("In/a.md", "text\n")
    while_staying(lab, lambda seconds: lab.write("In/a.md", f"{seconds}\n"))
    began = lab.clock.awake()
    # The file system goes by the real clock, so the file is dated as a slow file server's would be.
    with mock.patch("reconcile.observe.scan.RACY_SECONDS", -1e9):
        assert lab.tick(timer=True) == []
    assert lab.clock.awake() - began >= staying.PATIENCE
    assert lab.clock.offset < staying.PATIENCE + staying.LONGEST_STAY


def test_a_folder_that_is_not_watched_gets_no_longer_stay(lab):
    lab.configure(copier(input_type="updated_file", settle_seconds=50))
    lab.write("In/a.md", "text\n")
    assert lab.tick(timer=True) == []
    assert lab.clock.offset == 0


def test_the_idle_tick_makes_way_in_time_for_a_wait_of_minutes(lab):
    lab.configure(copier(settle_seconds=300))
    lab.write("In/a.md", "text\n")
    lab.tick(timer=True)
    time.sleep(2.1)  # no stamp is left while a file is under two seconds old
    lab.tick(timer=True)

    def is_idle():
        now = lab.clock.now()
        return idle.try_idle_tick(str(lab.vault.cache), now, lab.clock.awake()) is not None

    lab.wait(180)
    assert is_idle()
    lab.wait(60)
    assert not is_idle()
    assert lab.tick(timer=True) == ["A:In/a.md"]


@pytest.mark.parametrize(
    ("seconds_ago", "pause"), [(0.25, 0.75), (1.5, None), (-3600, None), (None, 1)]
)
def test_starts_are_a_second_apart(tmp_path, seconds_ago, pause):
    last_start = tmp_path / idle.LAST_START
    if seconds_ago is not None:
        last_start.touch()
        os.utime(last_start, (5000 - seconds_ago, 5000 - seconds_ago))
    with mock.patch.object(idle, "time") as clock:
        clock.time.return_value = 5000
        idle.keep_pace(str(tmp_path))
    assert clock.sleep.call_args == (mock.call(pause) if pause else None)
    assert last_start.stat().st_mtime > 10_000
