"""Stored state that git, a sync tool or an editor has spoiled."""

import pytest

from reconcile.changes.store import PROPOSED, ChangesLost, ChangeStore
from reconcile.manifest.compaction import repair
from reconcile.manifest.file import HEADER, Manifest, encode
from reconcile.model.errors import FatalError
from reconcile.model.records import Paused

RECORD = encode([Paused(1.0, "A", paused=True)])


@pytest.mark.parametrize("line", [b"\f", b"\v", b" \f ", b"\0", b"\xff"])
def test_an_invisible_stray_line_in_the_manifest_is_named_and_repaired(tmp_path, line):
    path = tmp_path / "manifest.jsonl"
    path.write_bytes(HEADER + RECORD + line + b"\n" + RECORD)

    with pytest.raises(FatalError, match=r"manifest\.jsonl:3: this line is damaged"):
        Manifest(tmp_path)
    dropped, _backup = repair(tmp_path, now=0.0)

    assert dropped == 1
    assert path.read_bytes() == HEADER + RECORD + RECORD


@pytest.mark.parametrize("line", [b"", b" \t", b"\r"])
def test_a_blank_line_in_the_manifest_is_no_damage(tmp_path, line):
    (tmp_path / "manifest.jsonl").write_bytes(HEADER + RECORD + line + b"\n" + RECORD)

    assert Manifest(tmp_path).length == 2
    assert repair(tmp_path, now=0.0) == (0, None)


SPOILED_LISTS = {
    "empty": b"",
    "conflict marks": b"<<<<<<< HEAD\n",
    "saved as Windows-1252": b'{"changes":[{"path":"caf\xe9.md","before":"","after":"a"}]}',
    "nested without end": b'{"other":' + b"[" * 100_000,
}


@pytest.mark.parametrize("spoiled", SPOILED_LISTS)
def test_a_spoiled_change_set_counts_as_lost(tmp_path, spoiled):
    folder = tmp_path / "staged" / "run"
    folder.mkdir(parents=True)
    (folder / PROPOSED).write_bytes(SPOILED_LISTS[spoiled])

    with pytest.raises(ChangesLost):
        ChangeStore(tmp_path).load("run")
