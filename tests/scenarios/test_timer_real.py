"""The timer and the path unit under a real systemd user manager."""

import time

import pytest

from tests.support.lab import TASKS, until
from tests.support.machine import AWKWARD
from tests.support.user_manager import Unavailable, opened_guest

pytestmark = pytest.mark.systemd


@pytest.fixture
def guest():
    try:
        with opened_guest(AWKWARD) as opened:
            yield opened
    except Unavailable as reason:
        pytest.skip(str(reason))


def install_without_timer(guest, *folders, **keys):
    """Only a save can start a tick. Each start adds a line to the file `starts`."""
    guest.configure(*folders, **keys)
    guest.make_folder(guest.vault / "In")
    guest.silence_timer()
    drop_in = guest.home / f".config/systemd/user/{guest.unit}.service.d/count.conf"
    guest.write(drop_in, '[Service]\nExecStartPre=/bin/sh -c "echo >> %h/starts"\n')
    guest.reconcile()  # so that no note of the test is backlog
    guest.reconcile("install")


def starts(guest):
    return len((guest.home / "starts").read_text())


def test_a_real_timer_processes_a_note_and_uninstall_leaves_nothing(guest):
    guest.configure("In", settle_seconds=0)
    guest.make_folder(guest.vault / "In/Unwatched")
    guest.reconcile("install")
    guest.seconds_to_run("In/Unwatched/note.md")
    guest.reconcile("uninstall")

    assert list(guest.home.glob("100% $cache/*/last-tick"))
    assert guest.run("systemctl", "--user", "list-units", "--all", "--no-legend", "recon*") == ""
    assert not list(guest.home.glob(".config/**/*reconcile*"))
    assert not list(guest.home.glob(".local/**/*.timer"))


def test_a_save_starts_a_run_and_our_own_writes_start_nothing(guest):
    install_without_timer(guest, "In", settle_seconds=2, move_to="In/Done")
    assert guest.seconds_to_run("In/a.md") >= 1.9
    guest.until_at_rest()
    time.sleep(3)
    assert (guest.vault / "In/Done/a.md").exists()
    assert list(guest.vault.glob(f"{TASKS}/*.md"))
    assert starts(guest) == 1


def test_a_request_in_the_tasks_folder_starts_a_run(guest):
    install_without_timer(guest, "In", settle_seconds=0)
    guest.write(guest.vault / "b.md", "text\n")
    guest.make_folder(guest.vault / TASKS)
    request = "---\nstatus: QUEUED\ntask_type: WIT\n---\n## Input\n\n[[b]]\n"
    guest.write(guest.vault / TASKS / "Please.md", request)
    assert until(guest.runs)


def test_odd_names_and_folders_that_come_later_are_watched(guest):
    odd = ['100% "$HOME" %h; #', "메모 👩‍💻", "Later/Deeper"]
    guest.make_folder(guest.vault / "Areas/ends in a space ")
    install_without_timer(guest, *odd, "Areas/*", settle_seconds=0)
    for folder in (*odd, "Areas/ends in a space "):
        guest.until_at_rest()
        guest.seconds_to_run(f"{folder}/a.md")
    assert "timer:" not in guest.reconcile("doctor")


@pytest.mark.parametrize("trouble", ["none", "broken config"])
def test_a_burst_of_saves_trips_no_limit(guest, trouble):
    install_without_timer(guest, "In", settle_seconds=0)
    if trouble == "broken config":
        guest.write(guest.vault / "orchestrator.yaml", "nodes: [")
    began = time.monotonic()
    # A file that no node takes gives a tick no reason to stay.
    while time.monotonic() < began + 9:
        guest.write(guest.vault / "In/download.bin", str(time.monotonic()))
        time.sleep(0.005)
    seconds = time.monotonic() - began
    guest.until_at_rest()
    assert 1 < starts(guest) <= seconds + 3
    assert guest.show("path", "ActiveState") == "active"

    guest.configure("In", settle_seconds=0)
    guest.seconds_to_run("In/after.md")


def test_notes_that_are_saved_while_a_tick_is_alive_need_no_timer(guest):
    install_without_timer(guest, "In", settle_seconds=2)
    for number in range(12):
        guest.write(guest.vault / f"In/{number}.md", f"Note {number}\n")
        time.sleep(0.5)
    assert until(lambda: len(guest.runs()) == 12)


def test_install_again_follows_the_config_and_stopping_the_timer_stops_all(guest):
    install_without_timer(guest, "In", settle_seconds=0)
    guest.configure("In", "Other", settle_seconds=0)
    guest.make_folder(guest.vault / "Other")
    assert "a save in Other waits" in guest.reconcile("doctor")
    guest.reconcile("install")
    guest.seconds_to_run("Other/a.md")

    guest.run("systemctl", "--user", "stop", f"{guest.unit}.timer")
    assert guest.show("path", "ActiveState") == "inactive"
    guest.run("systemctl", "--user", "start", f"{guest.unit}.timer")  # as a login does
    assert guest.show("path", "ActiveState") == "active"
