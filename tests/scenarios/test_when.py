"""`when` goes by a note's frontmatter, however oddly that is written."""

import pytest

from tests.support.lab import copier
from tests.support.nodes import watcher
from tests.support.notes import note


def test_a_node_runs_each_time_a_note_comes_to_match(lab):
    lab.configure(watcher(when={"status": "ready"}))
    lab.write("In/a.md", note(status="draft"))
    counts = [len(lab.tick())]
    for old, new in [("draft", "ready"), ("Text", "More"), ("ready", "draft"), ("draft", "ready")]:
        lab.edit("In/a.md", old, new)
        counts.append(len(lab.tick()))
    assert counts == [0, 1, 0, 0, 1]


@pytest.mark.parametrize(
    "odd",
    [
        "due: 2027-02-30",
        "a: 1\na: 2",
        "t: {{date}}",
        "see: [[A]], [[B]]",
        "content: x\n2027: y",
        "tags:\n\t- a",
        "title: a: b",
    ],
)
def test_an_odd_property_does_not_spoil_the_others(lab, odd):
    lab.configure(copier(when={"at": "17:30", "reply": "no"}))
    lab.write("In/a.md", f"---\nat: 17:30\n{odd}\nreply: no\n---\nText\n")
    assert lab.tick() == ["A:In/a.md"]


def test_a_note_with_unreadable_frontmatter_is_still_a_note(lab):
    lab.configure(copier("ALL", set_properties={"a": "b"}), copier("WHEN", when={"a": "b"}))
    broken = "---\na: b\nnot a property\n---\nText\n"
    rule = "---\nProse after a rule.\n\n---\nMore.\n"
    lab.write("In/a.md", broken)
    lab.write("In/rule.md", rule)
    assert sorted(lab.tick()) == ["ALL:In/a.md", "ALL:In/rule.md", "WHEN:In/rule.md"]
    assert lab.read("In/a.md") == broken
    assert lab.read("In/rule.md") == f"---\na: b\n---\n{rule}"
    assert "line 3 is not a property" in " ".join(lab.cli("why", "In/a.md").split())
