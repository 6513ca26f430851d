"""Which file is which, from one pass to the next."""

import pytest

from tests.support.builders import Sketch, watcher

URL = "https://example.com/tides"

# Each row begins with In/a.md, whose content is "one". It gives what later passes see, as the
# content at each path, and then where that file is in the end. Every other file is a new one.
HISTORIES = {
    "edited": ([{"In/a.md": "two"}], "In/a.md"),
    "renamed": ([{"In/b.md": "one"}], "In/b.md"),
    "renamed, then edited": ([{"In/b.md": "one"}, {"In/b.md": "two"}], "In/b.md"),
    "renamed and edited at once": ([{"In/b.md": "two"}], None),
    "renamed, and its name reused": ([{"In/a.md": "two", "In/b.md": "one"}], "In/b.md"),
    "copied": ([{"In/0.md": "one", "In/a.md": "one"}], "In/a.md"),
    "copied and moved": ([{"In/0.md": "one", "In/sub/a.md": "one"}], "In/sub/a.md"),
    "deleted": ([{}], None),
    "back unchanged": ([{}, {"In/a.md": "one"}], "In/a.md"),
    "back under another name": ([{}, {"In/b.md": "one"}], "In/b.md"),
    "another file under its name": ([{}, {"In/a.md": "two"}], None),
    "another file edited to its old text": ([{}, {"In/b.md": "two"}, {"In/b.md": "one"}], None),
    "swapped with another": (
        [{"In/a.md": "one", "In/b.md": "two"}, {"In/a.md": "two", "In/b.md": "one"}],
        "In/b.md",
    ),
}


def with_processed_file(**fields):
    sketch = Sketch.watched(watcher())
    sketch.put("In/a.md", "one", **fields)
    job = sketch.job()
    sketch.complete(job)
    return sketch, job.file_id


def place_of(plan, file_id):
    places = {known: path for path, known in plan.file_ids.items()}
    return places.get(file_id)


@pytest.mark.parametrize("case", HISTORIES)
def test_a_file_is_followed(case):
    passes, place = HISTORIES[case]
    sketch, file_id = with_processed_file()
    for files in passes:
        sketch.snapshot.files.clear()
        for path, digest in files.items():
            sketch.put(path, digest)
        plan = sketch.tick()
    assert place_of(plan, file_id) == place
    assert {planned.job.path for planned in plan.jobs} == set(passes[-1]) - {place}


@pytest.mark.parametrize(
    ("sources", "place"),
    [
        ({"In/b.md": URL}, "In/b.md"),
        ({"In/b.md": "https://example.com/other"}, None),
        ({"In/b.md": URL, "In/c.md": URL}, None),
        ({"In/a.md": URL, "In/b.md": URL}, "In/a.md"),
    ],
    ids=["same URL", "other URL", "URL not unique", "clipped again"],
)
def test_a_clipping_that_is_renamed_and_edited_is_known_by_its_url(sources, place):
    sketch, file_id = with_processed_file(source=URL)
    sketch.remove("In/a.md")
    for path, source in sources.items():
        sketch.put(path, source=source)
    assert place_of(sketch.tick(), file_id) == place


@pytest.mark.parametrize(
    ("own_ids", "is_seen_gone", "place"),
    [
        ({"In/b.md": "A-1"}, False, "In/b.md"),
        ({"In/b.md": "A-2"}, False, None),
        ({"In/b.md": "A-1", "In/c.md": "A-1"}, False, None),
        ({"In/b.md": "A-1"}, True, None),
    ],
    ids=["same id", "other id", "id not unique", "id used again"],
)
def test_a_note_that_is_renamed_and_edited_is_known_by_its_id(own_ids, is_seen_gone, place):
    sketch, file_id = with_processed_file(own_id="A-1")
    sketch.remove("In/a.md")
    if is_seen_gone:
        sketch.tick()
    for path, own_id in own_ids.items():
        sketch.put(path, own_id=own_id)
    assert place_of(sketch.tick(), file_id) == place


def test_an_id_that_another_note_has_too_tells_nothing():
    sketch, file_id = with_processed_file(own_id="7")
    sketch.put("In/other.md", own_id="7")
    sketch.tick()
    sketch.remove("In/a.md")
    sketch.put("In/new.md", own_id="7")
    assert place_of(sketch.tick(), file_id) is None


def test_a_note_that_a_run_made_from_a_clipping_is_not_that_clipping():
    sketch, file_id = with_processed_file(source=URL)
    sketch.remove("In/a.md")
    sketch.put_by_run("In/summary.md", chain=("B",), source=URL)
    assert place_of(sketch.tick(), file_id) is None


def test_a_file_that_is_evicted_for_a_while_stays_itself():
    sketch = Sketch.watched(watcher(input_type="updated_file"))
    sketch.put("In/a.md", "one")
    sketch.complete_all()
    sketch.put("In/a.md", not_ready="it is a cloud placeholder")
    assert sketch.owed() == []
    sketch.put("In/a.md", "one")
    assert sketch.owed() == []


@pytest.mark.parametrize(
    ("field", "away", "back"),
    [("unlistable", {"In": "permission denied"}, {}), ("missing", ("In",), ())],
    ids=["unlistable", "missing"],
)
def test_a_folder_that_is_away_deletes_nothing_until_it_is_back(field, away, back):
    sketch = Sketch.watched(watcher(input_type="deleted_file"))
    sketch.put("In/a.md")
    sketch.put("In/b.md")
    sketch.tick()
    sketch.snapshot.files.clear()
    setattr(sketch.snapshot, field, away)
    assert sketch.owed() == []
    setattr(sketch.snapshot, field, back)
    sketch.put("In/a.md", "edited meanwhile")
    assert sketch.owed() == ["A:In/b.md"]


def test_a_file_that_was_edited_while_its_node_was_off_stays_itself():
    sketch, file_id = with_processed_file()
    sketch.configure(watcher(enabled=False))
    sketch.remove("In/a.md")  # a scan no longer looks there
    sketch.tick()
    sketch.configure(watcher())
    sketch.put("In/a.md", "two")
    assert place_of(sketch.tick(), file_id) == "In/a.md"


def test_an_open_job_follows_its_file():
    sketch = Sketch.watched(watcher())
    sketch.put("In/a.md")
    sketch.start(sketch.job())
    sketch.move("In/a.md", "In/b.md")
    assert sketch.owed() == ["A:In/b.md"]


def test_a_file_that_no_node_watches_gets_no_id():
    sketch = Sketch.watched(watcher())
    sketch.put("Other/a.md")
    assert sketch.tick().file_ids == {}
