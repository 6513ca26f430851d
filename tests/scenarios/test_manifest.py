"""The stored format: damage, repair and compaction."""

import pytest

from reconcile.manifest import compaction
from reconcile.manifest.file import Manifest
from tests.support.lab import copier, node

MANIFEST = ".reconcile/manifest.jsonl"


@pytest.fixture
def used(lab):
    lab.configure(copier())
    lab.write("In/a.md", "text\n")
    lab.tick()
    return lab


def test_a_torn_last_line_is_cut_off_before_the_next_append(used):
    used.write(MANIFEST, used.read(MANIFEST) + '{"record":"see')
    used.write("In/b.md", "more\n")
    assert used.tick() == ["A:In/b.md"] and '"see{' not in used.read(MANIFEST)


@pytest.mark.parametrize(
    ("line", "cause"), [("<<<<<<< HEAD", "conflict marks"), ("{oops", "damaged")]
)
def test_damage_stops_the_tick_and_repair_keeps_every_record(used, line, cause):
    lines = used.read(MANIFEST).splitlines()
    damaged = "\n".join([*lines[:2], line, *lines[2:], ""])
    used.write(MANIFEST, damaged)
    said = used.cli(code=2)
    assert "manifest.jsonl:3" in said and cause in said and "doctor --repair" in said
    used.cli("doctor", "--repair")
    assert used.read(MANIFEST).splitlines() == lines and used.tick() == []
    assert [backup.read_text() for backup in used.vault.state.glob("*.bak")] == [damaged]


def test_a_newer_format_is_refused_and_left_alone(used):
    used.edit(MANIFEST, '"reconcile_manifest":1', '"reconcile_manifest":2')
    before = used.read(MANIFEST)
    assert "Upgrade" in used.cli(code=2) and "Upgrade" in used.cli("doctor", "--repair", code=2)
    assert used.read(MANIFEST) == before


def test_a_manifest_that_git_gave_crlf_line_ends_still_opens(used):
    used.write(MANIFEST, used.read(MANIFEST).replace("\n", "\r\n"))
    assert used.tick() == [] and used.owed() == []


def test_a_tick_compacts_a_bloated_manifest_and_the_log_keeps_every_run(lab, monkeypatch):
    for name, value in {"SLACK": 10, "RUNS_KEPT": 1, "SLOTS_KEPT": 2}.items():
        monkeypatch.setattr(compaction, name, value)
    lab.configure(node("D", "true", cron="0 1 * * *"))
    for _ in range(41):
        lab.tick()
        lab.wait(86400)
    assert len(lab.names(".reconcile/history")) > 2 and Manifest(lab.vault.state).length < 40
    runs = lab.json("log", "-n", "100")["runs"]
    assert (
        [run["status"] for run in runs] == ["COMPLETED"] * 40 == ["COMPLETED"] * len(lab.all_runs())
    )
    assert [run["started"] for run in runs] == sorted(
        (run["started"] for run in runs), reverse=True
    )


def test_history_keeps_400_days(used):
    for _ in range(4):
        compaction.compact(Manifest(used.vault.state), used.clock.now())
        used.wait(150 * 86400)
    assert [name[-11:-6] for name in used.names(".reconcile/history")] == [
        "00002",
        "00003",
        "00004",
    ]


def test_old_logs_and_change_sets_are_pruned_but_not_a_users_files(used):
    used.configure(copier(), keep_days=0)
    used.write("_Settings_/Logs/mine.log", "mine")
    (used.vault.cache / "pruned").unlink()
    used.write("In/b.md", "more\n")
    used.tick()
    assert used.names("_Settings_/Logs") == ["mine.log"]
    assert "keep_days" in used.cli("undo", used.summary.runs[0].id, code=1)
