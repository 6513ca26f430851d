"""The scan after a short run, which in a large vault takes most files from the one before."""

import time

import pytest

from reconcile.model.snapshot import Moment
from reconcile.observe import recent
from reconcile.survey import Surveyor
from tests.support.lab import COPY, copier
from tests.support.workspaces import stop_the_times_of_folders, trust_fresh_files


@pytest.fixture(autouse=True)
def as_in_a_large_vault(monkeypatch):
    trust_fresh_files(monkeypatch)
    monkeypatch.setattr(recent, "LIFETIME_RATIO", 10**9)
    monkeypatch.setattr(recent, "LONGEST_LIFETIME", 300)


@pytest.fixture
def scan(lab):
    """Scans once. Gives a function that scans again, and returns the survey."""
    lab.configure(copier())
    for path in ("In/a.md", "In/Deep/b.md", "In/Other/c.md", "Away/target.md"):
        lab.write(path, path)
    (lab.root / "In/Links").mkdir()
    (lab.root / "In/Links/link.md").symlink_to("../../Away/target.md")
    surveyor = Surveyor(lab.vault)
    surveyor.take(Moment(time.time()))
    time.sleep(0.02)  # so that a later write gets another time
    return lambda written=None: surveyor.take(Moment(time.time()), written=written)


def digests(survey):
    return {path: file.digest for path, file in survey.snapshot.files.items()}


def test_it_finds_all_that_has_come_gone_or_been_written_by_us(lab, scan):
    lab.move("In/a.md", "In/New/a.md")
    lab.write("In/Deep/b.md", "by us")
    lab.write("Away/target.md", "behind a link")
    assert digests(scan(written={"In/Deep"})) == digests(lab.survey())


def test_an_edit_in_place_is_left_to_the_next_look_and_the_next_scan(lab, scan):
    before = digests(scan())
    lab.write("In/Other/c.md", "typed")
    second = scan(written=set())
    assert digests(second) == before
    assert not second.reader.watch.unchanged()
    assert digests(scan(written=set())) == digests(lab.survey())
    assert digests(lab.survey()) != before


def test_an_old_scan_is_not_used(lab, scan, monkeypatch):
    monkeypatch.setattr(recent, "LONGEST_LIFETIME", 0)
    lab.write("In/Other/c.md", "typed")
    assert digests(scan(written=set())) == digests(lab.survey())


def test_a_scan_under_another_config_is_not_used(lab, scan):
    lab.configure(copier(), private=["c.md"])
    assert set(digests(scan(written=set()))) == {"In/a.md", "In/Deep/b.md", "In/Links/link.md"}


@pytest.mark.parametrize("isolation", ["workspace", "none"])
def test_what_a_run_has_written_is_an_input_in_the_same_tick(lab, monkeypatch, isolation):
    stop_the_times_of_folders(lab, monkeypatch)
    lab.configure(
        copier(body=f"echo more >> Log/all.md; {COPY}", isolation=isolation),
        copier("B", input_path="Log", input_type="updated_file"),
    )
    lab.write("Log/all.md", "start\n")
    lab.tick()
    lab.write("In/a.md", "text\n")
    assert lab.tick() == ["A:In/a.md", "B:Log/all.md"]
