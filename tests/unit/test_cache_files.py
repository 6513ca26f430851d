"""A write to the cache that fails leaves nothing behind."""

import pytest

from reconcile import idle
from reconcile.observe import index


def test_a_heartbeat_that_cannot_be_stored_leaves_no_draft(tmp_path):
    (tmp_path / idle.HEARTBEAT).mkdir()
    with pytest.raises(IsADirectoryError):
        idle.beat(str(tmp_path), now=100.0, awake=10.0)
    assert [file.name for file in tmp_path.iterdir()] == [idle.HEARTBEAT]


def test_an_index_that_cannot_be_stored_leaves_no_draft_and_is_no_error(tmp_path):
    (tmp_path / "index").mkdir()
    index.save(tmp_path, index.Index())
    assert [file.name for file in tmp_path.iterdir()] == ["index"]
