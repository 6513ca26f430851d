"""Which processed notes a node with `refresh` and conditions still follows."""

import pytest

from tests.support.builders import Sketch, watcher

READY = {"when": {"status": "ready", "kind": "clip"}}
DONE = {**READY, "set_properties": {"status": "done"}}


@pytest.mark.parametrize(
    ("keys", "status", "kind", "tags", "is_owed"),
    [
        (READY, "ready", "clip", (), True),
        (READY, "done", "clip", (), False),
        (DONE, "done", "clip", (), True),
        (DONE, "archived", "clip", (), False),
        (DONE, "done", "essay", (), False),
        ({**READY, "set_properties": {"status": None}}, "", "clip", (), True),
        ({**READY, "set_properties": {"status": "{{date}}"}}, "2020-01-02", "clip", (), True),
        ({**DONE, "tagged": ["todo"]}, "done", "clip", ("todo",), True),
        ({**DONE, "tagged": ["todo"]}, "done", "clip", (), False),
        ({**READY, "tagged": ["todo"], "remove_tags": ["todo"]}, "ready", "clip", (), True),
        ({**READY, "tagged": ["todo"], "remove_tags": ["todo"]}, "draft", "clip", (), False),
    ],
)
def test_only_the_nodes_own_edits_may_have_ended_the_match(keys, status, kind, tags, is_owed):
    sketch = Sketch.watched(watcher(refresh=True, **keys))
    sketch.put("In/a.md", "first", properties={"status": "ready", "kind": "clip"}, tags=("todo",))
    sketch.complete(sketch.job())
    sketch.put("In/a.md", "second", properties={"status": status, "kind": kind}, tags=tags)
    assert sketch.owed() == (["A:In/a.md"] if is_owed else [])
