"""A job waits until the notes that its input links to match."""

import pytest

from tests.support.nodes import watcher
from tests.support.notes import note


@pytest.mark.parametrize("link", ["OP-1", '"[[OP-1 First|it]]"'])
def test_a_job_waits_for_the_linked_note_and_op_12_is_not_op_1(lab, link):
    links = {"property": "needs", "until": {"status": "done"}, "within": ["Other"]}
    lab.configure(watcher(wait_for_links=links))
    lab.write("Other/OP-1 First.md", note(id="OP-1", status="open"))
    lab.write("Other/OP-12 Twelfth.md", note(id="OP-12", status="done"))
    lab.write("In/a.md", note(needs=f"[{link}]"))
    lab.write("In/b.md", note(needs="[OP-12]"))
    assert lab.tick() == ["A:In/b.md"]
    assert "waits for OP-1" in lab.owed()[0].reason
    lab.edit("Other/OP-1 First.md", "open", "done")
    assert lab.tick() == ["A:In/a.md"]


def test_a_link_to_no_note_holds_the_job(lab):
    lab.configure(watcher(wait_for_links={"property": "needs", "until": {"status": "done"}}))
    lab.write("In/a.md", note(needs="[OP-7]"))
    assert lab.tick() == []
    assert "OP-7, and there is no such note" in lab.owed()[0].reason
