"""Which folders are watched, and how both timers keep them, against fake service managers."""

import json
import os
import plistlib

import pytest

from reconcile.config.reader import Reader
from reconcile.timer import unit_syntax, watched
from reconcile.timer.launchd import LaunchdTimer
from reconcile.timer.systemd import SystemdTimer
from reconcile.vault.watch import Watch
from tests.support.lab import TASKS, copier, node
from tests.support.machine import AWKWARD, Machine, causes

MARKER = {"trigger_content_pattern": "%% #ai .*%%"}
DAILY = ".obsidian/daily-notes.json"
APP = ".obsidian/app.json"


def other(**keys):
    return node("B", "true", **keys)


def chosen(lab):
    config = lab.config()
    assert not config.errors
    return watched.choose(config, Reader(lab.vault, Watch()))


# Beside a new-file node on In: another node, and the folders that are then watched.
NODES = {
    "another new-file node": (other(input_path=["In", "In/Sub"]), ["In", "In/Sub"]),
    "a condition": (other(input_path="Ready", when={"status": "go"}), ["In", "Ready"]),
    "the whole vault": (other(input_path="."), ["In"]),
    "a disabled node": (other(input_path="Off", enabled=False), ["In"]),
    "deletions": (other(input_path="Old", input_type="deleted_file"), ["In"]),
    "edits elsewhere": (other(input_path="Notes", input_type="updated_file"), ["In"]),
    "edits there": (other(input_path="In", input_type="updated_file"), []),
    "markers everywhere": (other(**MARKER), ["In"]),
    "markers there": (other(input_path="I*", **MARKER), []),
    "tags there": (other(input_path="In", tagged="go"), []),
}


@pytest.mark.parametrize("case", NODES)
def test_only_folders_where_files_arrive_are_watched(lab, case):
    second, folders = NODES[case]
    lab.configure(copier(), second)
    assert list(chosen(lab).locations) == [TASKS, *folders]


@pytest.mark.parametrize(
    ("file", "settings", "is_watched"),
    [
        (DAILY, {"folder": "Notes/In"}, False),
        (DAILY, {"folder": "Notes"}, True),
        (DAILY, {"folder": "Notes", "format": "YYYY/MM-DD"}, False),
        (APP, {"newFileLocation": "folder", "newFileFolderPath": "/Notes/In/"}, False),
        (APP, {"newFileLocation": "current", "newFileFolderPath": "Notes/In"}, True),
        (APP, {"newFileLocation": "folder", "newFileFolderPath": 7}, True),
    ],
)
def test_where_obsidian_has_people_type_is_left_to_the_timer(lab, file, settings, is_watched):
    lab.configure(copier(input_path="Notes/In"))
    lab.write(file, json.dumps(settings))
    assert ("Notes/In" in chosen(lab).locations) == is_watched


def test_a_star_stands_for_the_folders_of_today_and_those_that_exist_come_first(lab):
    lab.configure(copier(input_path="P/*/In"), private=["P/secret/"])
    for path in ("P/a/note.md", "P/b/In/note.md", "P/secret/In/note.md", "P/README.md"):
        lab.write(path, "text\n")
    assert list(chosen(lab).locations) == [TASKS, "P/b/In", "P/a/In"]


@pytest.mark.parametrize("key", ["private", "ignore"])
def test_a_named_folder_that_can_trigger_nothing_is_not_watched(lab, key):
    lab.configure(copier(input_path=["In", "Secret", "Secret/In"]), **{key: ["Secret/"]})
    found = chosen(lab)
    assert list(found.locations) == [TASKS, "In"]
    assert found.left_out == {}


def test_the_number_of_folders_is_bounded(lab):
    lab.configure(copier(input_path=[f"In{number}" for number in range(30)]))
    found = chosen(lab)
    assert len(found.locations) == watched.MOST_FOLDERS
    assert "at most" in found.left_out["In29"]


@pytest.mark.parametrize("name", ["x\nUnit=other.service", "a\x1b", "\uffff", os.fsdecode(b"\xff")])
def test_a_name_that_no_unit_can_hold_is_left_to_the_timer(lab, name):
    lab.configure(copier(input_path="P/*"))
    try:
        lab.write(f"P/{name}/a.md", "text\n")
    except OSError:
        pytest.skip("this file system refuses the name")
    assert list(chosen(lab).locations) == [TASKS]


@pytest.fixture(params=[SystemdTimer, LaunchdTimer])
def timer_for(request, machine):
    """Makes a timer that is to watch these folders, of each kind in turn."""
    vault = machine.home / AWKWARD
    return lambda *folders: request.param(vault, [vault / folder for folder in folders])


def installed_folders(timer):
    if isinstance(timer, LaunchdTimer):
        return plistlib.loads(timer.plist.read_bytes())["WatchPaths"]
    values = unit_syntax.values(timer.path_unit.read_text(), "PathChanged")
    return [value.removesuffix("/") for value in values]


def test_text_stays_text_and_uninstall_leaves_nothing(timer_for, machine):
    timer = timer_for("%h", "a space ", "a backslash\\", '<"노트"> & $HOME')
    timer.install()
    assert installed_folders(timer) == [str(folder) for folder in timer.watched]
    assert not causes(timer)
    timer_for().uninstall()
    assert not machine.files()
    assert not machine.get("running")


def test_a_changed_config_is_found_and_install_follows_it(timer_for):
    timer_for("In", "Old").install()
    timer = timer_for("In", "New")
    assert "a save in New waits" in causes(timer)
    assert "a save in Old starts a tick" in causes(timer)
    timer.install()
    assert not causes(timer)


def test_the_last_folder_can_be_taken_away(timer_for, machine):
    timer_for("In").install()
    timer = timer_for()
    timer.install()
    assert not causes(timer)
    assert not [unit for unit in machine.get("running") if unit.endswith(".path")]
    assert not list(machine.home.rglob("*.path"))


def test_a_path_unit_that_cannot_start_costs_only_the_quick_start(machine):
    timer = SystemdTimer(machine.home, [machine.home / "In"])
    machine.set(fail=["restart"])
    assert "Note: systemd does not watch" in "".join(timer.install())
    assert timer.state().active
    assert "systemd does not watch" in causes(timer)


def test_the_units_of_the_first_release_are_known_renewed_and_removed(machine):
    timer = SystemdTimer(machine.home / "Vault", [machine.home / "Vault/In"])
    launcher = unit_syntax.quote(str(machine.bin / "reconcile"))

    def install_as_then():
        SystemdTimer(timer.vault).install()
        command = f'{launcher} --vault "{timer.vault}" --timer'
        timer.service.write_text(f"[Service]\nType=oneshot\nExecStart={command}\n")
        timer.timer.write_text("[Timer]\nOnCalendar=minutely\n[Install]\nWantedBy=timers.target\n")

    install_as_then()
    assert timer.state().active
    assert causes(timer) == "a save in In waits for the next minute's tick"
    timer.uninstall()
    assert not machine.files()

    install_as_then()
    timer.install()
    assert not causes(timer)


@pytest.fixture
def managed(lab):
    """A lab whose commands find the fake service managers."""
    folder = lab.home / "machine"
    folder.mkdir()
    lab.environment["PATH"] = f"{Machine(folder).bin}:{lab.environment['PATH']}"
    return lab


def test_install_says_what_is_watched_and_doctor_what_has_changed(managed):
    lab = managed
    lab.configure(copier(), other(input_path="."), copier("C", input_path="C", cron="nonsense"))
    assert lab.json("install", "--print")["watched"] == [TASKS, "In"]
    said = lab.cli("install")
    assert f"at once in: {TASKS}, In." in said
    assert "as it is the vault's root" in said

    lab.configure(copier(), copier("C", input_path="C"))
    assert "a save in C waits for the next minute's tick. Run" in lab.cli("doctor")


def test_a_machine_that_does_no_work_watches_nothing(managed):
    managed.configure(copier(), runs_on="another-machine")
    assert managed.json("install")["watched"] == []
